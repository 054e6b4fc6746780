import { describe, expect, test } from '@jest/globals'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { LOOPBACK } from '../../scripts/databases/temporary-server.js'
import { buildUrl, compareWithOneRow, createUniqueName, executeSql, URLS } from './support/servers.ts'

const ONE_ROW = { query: 'select 1 as id' }

/**
 * Runs a comparison through a mock gateway. `intercept` may respond instead of the cluster, or change the request's
 * `headers`. `rewrite` may change the cluster's response.
 */
async function runThroughGateway({
  intercept = () => false,
  rewrite = (text) => text,
  source = ONE_ROW,
  search = '',
  files,
}) {
  const gateway = createServer(async (request, response) => {
    const { method, url } = request
    const sql = method === 'POST' ? (await request.toArray()).join('') : undefined
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => name.startsWith('x-trino')))
    const call = { url, sql, headers }
    if (intercept(call, response)) return
    const reply = await fetch(`http://${new URL(URLS.trino).host}${url}`, { method, headers, body: sql })
    response.writeHead(reply.status).end(rewrite(await reply.text()))
  }).listen(0, LOOPBACK)
  await once(gateway, 'listening')
  const url = buildUrl('trino', { port: gateway.address().port, search })
  return compareWithOneRow(source, url, { files }).finally(() => gateway.close())
}

const isRowQuery = ({ sql }) => sql?.endsWith('as t(c0)')

describe('behind a gateway, Trino', () => {
  test('is retried while it is busy, and only through the gateway', async () => {
    const paths = []
    const intercept = ({ url }, response) => paths.push(url) % 2 === 0 && response.writeHead(503).end()
    expect((await runThroughGateway({ intercept })).result.status).toBe('PASS')
    expect(paths.filter((path) => path.includes('/executing/')).length).toBeGreaterThan(1)
  })

  test.each([
    [429, () => '2'],
    [503, () => new Date(Date.now() + 3000).toUTCString()],
  ])('is retried after a %i only once `Retry-After` has passed', async (status, getRetryAfter) => {
    const times = []
    const intercept = (call, response) =>
      isRowQuery(call) &&
      times.push(Date.now()) === 1 &&
      response.writeHead(status, { 'Retry-After': getRetryAfter() }).end()
    expect((await runThroughGateway({ intercept })).result.status).toBe('PASS')
    expect(times[1] - times[0]).toBeGreaterThan(1900)
  })

  test('is sent a request again whose keep-alive socket was closed', async () => {
    let callCount = 0
    const intercept = (call, response) => isRowQuery(call) && ++callCount === 1 && response.socket.destroy()
    expect([(await runThroughGateway({ intercept })).result.status, callCount]).toEqual(['PASS', 2])
  })

  test('is not waited for past the timeout', async () => {
    const intercept = ({ sql }, response) => sql && response.writeHead(429, { 'Retry-After': '99999999999' }).end()
    expect((await runThroughGateway({ intercept, source: { ...ONE_ROW, timeout: '1s' } })).stderr).toContain(
      'stopped at its timeout',
    )
  })

  test.each(['{}', '<html>Sign in</html>', ''])('does not treat the response %j as the last page', async (text) => {
    const { result } = await runThroughGateway({
      intercept: (call, response) => isRowQuery(call) && response.end(text),
    })
    expect(result.error.message).toContain('expected a Trino response, got HTTP 200')
  })
})

