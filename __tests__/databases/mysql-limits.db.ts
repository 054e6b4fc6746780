import { beforeAll, describe, expect, test } from '@jest/globals'
import { execute } from '../../scripts/databases/clients.js'
import { startMariadb } from '../../scripts/databases/mariadb.js'
import { compareWithOneRow, createReaderUrl, createUniqueName, executeSql, runConfig } from './support/servers.ts'

// Cases in which MySQL would silently make two different values equal. Each is read by a login that can only select.

const READER_URL = createReaderUrl('mysql')

const compareWithCsv = (csv, source) => compareWithOneRow(source, READER_URL, { files: { 'one.csv': csv } })

describe.each(['double', 'float'])('a %s with fixed decimals', (type) => {
  const [A, B] = [createUniqueName('before'), createUniqueName('after')]
  const compareTables = async (createSource, settings = {}) => {
    const [baseline, candidate] = [A, B].map((table) => ({ url_env: 'DB', ...createSource(table) }))
    const config = { comparisons: { t: { baseline, candidate, key: 'id', ...settings } } }
    return (await runConfig(config, { env: { DB: READER_URL } })).result
  }

  beforeAll(async () => {
    for (const [table, q] of Object.entries({ [A]: 0.11, [B]: 0.14 })) {
      await executeSql(
        'mysql',
        `create table ${table} (id int, q ${type}(10,2), r ${type}(10,2)); insert into ${table} values (1, ${q}, 0.1)`,
        `create view ${table}_view as select id, q * r as v from ${table}`,
      )
    }
  })

  test.each([
    ['a query', (table) => ({ query: `select id, q * r as v from ${table} order by id` })],
    ['a filtered query', (table) => ({ query: `select id, q * r as v from ${table}` }), { where: 'id > 0' }],
    ['a view', (table) => ({ table: `${table}_view` })],
    ['a sum with `+ 0e0`', (table) => ({ query: `select id, sum(q * r) + 0e0 as v from ${table} group by id` })],
    ['a cast', (table) => ({ query: `select distinct id, cast(q * r as decimal(9,4)) as v from ${table}` })],
  ])('keeps the digits of a product in %s', async (_, createSource, settings = {}) => {
    expect((await compareTables(createSource, settings)).changed_cells).toEqual({ v: 1 })
  })

  test.each([
    'select id, q * r as v from T limit 9',
    'select distinct id, q * r as v from T',
    'select id, max(q * r) as v from T group by id',
    'select id, q * r as v from T union all select 2, q * r from T',
    'select * from (select id, q * r as v from T limit 9) as t',
    'select * from T_view limit 9',
  ])('is rejected in %s, which the server would round', async (query) => {
    const { error } = await compareTables((table) => ({ query: query.replaceAll('T', table) }))
    expect(error.message).toContain('column 2 is a float with a fixed number of decimals')
  })

  test('equals the decimal that was stored in it', async () => {
    const maxCents = type === 'float' ? 9_999_999 : 9_999_999_999
    const cents = Array.from({ length: 2001 }, (_, index) => Math.round(maxCents * (index / 1000 - 1) ** 5))
    const rows = cents.map((amount, id) => [id, ...[amount, Math.abs(amount)].map((value) => (value / 100).toFixed(2))])
    const table = createUniqueName('stored')
    await executeSql(
      'mysql',
      `create table ${table} (id int, a ${type}(10,2), b ${type}(10,2) zerofill); insert into ${table} values (${rows.join('), (')})`,
      `create view ${table}_view as select * from ${table}`,
    )
    const queries = [`select * from ${table} limit 9999`, `select distinct * from ${table}_view`]
    for (const source of [{ table }, { table: `${table}_view` }, ...queries.map((query) => ({ query }))]) {
      const { result } = await compareWithCsv(`id,a,b\n${rows.join('\n')}\n`, source)
      expect([source, result]).toMatchObject([source, { status: 'PASS', compared: rows.length }])
    }
  })
})

test('long texts with a common prefix stay distinct in a window and a sort', async () => {
  const table = createUniqueName('long')
  const rows = [1, 2, 3].map((id) => `(${id}, concat(repeat('a', 16000), ${id}))`)
  await executeSql('mysql', `create table ${table} (id int, v longtext); insert into ${table} values ${rows.join()}`)
  const query = `select id, row_number() over (partition by v) as n, rank() over (order by v, upper(v), reverse(v)) as r from ${table}`
  expect((await compareWithCsv('id,n,r\n1,1,1\n2,1,2\n3,1,3\n', { query })).result).toMatchObject({ status: 'PASS' })
})

test('a warning is an error on a server that lists none', async () => {
  const { url, stop } = await startMariadb({ tls: false })
  try {
    await execute(url, 'set global max_error_count = 0')
    const reader = Object.assign(new URL(READER_URL), { port: new URL(url).port }).href
    const { stderr } = await compareWithOneRow({ query: "select cast('1,50' as decimal) as id" }, reader)
    expect(stderr).toContain('warnings that it does not list')
    expect((await compareWithOneRow({ query: 'select 1 as id from dual where 1 / 0 is null' }, reader)).status).toBe(0)
  } finally {
    await stop()
  }
})
