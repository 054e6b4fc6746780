import { beforeAll, describe, expect, test } from '@jest/globals'
import { READER } from '../../scripts/databases/temporary-server.js'
import { compareSources } from '../../src/engine/comparison.ts'
import { comparisonSchema } from '../../src/schema/config/config.ts'
import { Sources } from '../../src/sources/sources.ts'
import { withPool } from '../support/in-memory.ts'
import {
  buildUrl,
  createReaderUrl,
  createUniqueName,
  DISABLE_TLS,
  executeSql,
  KINDS,
  LOOPBACK_DNS,
  runConfig,
  URLS,
} from './support/servers.ts'

// These bypass the static check of the config, as two host names of one server do.

const [PROD, PR, EMPTY] = ['prod', 'pr', 'empty'].map(createUniqueName)
const SAME = 'same source'

/** Returns the comparison's status, or `SAME` where it was rejected. */
async function compareUrls([baselineUrl, candidateUrl], baseline, candidate = baseline, settings = {}) {
  Object.assign(process.env, { BASELINE_URL: baselineUrl, CANDIDATE_URL: candidateUrl })
  const comparison = comparisonSchema.parse({
    baseline: { url_env: 'BASELINE_URL', ...baseline },
    candidate: { url_env: 'CANDIDATE_URL', ...candidate },
    key: 'id',
    ...settings,
  })
  const sources = new Sources({ directory: '.' })
  try {
    return (await withPool((engine) => compareSources(comparison, sources, { pool: engine }))).result.status
  } catch (error) {
    if (error.code === 'config-error' && error.message.includes(SAME)) return SAME
    throw error
  } finally {
    await sources.close()
  }
}

function withSchema(url, schema) {
  const { protocol } = new URL(url)
  const parts = {
    'postgres:': { search: `options=-csearch_path%3D${schema}` },
    'mysql:': { pathname: `/${schema}` },
    'trino:': { pathname: `/memory/${schema}` },
  }
  return Object.assign(new URL(url), parts[protocol]).href
}

beforeAll(async () => {
  for (const kind of KINDS) {
    await executeSql(kind, ...[PROD, PR, EMPTY].map((schema) => `create schema ${schema}`))
    for (const [schema, value] of [
      [PROD, 1],
      [PR, 2],
    ]) {
      await executeSql(
        kind,
        `create table ${schema}.t as select 1 as id, ${value} as v`,
        `create view ${schema}.own_view as select * from ${schema}.t`,
        `create view ${schema}.prod_view as select * from ${PROD}.t`,
      )
    }
    await executeSql(
      kind,
      `create table ${PROD}.lookup as select 1 as id, 7 as code`,
      `create view ${PROD}.login_view as select id, ${kind === 'mysql' ? 'user()' : 'current_user'} as v from ${PROD}.t`,
      `create view ${PROD}.nested_login_view as select * from ${PROD}.login_view`,
    )
  }
  await executeSql('mysql', ...[PROD, PR].map((schema) => `grant select, show view on ${schema}.* to ${READER.user}`))
})

describe.each(KINDS)('%s', (kind) => {
  const [prod, pr] = [PROD, PR].map((schema) => withSchema(createReaderUrl(kind), schema))
  const twoLogins = [prod, withSchema(URLS[kind], PROD)]
  const join = `select t.id, v, code from t join ${PROD}.lookup l on l.id = t.id`

  test.each([
    ['a table', { table: 't' }],
    ['a table under two names', { table: 't' }, { table: `${PROD}.t` }],
    ['a filtered table', { table: 't' }, { table: `${PROD}.t` }, { where: 'id > 0' }],
    ['a view', { table: 'own_view' }],
    ['a query of a view', { query: 'select * from own_view' }],
    ['a CTE', { query: 'with c as (select * from t) select * from c' }, undefined, { where: 'id > 0' }],
    ['a reformatted query', { query: 'select id, v from t' }, { query: 'select id,v -- all\n  from t ;\n' }],
  ])('rejects %s on both sides', async (_, ...sides) => {
    expect(await compareUrls([prod, prod], ...sides)).toBe(SAME)
  })

  test.each([
    ['a qualified query', { query: `with t as (select * from ${PROD}.t) select * from t` }],
    ['a qualified table', { table: `${PROD}.t` }, undefined, { where: 'id > 0' }],
  ])('rejects %s under two default schemas', async (_, ...sides) => {
    expect(await compareUrls([prod, pr], ...sides)).toBe(SAME)
  })

  test.each([{ table: 't' }, { query: join }, { table: 'own_view' }])(
    'rejects two logins that see the same data (%#)',
    async (source) => {
      expect(await compareUrls(twoLogins, source)).toBe(SAME)
    },
  )

  test.each([
    ['a table', 'FAIL', { table: 't' }],
    ['a view', 'FAIL', { query: 'select * from own_view' }],
    ['two views of one table', 'PASS', { query: 'select * from prod_view' }],
    ['a join with a shared lookup table', 'FAIL', { query: join }],
    [
      'a query that also names both tables',
      'FAIL',
      { query: `select * from t where id in (select id from ${PROD}.t union select id from ${PR}.t)` },
    ],
  ])('compares %s in two schemas', async (_, status, source) => {
    expect(await compareUrls([prod, pr], source)).toBe(status)
  })

  test('compares different queries of one table, and a table with its view', async () => {
    const queries = [{ query: 'select id, v from t' }, { query: 'select id, v + 0 as v from t' }]
    expect(await compareUrls([prod, prod], ...queries)).toBe('PASS')
    expect(await compareUrls([prod, prod], { table: 't' }, { table: 'own_view' })).toBe('PASS')
  })

  test('compares two logins through a view that depends on the login', async () => {
    expect(await compareUrls(twoLogins, { table: 'nested_login_view' })).toBe('FAIL')
    expect(await compareUrls([prod, prod], { table: 'nested_login_view' })).toBe(SAME)
  })

  test('does not run the query to identify it', async () => {
    const query = `select id, (select id from t union all select id + 1 from t) as v from ${PROD}.t`
    expect(await compareUrls(twoLogins, { query })).toBe(SAME)
  })

  test('exits with 2 for one query through two host names', async () => {
    const query = `select * from ${PROD}.t`
    const env = { OTHER: buildUrl(kind, { hostname: 'db.test', search: DISABLE_TLS[kind] }), ...LOOPBACK_DNS }
    const sides = { baseline: { url_env: kind, query }, candidate: { url_env: 'OTHER', query } }
    const { status, stderr } = await runConfig({ comparisons: { t: { ...sides, key: 'id' } } }, { env })
    expect([status, stderr]).toEqual([2, expect.stringContaining(SAME)])
  })
})