describe('session properties', () => {
  const buildPropertiesUrl = (properties) => buildUrl('trino', { search: `sessionProperties=${properties}` })

  test('of the cluster and of a catalog are passed on', async () => {
    const table = createUniqueName('listed')
    await executeSql('postgres', `create table ${table} as select 1 as id, array[1] as v`)
    const query = `select id from pg.public.${table} where v[1] = 1`
    const { result } = await compareWithOneRow(
      { query },
      buildPropertiesUrl('query_max_run_time:10m;pg.array_mapping:AS_ARRAY'),
    )
    expect(result).toMatchObject({ status: 'PASS', compared: 1 })
  })

  test.each(['hunter2:1', 'hunter2.x:1', 'query_max_run_time:hunter2'])('such as %s are rejected', async (text) => {
    const { stderr, everything } = await compareWithOneRow(ONE_ROW, buildPropertiesUrl(text))
    expect(stderr).toContain('rejected one of the `sessionProperties`')
    expect(everything).not.toContain('hunter2')
  })

  test('keep a column whose type the connector does not support', async () => {
    const table = createUniqueName('unsupported')
    await executeSql('postgres', `create table ${table} as select 1 as id, point(1, 2) as v`)
    const files = { 'one.csv': 'id,v\n1,"(1,2)"\n' }
    const { result } = await compareWithOneRow({ table: `pg.public.${table}` }, URLS.trino, { files })
    expect(result).toMatchObject({ status: 'PASS', compared: 1 })
  })

  // The gateway presents `tpch` as a Hive catalog whose precision the user may not set.
  test.each([
    [
      'timestamps of that catalog',
      "timestamp '2020-01-01 00:00:00' as v from tpch.tiny.region where regionkey = 1",
      '',
      2,
    ],
    [
      'them with the opt-out',
      "timestamp '2020-01-01 00:00:00' as v from tpch.tiny.region where regionkey = 1",
      'allowRoundedTimestamps=true',
      0,
    ],
    ['its other types', "'2020-01-01 00:00:00' as v from tpch.tiny.region where regionkey = 1", '', 0],
    ['other timestamps', "timestamp '2020-01-01 00:00:00' as v", '', 0],
  ])('that are denied: reading %s', async (_, selection, search, expectedStatus) => {
    const intercept = ({ sql, headers }, response) => {
      const reply = (page) => response.end(JSON.stringify({ id: 'q', ...page }))
      if (headers['x-trino-session']) return reply({ error: { errorName: 'PERMISSION_DENIED' } })
      const row = ['tpch.timestamp_precision', 'MILLISECONDS', '', '', 'NANOSECONDS']
      return sql?.startsWith('show session') && reply({ data: [row] })
    }
    const files = { 'one.csv': 'id,v\n1,2020-01-01 00:00:00\n' }
    const { status, stderr } = await runThroughGateway({
      intercept,
      search,
      files,
      source: { query: `select 1 as id, ${selection}` },
    })
    expect([status, stderr.includes('`allowRoundedTimestamps=true`')]).toEqual([expectedStatus, expectedStatus === 2])
  })

  test('set each Hive catalog to nanoseconds, unless the URL overrides or the cluster denies it', async () => {
    const sessionRows = ['lake', 'locked', 'own'].map((catalog) => [`${catalog}.timestamp_precision`, 'MILLISECONDS'])
    let sentHeader
    const intercept = (call, response) => {
      const reply = (page) => response.end(JSON.stringify({ id: 'q', ...page }))
      const session = call.headers['x-trino-session'] ?? ''
      delete call.headers['x-trino-session']
      if (isRowQuery(call)) sentHeader = session
      if (session.includes('locked')) return reply({ error: { errorName: 'PERMISSION_DENIED' } })
      return (
        call.sql?.startsWith('show session') &&
        reply({ data: sessionRows.map((row) => [...row, '', '', 'NANOSECONDS']) })
      )
    }
    const { status } = await runThroughGateway({
      intercept,
      search: 'sessionProperties=own.timestamp_precision:MICROSECONDS',
    })
    expect([status, sentHeader]).toEqual([
      0,
      'lake.timestamp_precision=NANOSECONDS,own.timestamp_precision=MICROSECONDS',
    ])
  })
})

// This cluster has neither NUMBER nor VARIANT, so the gateway reports other types under those names or their fallbacks.
test.each([
  ['decimal', 'number', '1.50', '1.5'],
  ['decimal', 'varchar', '1.50', '1.50'],
  ['array', 'variant', 'array[1]', '[1.0]'],
  ['array', 'json', 'array[1]', '[1.0]'],
])('a %s that Trino reports as %s is read', async (type, reportedType, value, text) => {
  const { result } = await runThroughGateway({
    rewrite: (reply) => reply.replaceAll(`"rawType":"${type}"`, `"rawType":"${reportedType}"`),
    source: { query: `select 1 as id, ${value} as v` },
    files: { 'one.csv': `id,v\n1,${text}\n` },
  })
  expect(result).toMatchObject({ status: 'PASS', compared: 1 })
})
