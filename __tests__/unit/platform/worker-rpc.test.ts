import { afterEach, expect, test } from '@jest/globals'
import { MessageChannel } from 'node:worker_threads'
import { TracegateError } from '../../../src/errors/errors.ts'
import { createPortChannel, RpcEndpoint } from '../../../src/platform/worker-rpc.ts'

let ports
afterEach(() => ports.port1.close())

function connectEndpoints(serverHandlers, { clientHandlers, setBusy, serverOptions } = {}) {
  ports = new MessageChannel()
  return {
    client: new RpcEndpoint({ ...createPortChannel(ports.port1), setBusy }, clientHandlers),
    server: new RpcEndpoint(createPortChannel(ports.port2, serverOptions), serverHandlers),
  }
}

test('calls start in order, and each gets its result even if they finish out of order', async () => {
  const deferred = Promise.withResolvers()
  const startedCalls = []
  const { client } = connectEndpoints({
    echoValue(value) {
      startedCalls.push(value)
      return value === 'slow' ? deferred.promise : value
    },
  })
  const slowCall = client.call('echoValue', 'slow')
  expect(await client.call('echoValue', 'fast')).toBe('fast')
  deferred.resolve('done')
  expect([await slowCall, startedCalls]).toEqual(['done', ['slow', 'fast']])
})

test('a handler can call the other end', async () => {
  const { client, server } = connectEndpoints(
    { addOffset: async (value) => value + (await server.call('getOffset')) },
    { clientHandlers: { getOffset: () => 10 } },
  )
  expect(await client.call('addOffset', 1)).toBe(11)
})

test('a `TracegateError` keeps its code and message', async () => {
  const { client } = connectEndpoints({
    readFile: () => Promise.reject(new TracegateError('source-error', 'No file.')),
  })
  const error = await client.call('readFile').catch((thrown) => thrown)
  expect(error).toBeInstanceOf(TracegateError)
  expect(error).toMatchObject({ code: 'source-error', message: 'No file.' })
})

test.each([
  ['another error', () => JSON.parse('secret')],
  ['a result that cannot be cloned', () => () => 'secret'],
])('%s becomes an internal error that quotes no data', async (_, readFile) => {
  await expect(connectEndpoints({ readFile }).client.call('readFile')).rejects.toMatchObject({
    code: 'internal-error',
    message: expect.not.stringContaining('secret'),
  })
})

test('`fail` rejects pending and later calls with the first error', async () => {
  const { client } = connectEndpoints({ waitForever: () => new Promise(() => undefined) })
  const pendingCall = client.call('waitForever')
  client.fail(new Error('first'))
  client.fail(new Error('second'))
  await expect(pendingCall).rejects.toThrow('first')
  await expect(client.call('waitForever')).rejects.toThrow('first')
})

test('the channel is busy from the first pending call until the last one settles', async () => {
  const busyStates = []
  const { client } = connectEndpoints({ getValue: () => 1 }, { setBusy: (isBusy) => busyStates.push(isBusy) })
  await Promise.all([client.call('getValue'), client.call('getValue')])
  expect(busyStates).toEqual([true, false])
})

test.each([false, true])(
  'with `transfersResults: %s`, that is whether a result is detached',
  async (transfersResults) => {
    const { buffer } = Uint8Array.of(1, 2, 3)
    const { client } = connectEndpoints({ readRange: () => buffer }, { serverOptions: { transfersResults } })
    expect([...new Uint8Array(await client.call('readRange'))]).toEqual([1, 2, 3])
    expect(buffer.detached).toBe(transfersResults)
  },
)