describe('PostgreSQL', () => {
  const url = createReaderUrl('postgres')
  const prod = withSchema(url, PROD)

  test.each([`missing,${PROD}`, `${EMPTY},${PROD}`])('rejects a `search_path` that falls back (%#)', async (path) => {
    for (const query of [
      'select * from t',
      'with c as (select * from own_view) select * from c join lookup using (id)',
    ])
      expect(await compareUrls([prod, withSchema(url, path)], { query })).toBe(SAME)
  })

  test('compares where only the lookup table falls back', async () => {
    const query = 'select * from t join lookup using (id)'
    expect(await compareUrls([prod, withSchema(url, `${PR},${PROD}`)], { query })).toBe('FAIL')
  })

  test('compares through functions that the `search_path` selects, or that depend on it', async () => {
    await executeSql(
      'postgres',
      `create function ${PROD}.scale_value(int) returns int immutable language sql as 'select $1'`,
      `create function ${PR}.scale_value(int) returns int immutable language sql as 'select $1 * 2'`,
      `create function ${PROD}.read_value() returns int stable language plpgsql as 'begin return (select v from t); end'`,
    )
    for (const query of [`select id, scale_value(v) from ${PROD}.t`, `select 1 as id, ${PROD}.read_value()`])
      expect(await compareUrls([prod, withSchema(url, PR)], { query })).toBe('FAIL')
  })

  test('compares two databases that are copies of one template', async () => {
    const databases = [createUniqueName('copy'), createUniqueName('copy')]
    await executeSql('postgres', ...databases.map((name) => `create database ${name} template template0`))
    const urls = databases.map((pathname) => buildUrl('postgres', { pathname }))
    expect(await compareUrls(urls, { query: 'select 1 as id' })).toBe('PASS')
  })

  test('compares two logins with their own table, or with row-level security', async () => {
    const users = [createUniqueName('tenant'), createUniqueName('tenant')]
    const shared = createUniqueName('secured')
    await executeSql(
      'postgres',
      `create table ${shared} (id int, tenant text); alter table ${shared} enable row level security`,
      `create policy own_rows on ${shared} using (tenant = current_user)`,
      ...users.map(
        (user) => `create user ${user} in role pg_read_all_data; insert into ${shared} values (1, '${user}');
          create schema ${user}; create table ${user}.t as select 1 as id, '${user}' as v`,
      ),
    )
    const [first, second] = users.map((username) =>
      buildUrl('postgres', { username, search: 'options=-crow_security%3Don' }),
    )
    const createSides = (table) => ({ baseline: { url_env: 'FIRST', table }, candidate: { url_env: 'SECOND', table } })
    const config = { defaults: { key: 'id' }, comparisons: { own: createSides('t'), secured: createSides(shared) } }
    const { results } = await runConfig(config, { env: { FIRST: first, SECOND: second } })
    expect([results.own.status, results.secured.status]).toEqual(['FAIL', 'FAIL'])
    expect(await compareUrls([first, first], { table: shared })).toBe(SAME)
  })

  test('compares a query that reads a setting of `options`', async () => {
    const urls = [1, 2].map((tenant) => `${url}?options=-capp.tenant%3D${tenant}`)
    expect(await compareUrls(urls, { query: "select 1 as id, current_setting('app.tenant') as v" })).toBe('FAIL')
  })
})
