import { beforeAll, describe, expect, test } from '@jest/globals'
import Database from 'better-sqlite3'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createPlan, createScenario, FULL_SCENARIO } from '../support/plans.ts'
import { CLI, createConfig, createWorkspace } from '../support/workspace.ts'

const createScriptSource = (table) => ({ sqlite_script: 's.sql', table })
const createQueryCandidate = (sql, options = {}) => ({ candidate: { sqlite_script: 's.sql', query: sql, ...options } })
const EQUAL_TABLES = `create table a (id integer, v text); create table b (id integer, v text);
  insert into a values (1, 'zz; drop'), (2, null); insert into b select * from a;`
const INFINITE_QUERY =
  'with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) as id, 1 as v from n'

const createScriptWorkspace = (sql, settings = {}, files = {}) =>
  createWorkspace({
    's.sql': sql,
    'tracegate.yml': createConfig({
      baseline: createScriptSource('a'),
      candidate: createScriptSource('b'),
      ...settings,
    }),
    ...files,
  })

/**
 * Runs one comparison for each `[script, settings]` of `cases`, in one run, since every run starts two reader processes.
 * Returns the run, with `results` in the order of `cases`.
 */
function runScripts(cases) {
  const files = Object.fromEntries(cases.map(([sql], index) => [`s${index}.sql`, sql]))
  const comparisons = cases.map(([, settings], index) => {
    const { baseline, candidate, ...rest } = {
      baseline: createScriptSource('a'),
      candidate: createScriptSource('b'),
      ...settings,
    }
    const path = { sqlite_script: `s${index}.sql` }
    return { key: 'id', ...rest, baseline: { ...baseline, ...path }, candidate: { ...candidate, ...path } }
  })
  const run = createWorkspace({ ...files, 'tracegate.yml': { comparisons: { ...comparisons } } }).run()
  return { ...run, results: cases.map((_, index) => run.evidence.differential.comparisons[index]) }
}

const createCellScript = (baseline, candidate) => `create table a (id, v); create table b (id, v);
  insert into a values (1, ${baseline}); insert into b values (1, ${candidate});`

const createCellWorkspace = (baseline, candidate) => createScriptWorkspace(createCellScript(baseline, candidate))

describe('values are read exactly', () => {
  test('values that differ only slightly are not equal', () => {
    const pairs = [
      ['null', "''"],
      ['9223372036854775807', '9223372036854775806'],
      ['0.30000000000000004', '0.3'],
      ["x'00ff'", "x'00fe'"],
      ["x''", "''"],
      ["'a' || char(0) || 'b'", "'a' || char(0) || 'c'"],
      ["'a' || char(13, 10)", "'a' || char(10)"],
      ["'a '", "'a'"],
      ["'\"'", '\'""\''],
    ]
    const { results } = runScripts(pairs.map((pair) => [createCellScript(...pair)]))
    expect(results.map((result, index) => [pairs[index], result.changed_cells])).toEqual(
      pairs.map((pair) => [pair, { v: 1 }]),
    )
  })

  test("a line end in a script's string is data", () => {
    expect(createCellWorkspace("'a\r\nb'", "'a' || char(10) || 'b'").run().decision).toBe('NO_GO')
  })

  test('text that is not UTF-8 is rejected, since two such values would decode to the same text', () => {
    const { status, stderr } = createCellWorkspace("cast(x'61ff' as text)", "cast(x'61fe' as text)").run()
    expect([status, stderr]).toEqual([2, expect.stringContaining('column `v` has text that is not valid UTF-8')])
    expect(createCellWorkspace('char(65533)', 'char(65533)').run().decision).toBe('GO')
  })

  test('a row of NULLs is a row, and a NULL key is not an empty one', () => {
    const { result } = createScriptWorkspace(
      `create table a (id); create table b (id); insert into a values (null), (''); insert into b values (null)`,
    ).run()
    expect(result).toMatchObject({ rows: { baseline: 2, candidate: 1 }, compared: 1, missing: 1 })
  })

  test('against a text file that quotes every value, NULL and empty text both match an empty field', () => {
    const sql = `create table b (id integer, v text); insert into b values (1, null), (2, ''), (3, 'a,"b"' || char(10)), (4, 'x');`
    const { result } = createScriptWorkspace(
      sql,
      { baseline: 'a.csv' },
      { 'a.csv': 'v;id\n"";1\n;2\n"a,""b""\n";3\n"y";4\n' },
    ).run()
    expect(result.findings).toMatchObject([{ count: 1, samples: [{ baseline: { line: 6 }, candidate: { row: 4 } }] }])
  })

  test('a table of many chunks is read completely', () => {
    const sql = `create table a as with recursive n(id) as (select 1 union all select id + 1 from n limit 60000)
      select id, hex(randomblob(20)) as v from n; create table b as select * from a where id <> 59999 order by v;`
    expect(createScriptWorkspace(sql).run().result).toMatchObject({ compared: 59_999, missing: 1, changed_rows: 0 })
  })
})

