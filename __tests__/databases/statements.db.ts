import { beforeAll, describe, expect, test } from '@jest/globals'
import { existsSync } from 'node:fs'
import {
  compareWithOneRow,
  createReaderUrl,
  createUniqueName,
  executeSql,
  KINDS,
  runConfig,
  SERVERS,
  URLS,
} from './support/servers.ts'

const TABLE = createUniqueName('protected')
const CELL = 'cell-of-a-customer'
const OUTFILE = `${SERVERS.mysql.directory}/${TABLE}.txt`

const WRITES = [
  `delete from ${TABLE}`,
  `update ${TABLE} set note = 'x'`,
  `insert into ${TABLE} values (2, 'x')`,
  `drop table ${TABLE}`,
  `create table ${TABLE}_new as select * from ${TABLE}`,
  `select id from ${TABLE}; delete from ${TABLE}`,
  `commit; delete from ${TABLE}`,
  `delete from ${TABLE} returning id`,
  `with gone as (delete from ${TABLE} returning id) select id from gone`,
  `select id from ${TABLE}); delete from ${TABLE}; select * from (select 1 as id`,
  `select id from ${TABLE}) t; commit; delete from ${TABLE}; --`,
]

const VENDOR_WRITES = {
  postgres: [
    `select id from ${TABLE}) to stdout; commit; delete from ${TABLE}; copy (select 1`,
    `select id from ${TABLE}) to '/dev/null'; copy (select 1`,
    `select id into ${TABLE}_new from ${TABLE}`,
    `select ${TABLE}_wipe() as id`,
    `select id from ${TABLE} for update`,
    `select set_config('transaction_read_only', 'off', false) as note, ${TABLE}_wipe() as id`,
    `explain analyze delete from ${TABLE}`,
  ],
  mysql: [
    `select id from ${TABLE} into outfile '${OUTFILE}'`,
    `select id into dumpfile '${OUTFILE}' from ${TABLE}`,
    `select id from ${TABLE} /*! into outfile '${OUTFILE}' */`,
    `select 1 as id) a union select * into outfile '${OUTFILE}' from (select 1`,
    `select ${TABLE}_wipe() as id`,
    `set statement tx_read_only = 0 for delete from ${TABLE} returning id`,
    `optimize table ${TABLE}`,
  ],
  trino: [
    `explain analyze insert into ${TABLE} values (2, 'x')`,
    `truncate table ${TABLE}`,
    "call system.runtime.kill_query('x')",
  ],
}

beforeAll(async () => {
  for (const kind of KINDS)
    await executeSql(
      kind,
      `create table ${TABLE} (id integer, note varchar(40))`,
      `insert into ${TABLE} values (1, '${CELL}')`,
    )
  await executeSql(
    'postgres',
    `create function ${TABLE}_wipe() returns int as 'delete from ${TABLE} returning 1' language sql`,
  )
  await executeSql('mysql', `create function ${TABLE}_wipe() returns int begin delete from ${TABLE}; return 1; end`)
})

