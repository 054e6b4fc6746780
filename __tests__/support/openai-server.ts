import { afterEach, expect } from '@jest/globals'
import { Ajv } from 'ajv'
import { createServer } from 'node:http'
import { text as readText } from 'node:stream/consumers'
import { runInThisContext } from 'node:vm'
import { findRuleViolations } from './openai-rules.ts'

// Node stores the dispatcher of `fetch` on the main context's global object, and Jest runs tests in another context.
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1')
Object.defineProperty(globalThis, GLOBAL_DISPATCHER, { get: () => runInThisContext('globalThis')[GLOBAL_DISPATCHER] })

export const KEY = 'loopback-key-4f1c9d27e8b3'

const ajv = new Ajv()
const runningServers = []

afterEach(async () => {
  const servers = runningServers.splice(0)
  await Promise.all(servers.map(({ stop }) => stop()))
  expect(servers.flatMap(({ violations }) => violations)).toEqual([])
})

/**
 * Starts a loopback mock of OpenAI's Responses API, in which `script` replaces the model. A request that the API would
 * reject fails the test. So does a scripted output that violates its strict schema, unless it has `skipValidation`.
 *
 * `script({ turn, toolResults, request })` returns `{ calls: [[name, arguments]] }`, `{ output }`, `{ content }` or
 * `{ http: (response) => … }`. Its optional `fields` override those of the response.
 */
export async function startOpenAi(script) {
  const state = { requests: [], responses: [], violations: [] }
  let history = []
  let lastId = 0

  function createOutput({ calls, output, content, skipValidation }, request) {
    const serializeValue = (value, schema) => {
      if (typeof value === 'string') return value
      if (!skipValidation && !ajv.validate(schema, value))
        state.violations.push(`the script is not strict: ${ajv.errorsText()}`)
      return JSON.stringify(value)
    }
    const includesReasoning = request.include?.includes('reasoning.encrypted_content')
    const reasoning = {
      type: 'reasoning',
      id: `rs_${++lastId}`,
      summary: [],
      encrypted_content: includesReasoning ? `e${lastId}` : null,
    }
    const createCall = ([name, input = {}]) => ({
      type: 'function_call',
      id: `fc_${++lastId}`,
      call_id: `call_${lastId}`,
      name,
      arguments: serializeValue(input, request.tools.find((tool) => tool.name === name)?.parameters ?? {}),
      status: 'completed',
    })
    if (calls) return [reasoning, ...calls.map(createCall)]
    const parts = content ?? [
      { type: 'output_text', text: serializeValue(output, request.text.format.schema), annotations: [] },
    ]
    return [
      reasoning,
      { type: 'message', id: `msg_${++lastId}`, role: 'assistant', status: 'completed', content: parts },
    ]
  }

  const server = createServer(async (incoming, response) => {
    const request = JSON.parse(await readText(incoming))
    state.requests.push(request)
    if (`${incoming.method} ${incoming.url}` !== 'POST /v1/responses')
      return createErrorHandler(404, 'No such route')(response)
    const authorization = incoming.headers.authorization
    if (authorization !== `Bearer ${KEY}`)
      return createErrorHandler(401, `Incorrect API key provided: ${authorization}`)(response)
    const violations = findRuleViolations(request, request.input.length === 1 ? [] : history)
    state.violations.push(...violations)
    if (violations.length > 0) return createErrorHandler(400, violations[0])(response)

    const outputs = request.input.filter(({ type }) => type === 'function_call_output')
    const turn = 1 + request.input.filter(({ type }) => type === 'reasoning').length
    const step = await script({ turn, request, toolResults: outputs.map(({ output }) => JSON.parse(output)) })
    if (step.http) return step.http(response)
    const body = {
      id: `resp_${++lastId}`,
      object: 'response',
      model: `${request.model}-snapshot`,
      status: 'completed',
      output: createOutput(step, request),
      usage: { input_tokens: 1000, output_tokens: 50, total_tokens: 1050 },
      ...step.fields,
    }
    history = [...request.input, ...body.output]
    state.responses.push(body)
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const url = `http://127.0.0.1:${server.address().port}/v1`
  runningServers.push(state)
  return Object.assign(state, {
    url,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: KEY },
    getTraffic: () => JSON.stringify([state.requests, state.responses]),
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  })
}

export const createErrorHandler =
  (status, message, code = null, headers = { 'retry-after-ms': '1' }) =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(JSON.stringify({ error: { message, type: 'error', param: null, code } }))

/** Formats the first request as `--show-prompt` prints it. */
export const extractPrompt = ({ instructions, input: [{ content }], tools, text }) =>
  `${instructions}\n\n${content}\n\n${JSON.stringify({ tools, text })}\n`