test('`type-changed` is reported only for declared types that SQLite distinguishes', () => {
  const cases = [
    ['integer', 'text', true],
    ['date', 'datetime', true],
    ['bigint', 'numeric(10, 2)', false],
    ['varchar(9)', 'point', false],
    ['integer', '', false],
  ]
  const { results } = runScripts(
    cases.map(([baseline, candidate]) => [
      `create table a (id, v ${baseline}); create table b (id, v ${candidate}); insert into a (id) values (1); insert into b (id) values (1);`,
    ]),
  )
  expect(results.map(({ findings }) => findings.map(({ kind }) => kind))).toEqual(
    cases.map(([, , isChanged]) => (isChanged ? ['type-changed'] : [])),
  )
})

test.each([
  ['a NULL count', "update b set v = 'x' where id = 2", 'FAIL'],
  ['a row count', 'delete from b where id = 2', 'FAIL'],
  ['no count', "update b set v = 'x' where id = 1", 'PASS'],
])('database-metadata-profile, on a finding that changes %s', (_, change, status) => {
  const files = { 'p.json': createPlan([FULL_SCENARIO, createScenario(['database-metadata-profile'])]) }
  const { evidence } = createScriptWorkspace(EQUAL_TABLES + change, {}, files).run(['--plan', 'p.json'])
  expect(evidence.plan_traceability.scenarios[1].execution_status).toBe(status)
  expect(evidence.execution_scope.capabilities).toMatchObject({
    'database-metadata-profile': status,
    'record-differential': 'FAIL',
    'csv-record-differential': 'NOT_APPLICABLE',
  })
})

test('a lost NULL in a minor column is not escalated by the derived plan', () => {
  const { decision } = createScriptWorkspace(`${EQUAL_TABLES} update b set v = 'x'`, {
    risk: 'LOW',
    critical: [],
  }).run()
  expect(decision).toBe('CONDITIONAL_GO')
})