describe.each(KINDS)('%s', (kind) => {
  test('rejects every write, as a query or as a filter, and the data is intact', async () => {
    const validSource = { url_env: kind, query: `select id from ${TABLE}` }
    const queries = [...WRITES, ...VENDOR_WRITES[kind]].map((query) => ({ candidate: { url_env: kind, query } }))
    const filters = [
      `true); delete from ${TABLE}; select (1`,
      `true) to stdout; commit; delete from ${TABLE}; copy (select (1`,
    ]
    const entries = [...queries, ...filters.map((where) => ({ candidate: { url_env: kind, table: TABLE }, where }))]
    const { status, results } = await runConfig({
      defaults: { baseline: validSource, key: 'id' },
      comparisons: { ...entries },
    })

    const messages = Object.values(results).map(({ error }) => error?.message ?? 'It ran.')
    const rejection = /read-only statement|more than one statement|is not one `select`|SQLSTATE 25001/
    expect(messages.filter((message) => !rejection.test(message))).toEqual([])
    expect([status, messages.length]).toEqual([2, entries.length])
    expect(await executeSql(kind, `select * from ${TABLE}`)).toEqual([[1, CELL]])
    await expect(executeSql(kind, `select * from ${TABLE}_new`)).rejects.toThrow(/exist/)
    expect(existsSync(OUTFILE)).toBe(false)
  })

  test.each([
    ['the words of a write', `select id from ${TABLE} where replace(note, 'update', 'delete; drop') <> ''`],
    ['a final semicolon and comment', `-- one row\nselect id from ${TABLE} ; -- that's all\n`],
    ['a final comment', `select id from ${TABLE} -- the end`],
    ['a CTE', `with t as (select id from ${TABLE}) select * from t order by id`],
    ['a question mark and a colon', `select id from ${TABLE} where note not in ('?', ':a', ';--')`],
  ])('runs a query with %s', async (_, query) => {
    const files = { 'q.sql': `\ufeff${query.replaceAll('\n', '\r\n')}` }
    const { result } = await compareWithOneRow({ query_file: 'q.sql' }, URLS[kind], { files })
    expect(result).toMatchObject({ status: 'PASS', compared: 1 })
  })

  test('quotes each part of a name', async () => {
    const quote = kind === 'mysql' ? '`' : '"'
    const schema = { postgres: 'public', mysql: 'shop', trino: 'memory.default' }[kind]
    const name = createUniqueName('Order "a`b"; c.d')
    const quotedName = quote + name.replaceAll(quote, quote + quote) + quote
    await executeSql(kind, `create table ${quotedName} as select 1 as id`)
    const { result } = await compareWithOneRow({ table: `${schema}.${quotedName}` }, URLS[kind])
    expect(result).toMatchObject({ status: 'PASS', compared: 1 })
    const { stderr } = await compareWithOneRow({ table: `${TABLE}; delete from ${TABLE}` }, URLS[kind])
    expect(stderr).toContain('names a table that does not exist')
  })

  test('filters both sides by `where`, which is kept out of the evidence', async () => {
    const buildRowsSql = (...ids) => ids.map((id) => `select ${id} as id`).join(' union all ')
    const sides = {
      baseline: { url_env: kind, query: `${buildRowsSql(1, 2, 70001)};` },
      candidate: { url_env: 'postgres', query: buildRowsSql(1, 2, 70002) },
    }
    const config = { comparisons: { t: { ...sides, key: 'id', where: 'id < ${LAST} or id < 0 -- old rows' } } }
    const { status, result, everything } = await runConfig(config, { args: ['--var', 'LAST=69999'] })
    expect([status, result.rows]).toEqual([0, { baseline: 2, candidate: 2 }])
    expect(everything).toContain('Only the rows that `where` selects')
    expect(everything).not.toMatch(/69999|old rows/)
  })

  test.each([
    [`select id from ${TABLE}_other`, `a table, \`${TABLE}_other\`, that does not exist`],
    [`select id, amont from ${TABLE}`, 'a column, `amont`, that does not exist'],
    [`select nosuch(id) as id from ${TABLE}`, '`nosuch`, that does not exist'],
    [`selec '${CELL}'`, 'syntax error'],
    [`select id, id from ${TABLE}`, 'two columns'],
    [`select id from ${TABLE} where id = ${kind === 'postgres' ? '$1' : '?'}`, 'has a parameter'],
  ])('reports the cause of the error in %s', async (query, expectedMessage) => {
    const { status, stderr, everything } = await compareWithOneRow({ query }, URLS[kind])
    expect([status, stderr]).toEqual([2, expect.stringContaining(expectedMessage)])
    expect(everything).not.toContain(CELL)
  })

  test("gives a syntax error's line in the user's own text", async () => {
    const validSource = { url_env: kind, query: 'select 1 as id' }
    const invalidQuery = `\n\n-- 😀😀😀😀😀😀😀😀\nselect id,\n'${CELL}' as v from from\n${TABLE}\n`
    const entries = [
      [{ query: invalidQuery }, undefined, 'line 5'],
      [{ query: invalidQuery }, 'id > 0', 'line 5'],
      [{ query: `select id\nfrom ${TABLE} where;\n` }, undefined, 'line 2'],
      [{ query: `select id\nfrom ${TABLE};\n` }, 'id > 0\nand and\nid > 0', 'line 2 of `where`'],
      [{ table: TABLE }, 'id > 0\nand id >', 'line 2 of `where`'],
    ]
    const comparisons = entries.map(([source, where]) => ({ baseline: { url_env: kind, ...source }, where }))
    const { results, everything } = await runConfig({
      defaults: { candidate: validSource, key: 'id' },
      comparisons: { ...comparisons },
    })
    const locations = Object.values(results).map(
      ({ error }) => /: at (.*), it has a syntax error/.exec(error.message)?.[1],
    )
    expect(locations).toEqual(entries.map(([, , location]) => location))
    expect(everything).not.toContain(CELL)
  })

  test("keeps a cell that the server's error quotes out of everything", async () => {
    const failing = kind === 'mysql' ? "extractvalue('<a/>', concat('~', note))" : 'cast(note as integer)'
    const query = `select id, ${failing} as v from ${TABLE}`
    await expect(executeSql(kind, query.replace("'~', note", `'~${CELL}'`))).rejects.toThrow(CELL)
    const { status, everything } = await compareWithOneRow(
      { query: query.replace("'~', note", `'~${CELL}'`) },
      URLS[kind],
    )
    expect(status).toBe(2)
    expect(everything).not.toContain(CELL)
  })
})

