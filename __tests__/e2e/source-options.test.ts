import { describe, expect, test } from '@jest/globals'
import Database from 'better-sqlite3'
import { statSync, truncateSync } from 'node:fs'
import { createColumnCsv } from '../support/in-memory.ts'
import { createConfig, createPair, createWorkspace } from '../support/workspace.ts'

test('the built CLI decodes `€` and multi-byte encodings', () => {
  const files = ['id,v\n1,\x80 \x93\xfa\x96\x7b', 'id,v\n1,\x93\xfa\x96\x7b'].map((text) => Buffer.from(text, 'latin1'))
  const runPair = (text, bytes, encoding) =>
    createPair(`id,v\n1,${text}`, bytes, { candidate: { file: 'b.csv', encoding } }).run()
  expect(runPair('€ “ú–{', files[0], 'windows-1252').decision).toBe('GO')
  expect(runPair('日本', files[1], 'shift_jis').decision).toBe('GO')
})

test('in a config list of values, `NULL` and `TRUE` are text', () => {
  const config = `comparisons:
  t:
    baseline: { file: a.csv, null_values: [NULL, ~, ''] }
    candidate: b.csv
    key: id
    constraints: [{ column: v, allowed: [TRUE, 1.10] }]`
  const files = { 'a.csv': 'id,v\n1,NULL\n2,~\n3,TRUE\n4,1.10', 'b.csv': 'id,v\n1,\n2,\n3,TRUE\n4,1.10' }
  expect(createWorkspace({ ...files, 'tracegate.yml': config }).run().decision).toBe('GO')
})

test('a two-digit year is ambiguous without `century_start`', () => {
  const settings = { baseline: { file: 'a.csv', date_format: 'dd.MM.yy' }, columns: { v: { type: 'date' } } }
  const { decision, evidence } = createPair(createColumnCsv('25.01.55'), createColumnCsv('2055-01-25'), settings).run()
  expect(decision).toBe('CONDITIONAL_GO')
  expect(JSON.stringify(evidence.release_signal)).toMatch(/ambiguous-input.*century_start/)
})

describe('an export against a table', () => {
  const FILES = {
    'old.csv': Buffer.from('RateDate;SpreadRate;City\n25.01.2026;2,5E-06;K\xf6ln\n26.01.2026;3,5E-06;Bonn\n', 'latin1'),
    'new.sql': `create table rates (rate_date date, spread_rate real, city text);
      insert into rates values ('2026-01-25', 0.0000025, 'Köln'), ('2026-01-26', 0.0000035, 'Bonn')`,
  }
  const EXPORT = "{ file: old.csv, encoding: windows-1252, decimal_mark: ',' }"
  const TABLE = '{ sqlite_script: new.sql, table: rates }'

  test('`diff` takes both as sources, and suggests the one option that the key needs', () => {
    const runDiff = (baseline) =>
      createWorkspace(FILES).cli(['diff', baseline, TABLE, '--key', 'RateDate', '--loose-names'])
    expect(runDiff(EXPORT).stdout).toContain(
      "`RateDate`, add `date_format: dd.MM.yyyy` beside the baseline's `file` in a config.",
    )
    expect(runDiff(EXPORT.replace('}', ', date_format: dd.MM.yyyy }')).status).toBe(0)
  })

  test('`init` writes a config that passes once its suggestions are applied', () => {
    const space = createWorkspace(FILES)
    expect(space.cli(['init', EXPORT, TABLE]).stdout).toMatch(/the key `RateDate`[^]*uncomment `loose_names` first/)
    space.write('tracegate.yml', space.read('tracegate.yml').replace(/# (?=loose_names|date_format)/g, ''))
    const { decision, evidence } = space.run()
    expect([decision, Object.keys(evidence.config.comparisons)]).toEqual(['GO', ['rates']])
  })

  test.each([
    [
      '{ file: old.csv, encodng: x }',
      'The baseline has the unknown key `encodng`. The nearest valid key is `encoding`',
    ],
    ['{ file: old.csv, encoding: x }', "The baseline's `encoding` must name an encoding"],
    ['{ file: old.csv, ref: base }', 'The baseline has `ref`, which only a config can have'],
    ['{ file: old.csv', '`baseline`, line 1'],
    [TABLE, 'the same source on both sides'],
  ])('%s is rejected', (baseline, message) => {
    for (const [command, ...options] of [['diff', '--key', 'city'], ['init']]) {
      const { status, stderr } = createWorkspace(FILES).cli([command, baseline, TABLE, ...options])
      expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
    }
  })

  test('a file whose name starts with a brace is a file', () => {
    const space = createWorkspace({ '{a}.csv': createColumnCsv('x'), 'b.csv': createColumnCsv('x') })
    expect(space.cli(['diff', '{a}.csv', 'b.csv', '--key', 'id']).status).toBe(0)
  })
})

describe('SQLite', () => {
  const listTypeChanges = ({ findings }) =>
    findings.map(({ kind, column, native_types: types }) => [kind, column, types?.baseline, types?.candidate])

  test('only the declared types that it distinguishes are compared', () => {
    const script = `create table a (id int, a varchar(9), b bigint, c integer, d numeric(18,4), e integer, f double, g timestamp);
      create table b (id integer, a varchar(1), b tinyint, c numeric(2,1), d integer, e real, f float, g datetime);
      insert into a (id) values (1); insert into b (id) values (1);`
    const [baseline, candidate] = ['a', 'b'].map((table) => ({ sqlite_script: 's.sql', table }))
    const { result } = createWorkspace({
      's.sql': script,
      'tracegate.yml': createConfig({ baseline, candidate }),
    }).run()
    expect(listTypeChanges(result)).toEqual([
      ['type-changed', 'd', 'numeric', 'integer'],
      ['type-changed', 'e', 'integer', 'real'],
    ])
    expect(result.notes).toEqual(['The candidate widens the type of `c` (`integer` to `numeric`).'])
  })

  test('a truncated file is an error of the run', () => {
    const config = createConfig({ baseline: 'a.csv', candidate: { sqlite: 'b.db', table: 't' } })
    const space = createWorkspace({ 'a.csv': 'id,v\n1,x\n', 'tracegate.yml': config })
    const path = space.path('b.db')
    new Database(path).exec('create table t (id, v); insert into t values (1, zeroblob(200000))').close()
    truncateSync(path, statSync(path).size - 10)
    expect(space.run()).toMatchObject({ status: 2, stderr: expect.stringMatching(/b\.db.*truncated/) })
  })
})