describe('a database file', () => {
  function createFileWorkspace(candidate, pragma = '') {
    const settings = { baseline: { sqlite: 'd.db', table: 'a' }, candidate: { sqlite: 'd.db', ...candidate } }
    const space = createWorkspace({ 'tracegate.yml': createConfig(settings) })
    const database = new Database(space.path('d.db')).exec(
      `${pragma}; ${EQUAL_TABLES}; create view "my ""b""" as select * from b`,
    )
    return { space, database }
  }

  test.each([
    [{ table: 'my "b"' }, ''],
    [{ query: "select id, replace(v, 'update', 'delete') as v from b; -- done" }, ''],
    [{ table: 'b' }, "pragma encoding = 'UTF-16le'"],
  ])('is read by %j %s', (candidate, pragma) => {
    const { space, database } = createFileWorkspace(candidate, pragma)
    database.close()
    expect(space.run()).toMatchObject({ decision: 'GO', evidence: { inputs: { files: [{ path: 'd.db' }] } } })
  })

  test('is hashed with its write-ahead log through a link', () => {
    const { space, database } = createFileWorkspace({ table: 'b' }, 'pragma journal_mode = wal')
    database.close()
    const realPath = join(createWorkspace().dir, 'real.db')
    renameSync(space.path('d.db'), realPath)
    symlinkSync(realPath, space.path('d.db'))
    const writer = new Database(realPath).exec('delete from b where id = 1')
    const { result, evidence } = space.run()
    writer.close()
    expect([result.missing, evidence.inputs.files.map(({ path }) => path)]).toEqual([1, ['d.db', 'd.db-wal']])
  })

  test('is read with its write-ahead log', () => {
    const { space, database } = createFileWorkspace({ table: 'b' }, 'pragma journal_mode = wal')
    database.exec('delete from b where id = 1')
    const { result, evidence } = space.run()
    database.close()
    expect([result.missing, evidence.inputs.files.map(({ path }) => path)]).toEqual([1, ['d.db', 'd.db-wal']])
  })

  test('is not modified by a statement that writes', () => {
    const cases = [
      ['delete from b returning *', /read-only/],
      ['with x as (select 1) update b set v = 1 returning *', /read-only/],
      ['drop table a', /read-only/],
      ["vacuum into 'copy.db'", /read-only/],
      ["attach 'copy.db' as other", /read-only/],
      ['pragma journal_mode = wal', /read-only/],
      ['select * from b; delete from a', /more than one statement/],
    ]
    const { space, database } = createFileWorkspace({})
    database.close()
    const comparisons = cases.map(([sql]) => ({ candidate: { sqlite: 'd.db', query: sql } }))
    space.write('tracegate.yml', {
      defaults: { baseline: { sqlite: 'd.db', table: 'a' }, key: 'id' },
      comparisons: { ...comparisons },
    })
    const originalBytes = readFileSync(space.path('d.db'))
    const { status, stderr, evidence } = space.run()
    const messages = Object.values(evidence.differential.comparisons).map(({ error }) => error?.message)
    expect([status, messages]).toEqual([2, cases.map(([, pattern]) => expect.stringMatching(pattern))])
    for (const message of messages) expect(stderr).toContain(message)
    expect(readFileSync(space.path('d.db')).equals(originalBytes)).toBe(true)
    expect(existsSync(space.path('copy.db'))).toBe(false)
  })

  test.each([
    ['absent.db', /does not exist/],
    ['s.sql', /not a SQLite database.*sqlite_script/],
  ])('%s is rejected', (path, message) => {
    const space = createScriptWorkspace(EQUAL_TABLES, { candidate: { sqlite: path, table: 'b' } })
    expect(space.run().stderr).toMatch(message)
    expect(existsSync(space.path('absent.db'))).toBe(false)
  })
})

test('a script may be a dump, with triggers, comments and semicolons in its text', () => {
  const sql = `\ufeff-- it's; a dump\r\nbegin transaction;
    create table a (id integer references later (id), [v;] text); /* ; */ create table b (id integer, "v;" text);
    create trigger copy after insert on a begin insert into b values (new.id, new.\`v;\`); select 1; end;
    insert into a values (1, 'it''s; -- text'), (2, random());
    commit; vacuum; -- attach nothing`
  expect(createScriptWorkspace(sql).run().result).toMatchObject({ status: 'PASS', compared: 2 })
})

test('a copy made by `create table as` has not changed type', () => {
  const sql = `create table a (id integer, v decimal(9, 2), at datetime); insert into a values (1, 7.5, '2026-03-01');
    create table b as select * from a`
  expect(createScriptWorkspace(sql).run().decision).toBe('GO')
})