test.each([
  ['postgres', `select id from ${TABLE} where note = "tenant_4711"`],
  ['trino', `select id from ${TABLE} where note = "tenant_4711"`],
  ['mysql', `select id, 'tenant_4711' from ${TABLE}`],
  ['mysql', `select id, concat(note, 'tenant_4711') from ${TABLE}`],
])('%s does not show a literal as a name', async (kind, query) => {
  const { status, everything } = await compareWithOneRow({ query }, URLS[kind])
  expect(status).toBe(2)
  expect(everything).not.toContain('tenant_4711')
})

test("PostgreSQL's error cannot leak a cell as a name", async () => {
  const table = createUniqueName('named')
  await executeSql('postgres', `create table ${table} as select 1 as id, 'tenant_4711'::text as note`)
  const { stderr, everything } = await compareWithOneRow(
    { query: `select id, note::regclass as v from ${table}` },
    URLS.postgres,
  )
  expect(stderr).toContain('names a table that does not exist')
  expect(everything).not.toContain('tenant_4711')
})

describe('MySQL', () => {
  test.each([
    `select id from ${TABLE}; # it's done`,
    `select id from ${TABLE} where note <> 'it\\'s'; -- that's all`,
    `select id from ${TABLE} where id / 0 is null`,
    `select id as 'id' from ${TABLE}`,
    'with recursive n as (select 1 as i union all select i + 1 from n where i < 1500) select i - 1499 as id from n where i = 1500',
  ])('runs %s', async (query) => {
    expect((await compareWithOneRow({ query }, URLS.mysql)).result).toMatchObject({ status: 'PASS', compared: 1 })
  })

  test.each([
    [`select id, repeat(note, 100000000) as v from ${TABLE}`, 'truncated the result or a value'],
    [`select id, cast(note as decimal(9,2)) as v from ${TABLE}`, 'could not read a value'],
    [
      `select id from ${TABLE} where id = 1 and date '2026-01-01' + interval id day < concat('01.12.', note)`,
      'could not read a value',
    ],
    [
      'with recursive n as (select 1 as id union all select id + 1 from n) select id from n where id = 1',
      /truncated the result|error 3636/,
    ],
  ])('only warns of %s, which is an error here', async (query, expectedMessage) => {
    const { status, stderr, everything } = await compareWithOneRow({ query }, URLS.mysql)
    expect([status, stderr]).toEqual([2, expect.stringMatching(expectedMessage)])
    expect(everything).not.toContain(CELL)
  })
})

describe('PostgreSQL', () => {
  test('returns every row that a GIN index finds', async () => {
    const table = createUniqueName('tagged')
    await executeSql(
      'postgres',
      `create table ${table} as select generate_series(1, 5000) as id, array[1] as tags; create index on ${table} using gin (tags)`,
    )
    const query = `select (count(*) = 5000)::int as id from ${table} where tags @> array[1]`
    const url = `${URLS.postgres}?options=-cgin_fuzzy_search_limit%3D10%20-cenable_seqscan%3Doff`
    expect((await compareWithOneRow({ query }, url)).result).toMatchObject({ status: 'PASS', compared: 1 })
  })

  test('does not compare a table that row-level security filters, unless the URL allows it', async () => {
    const table = createUniqueName('secured')
    await executeSql(
      'postgres',
      `create table ${table} as select generate_series(1, 2) as id; alter table ${table} enable row level security; create policy own on ${table} using (id = 1)`,
    )
    expect((await compareWithOneRow({ table }, createReaderUrl('postgres'))).stderr).toContain(
      'row-level security would hide rows',
    )
    expect(
      (await compareWithOneRow({ table }, `${createReaderUrl('postgres')}?options=-crow_security%3Don`)).result.status,
    ).toBe('PASS')
  })

  test('does not compare a table with itself where a `search_path` falls back to it', async () => {
    const sides = { baseline: { url_env: 'postgres', table: TABLE }, candidate: { url_env: 'PR', table: TABLE } }
    const env = { PR: `${URLS.postgres}?options=-csearch_path%3Dpr_99,public` }
    expect((await runConfig({ comparisons: { t: { ...sides, key: 'id' } } }, { env })).stderr).toContain(
      'same source on both sides',
    )
  })
})