test('a dump may restore a virtual table', () => {
  const sql = `${EQUAL_TABLES} pragma writable_schema = on;
    insert into sqlite_schema values ('table', 'f', 'f', 0, 'create virtual table f using fts5(x)'); pragma writable_schema = off;`
  expect(createScriptWorkspace(sql).run().decision).toBe('GO')
})

describe('an error names its cause, and quotes no value', () => {
  const CASES = [
    ['a missing table', EQUAL_TABLES, { candidate: createScriptSource('c') }, /a table, `c`, that does not exist/],
    [
      'a missing column',
      EQUAL_TABLES,
      createQueryCandidate('select id, w from b'),
      /a column, `w`, that does not exist/,
    ],
    ['a value in double quotes', EQUAL_TABLES, createQueryCandidate('select * from b where v = "zz"'), /single quotes/],
    ['a syntax error in a query', EQUAL_TABLES, createQueryCandidate("select * from b where v 'zz'"), /syntax error/],
    [
      'a literal that would name a column',
      EQUAL_TABLES,
      createQueryCandidate("select id, v = 'zz' from b"),
      /column 2 has a literal/,
    ],
    ['a dot command', `.mode csv\n${EQUAL_TABLES}`, {}, /line 1, it has a dot command/],
    ['a parameter', EQUAL_TABLES, createQueryCandidate('select * from b where id = ?'), /parameter/],
    [
      'a cell used as a JSON path',
      EQUAL_TABLES,
      createQueryCandidate("select id, json_extract('{}', v) as v from b"),
      /JSON/,
    ],
    ['two columns of one name', EQUAL_TABLES, createQueryCandidate('select id, v, v from b'), /two columns named `v`/],
    [
      'a syntax error in a script',
      `${EQUAL_TABLES}\n\n-- next\ninsert into b values (3, 'a' zz);`,
      {},
      /`s\d+.sql`: at line 5, it has a syntax/,
    ],
    ['an unquoted word in a script', `${EQUAL_TABLES}\ninsert into b values (3, zz);`, {}, /line 3, it names a column/],
    [
      'an unterminated string in a script',
      `${EQUAL_TABLES}\ninsert into b values (3, 'zz);`,
      {},
      /line 3, it has a syntax error/,
    ],
    [
      'a constraint',
      `${EQUAL_TABLES}\ncreate unique index i on b (v);\ninsert into b select * from a;`,
      {},
      /line 4, a constraint failed/,
    ],
    [
      'a raised error',
      `${EQUAL_TABLES} create trigger t before delete on b begin select raise(fail, old.v); end; delete from b`,
      {},
      /constraint/,
    ],
    ['a truncated script', `begin; ${EQUAL_TABLES}`, {}, /transaction is still open/],
    ['a script that attaches a file', `${EQUAL_TABLES} /* x */ ATTACH 'other.db' as o;`, {}, /another database file/],
  ]
  let run
  beforeAll(() => {
    run = runScripts(CASES.map(([, sql, settings]) => [sql, settings]))
  })

  test.each(CASES.map(([title, , , pattern], index) => [title, pattern, index]))('%s', (_, pattern, index) => {
    const { status, error } = run.results[index]
    expect([run.status, status, error.message]).toEqual([2, 'ERROR', expect.stringMatching(pattern)])
    expect(run.stderr).toContain(error.message)
    expect(run.everything).not.toContain('zz')
  })
})

test('a temporary database that cannot be removed does not change the result', () => {
  const preloadSource = `const fs = require('node:fs'), { rmSync } = fs
    fs.rmSync = (path, options) => { if (path.startsWith(process.env.TMPDIR)) throw new Error('EBUSY'); rmSync(path, options) }`
  const space = createScriptWorkspace(EQUAL_TABLES, {}, { 'busy.cjs': preloadSource, 'tmp/keep': '' })
  const env = { TMPDIR: space.path('tmp'), NODE_OPTIONS: `--require ${space.path('busy.cjs')}` }
  const { status, decision, stderr } = space.run([], { env })
  expect([status, decision, stderr]).toEqual([0, 'GO', expect.stringContaining('could not be removed')])
})

describe('an infinite query', () => {
  test('is stopped at its timeout, and the next comparison still runs', () => {
    const { t } = createConfig({ baseline: createScriptSource('a'), candidate: createScriptSource('b') }).comparisons
    const comparisons = { slow: { ...t, ...createQueryCandidate(INFINITE_QUERY, { timeout: '1s' }) }, t }
    const space = createScriptWorkspace(EQUAL_TABLES, {}, { 'tracegate.yml': { comparisons }, 'tmp/keep': '' })
    const { status, stderr, result } = space.run([], { env: { TMPDIR: space.path('tmp') } })
    expect([status, result.status]).toEqual([2, 'PASS'])
    expect(stderr).toMatch(/`slow`: .*stopped at its timeout of `1s`/)
    expect(readdirSync(space.path('tmp'))).toEqual(['keep'])
  })

  test('is stopped in a script too', () => {
    const settings = { baseline: { ...createScriptSource('a'), timeout: '500ms' } }
    expect(createScriptWorkspace(`create table a as ${INFINITE_QUERY}`, settings).run().stderr).toMatch(
      /the script `s.sql`: it was stopped/,
    )
  })

  /** Starts a run, and waits until one of its two reader processes is running the query. */
  async function startInfiniteQuery() {
    const space = createScriptWorkspace(EQUAL_TABLES, createQueryCandidate(INFINITE_QUERY), { 'tmp/keep': '' })
    const env = { PATH: process.env.PATH, TMPDIR: space.path('tmp') }
    const run = spawn(process.execPath, [CLI, 'run'], { cwd: space.dir, env, stdio: 'ignore' })
    const listReaders = () => listProcesses().filter(({ parent }) => parent === run.pid)
    // A reader has used a second of CPU time only once it runs the query.
    const deadline = Date.now() + 40_000
    while (!listReaders().some(({ hasUsedCpu }) => hasUsedCpu) && Date.now() < deadline) await sleep(250)
    const readers = listReaders()
    expect(readers).toHaveLength(2)
    return { space, run, readers: readers.map(({ id }) => id) }
  }

  const listProcesses = () =>
    String(execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,time=']))
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/\s+/))
      .filter(([, , state]) => !state.startsWith('Z'))
      .map(([id, parent, , cpuTime]) => ({
        id: Number(id),
        parent: Number(parent),
        hasUsedCpu: !/^[0:]+(\.\d+)?$/.test(cpuTime),
      }))

  test('leaves no process, no data and no signal behind on SIGTERM', async () => {
    const { space, run, readers } = await startInfiniteQuery()
    run.kill('SIGTERM')
    expect(await once(run, 'exit')).toEqual([null, 'SIGTERM'])
    await sleep(300)
    expect(listProcesses().filter(({ id }) => readers.includes(id))).toEqual([])
    expect(readdirSync(space.path('tmp'))).toEqual(['keep'])
    expect(readdirSync(space.path('tracegate-evidence'))).toEqual(['events.jsonl'])
  })

  test('does not outlive a run that was killed', async () => {
    const { run, readers } = await startInfiniteQuery()
    run.kill('SIGKILL')
    await once(run, 'exit')
    const listSurvivors = () => listProcesses().filter(({ id }) => readers.includes(id))
    for (let attempt = 0; attempt < 50 && listSurvivors().length > 0; attempt++) await sleep(200)
    expect(listSurvivors()).toEqual([])
  })

  test('is an error, not a truncated table, if its reader dies', async () => {
    const { space, run, readers } = await startInfiniteQuery()
    for (const id of readers) process.kill(id, 'SIGKILL')
    expect(await once(run, 'exit')).toEqual([2, null])
    expect(space.read('tracegate-evidence/release-signal.json')).toContain('the SQLite process died')
  })
})
