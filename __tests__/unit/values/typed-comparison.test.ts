import { describe, expect, test } from '@jest/globals'
import { createColumnCsv, getResult } from '../../support/in-memory.ts'

const isPassing = async (rule, before, after, settings = {}) =>
  (await getResult(createColumnCsv(before), createColumnCsv(after), { columns: { v: rule }, ...settings })).status ===
  'PASS'

const createNestedArrays = (depth, space) => `${'['.repeat(depth)}${space}${']'.repeat(depth)}`

const SAME = {
  decimal: [
    ['.5', '+0.50'],
    ['5.', '005'],
    ['-0.0', '0e5'],
    ['12E-1', '1.2'],
    ['nan', 'NaN'],
    ['-inf', '-Infinity'],
    ['1,234.50', '1234.5'],
    ['1,234,567', '1234567'],
    ["1'234", '1234'],
    ['1\u202f234', '1234'],
    ['1e10000', '10e9999'],
    ['#N/A', '#N/A'],
    ['\u22125', '-5'],
    [`1${'0'.repeat(500)}`, '1e500'],
    [`0.${'0'.repeat(499)}1`, '1e-500'],
  ],
  timestamp: [
    ['2026-03-01t00:30z', '2026-02-28 19:00:00.000-05:30'],
    ['2026-03-01', '2026-03-01 00:00:00 UTC'],
    ['1969-12-31 23:59:59,5', '1970-01-01 01:59:59.50+0200'],
    ['0099-01-01 01:00+01', '0099-01-01T00:00:00'],
    ['2024-02-29 10:00', '2024-02-29T10:00:00'],
  ],
  date: [['2026-03-01', '2026-03-01T00:00:00.000']],
  boolean: [
    ['T', 'yes'],
    ['n', '0'],
    ['FALSE', 'f'],
  ],
  uuid: [['{0A1B2C3D-0000-4000-8000-00000000ABCD}', '\\x0a1b2c3d00004000800000000000abcd']],
  json: [
    ['{"a":1.0,"b":"\\u00e9"}', '{ "b": "é", "a": 1e0 }'],
    [createNestedArrays(256, ''), createNestedArrays(256, ' ')],
  ],
  binary: [
    ['0xAB', '\\xab'],
    ['00ff', '0X00FF'],
  ],
}

const DIFFERENT = {
  text: [['1.0', '1']],
  decimal: [
    ['0.1', '0.1000000000000000000000000000000000000001'],
    ['1,234', '1234'],
    ['1,234', '1.234'],
    ['12,34.5', '1234.5'],
    [' 1', '1'],
    ['0x10', '16'],
    ['inf', '-inf'],
    ['1e10001', '10e10000'],
    ['.', '0'],
    ['-', '0'],
    ['e5', '0'],
    ['', '0'],
  ],
  timestamp: [
    ['2026-03-01 00:00:00.0000000000001', '2026-03-01 00:00:00'],
    ['2026-02-29', '2026-03-01'],
    ['2026-03-05T03:00+99:00', '2026-03-01T00:00Z'],
    ['2026-03-01 24:00:00', '2026-03-02 00:00:00'],
    ['0099-01-01', '1999-01-01'],
    ['1970-01-01 00:00:05', '5'],
    ['1969-12-31 23:59:59.5', '1969-12-31 23:59:58.5'],
    ['2026-13-01', '2027-01-01'],
    ['2026-03-00', '2026-02-28'],
  ],
  date: [
    ['2026-03-01 09:30:00', '2026-03-01'],
    ['2026-03-01 00:00:00.1', '2026-03-01'],
  ],
  boolean: [
    ['2', 'true'],
    ['', 'false'],
    ['on', 'true'],
  ],
  uuid: [['0a1b2c3d-00004000800000000000abcd', '0a1b2c3d00004000800000000000abcd']],
  json: [
    ['[1,2]', '[2,1]'],
    ['1', '"1"'],
    ['null', ''],
    ['{"a":1,"a":2}', '{"a":2}'],
    ['{"a":null}', '{}'],
    ['{"__proto__":1}', '{"__proto__":2}'],
    ['{"decimal":"1"}', '1'],
    ['{"isLosslessNumber":true,"value":"1"}', '1'],
    [createNestedArrays(257, ''), createNestedArrays(257, ' ')],
    [createNestedArrays(100_000, ''), createNestedArrays(100_000, ' ')],
    ['[1e10001]', '[10e10000]'],
    ['"\\ud800"', '"\\ud801"'],
  ],
  binary: [
    ['0xa', '0x0a'],
    ['00ab', 'ab'],
  ],
}

const listCases = (pairs) =>
  Object.entries(pairs).flatMap(([type, typePairs]) =>
    typePairs.map(([a, b]) => [type, a.slice(0, 40), b.slice(0, 40), a, b]),
  )

test.each(listCases(SAME))('%s: %j equals %j, as a cell and as a key', async (type, _, __, before, after) => {
  expect(await isPassing({ type }, before, after)).toBe(true)
  expect(await isPassing({ type }, before, after, { key: 'v' })).toBe(true)
})

test.each(listCases(DIFFERENT))(
  '%s: %j differs from %j, as a cell and as a key',
  async (type, _, __, before, after) => {
    expect(await isPassing({ type }, before, after)).toBe(false)
    expect(await isPassing({ type }, before, after, { key: 'v' })).toBe(false)
  },
)

test('two formats of one typed key are a duplicate', async () => {
  const result = await getResult('id\n7\n8', 'id\n7\n07.0\n8', { columns: { id: { type: 'decimal' } } })
  expect(result).toMatchObject({ missing: 0, unexpected: 0, duplicate_keys: { baseline: 0, candidate: 1 } })
})

test('`ignore_case` applies to JSON keys before they are sorted', async () => {
  expect(await isPassing({ type: 'json', ignore_case: true }, '{"a":1,"B":2}', '{"A":1,"b":2}')).toBe(true)
})

describe('a tolerance', () => {
  test.each([
    ['0.1', '0.2', '0.3', true],
    ['0.1', '0.2', '0.30000000000000000001', false],
    ['1e-3', '5', '4.999', true],
    ['10%', '100', '90', true],
    ['10%', '90', '100', false],
    ['10%', '0', '0.0001', false],
    ['0.01', '+01.000', '+01.001', true],
    ['1', '', '0', false],
    ['100%', 'Infinity', '5', false],
    ['1', 'NaN', '0', false],
    ['1', 'n/a', '0', false],
    ['1ns', '2026-03-01 00:00:00', '2026-02-28 23:59:59.999999999', true],
    ['1us', '2026-03-01 00:00:00', '2026-03-01 00:00:00.0000010001', false],
    ['0.5s', '1969-12-31 23:59:59.75', '1970-01-01 00:00:00.25', true],
    ['1h', '2026-03-01 00:00:00', '2026-03-01 00:00:00+01:00', true],
    ['1d', '2026-02-28', '2026-03-02', false],
  ])('of %s between %j and %j: %s', async (tolerance, before, after, expected) => {
    expect(await isPassing({ tolerance }, before, after)).toBe(expected)
  })
})

test('each loosening counts the cells that needed it', async () => {
  const settings = {
    key: 'id',
    columns: { id: { trim: true }, v: { trim: true, ignore_case: true }, n: { type: 'decimal', tolerance: '0.5' } },
  }
  const result = await getResult(
    'id,v,n\n1,a,1\n2,a,1\n3,a,1\n4,a,1\n5,Straße,1\n6,,1',
    'id,v,n\n1 ,a ,1.0\n2,A,1.5\n3, A,0.5\n4,b,2\n5,STRASSE,1\n6, ,1',
    settings,
  )
  expect(result.changed_cells).toEqual({ v: 1, n: 1 })
  expect(result.loosenings.map(({ column, setting, absorbed }) => `${column} ${setting} ${absorbed}`)).toEqual([
    'v trim 3',
    'v ignore_case 3',
    'n tolerance 2',
    'id trim 1',
  ])
  expect(result.notes).toEqual(['The type decimal of `n` allowed a different format in 1 cell.'])
})

describe("a file's format options", () => {
  test.each([
    [{ decimal_mark: ',' }, 'decimal', '-1.234,50', '-1234.5', true],
    [{ decimal_mark: ',' }, 'decimal', '1,234', '1.234', true],
    [{ decimal_mark: ',' }, 'decimal', '1.234', '1.234', false],
    [{ decimal_mark: ',' }, 'decimal', '1.234', '1234', true],
    [{ decimal_mark: '.' }, 'decimal', '1,234', '1234', true],
    [{ decimal_mark: ',' }, 'decimal', '1,5', '1,5', false],
    [{ date_format: 'dd.MM.yyyy' }, 'date', '4.3.2026', '2026-03-04', true],
    [{ date_format: 'dd.MM.yyyy' }, 'date', '04x03x2026', '2026-03-04', false],
    [{ date_format: 'dd.MM.yyyy' }, 'date', '31.04.2026', '2026-05-01', false],
    [{ date_format: 'dd.MM.yyyy' }, 'timestamp', '2026-03-04 10:00', '2026-03-04T10:00Z', true],
    [{ date_format: 'yyyy-dd-MM' }, 'date', '2026-04-03', '2026-04-03', false],
    [{ date_format: 'yyyy-dd-MM' }, 'date', '2026-03-25', '2026-03-25', false],
    [{ date_format: ['dd/MM/yyyy', 'dd/MM/yy'] }, 'date', '04/03/99', '1999-03-04', true],
    [{ date_format: 'yyyyMMdd' }, 'date', '20260304', '2026-03-04', true],
    [{ date_format: 'EEE, d MMMM y' }, 'date', 'Wed, 4 March 2026', '2026-03-04', true],
    [{ date_format: 'M/d/yyyy h:mm a' }, 'timestamp', '3/4/2026 12:05 am', '2026-03-04 00:05', true],
    [{ date_format: 'M/d/yyyy h:mm a' }, 'timestamp', '3/4/2026 12:05 PM', '2026-03-04 12:05', true],
    [
      { date_format: 'dd-MMM-yy hh.mm.ss.SSS a' },
      'timestamp',
      '04-MAR-26 09.30.00.123456789 PM',
      '2026-03-04 21:30:00.123456789',
      true,
    ],
    [
      { date_format: 'dd.MM.yyyy HH:mm:ss.SSS' },
      'timestamp',
      '04.03.2026 09:30:00.123456',
      '2026-03-04 09:30:00.123',
      false,
    ],
    [{ date_format: "yyyyMMdd'T'HHmmssSSSX" }, 'timestamp', '20260304T093000050Z', '2026-03-04 09:30:00.05', true],
    [{ date_format: 'dd.MM.yyyy HH:mm XXX' }, 'timestamp', '04.03.2026 09:30 -03:30', '2026-03-04 13:00', true],
    [{ date_format: 'M/d/yyyy h:mm a' }, 'timestamp', '3/4/2026 13:05 AM', '2026-03-04 13:05', false],
    [{ date_format: 'MMM d yyyy h:mma' }, 'timestamp', 'Mar  5 2026  1:05PM', '2026-03-05 13:05', true],
    [{ time_zone: '+05:45' }, 'timestamp', '2026-03-04 05:45', '2026-03-04 00:00', true],
    [{ time_zone: 'America/New_York' }, 'timestamp', '2026-03-04 12:00Z', '2026-03-04 12:00', true],
    [{ time_zone: 'America/New_York' }, 'date', '2026-03-04', '2026-03-04', true],
    [{ time_zone: 'Europe/Paris' }, 'timestamp', '2026-10-25 02:30', '2026-10-25 00:30', true],
    [{ time_zone: 'Europe/Paris' }, 'timestamp', '2026-10-25 03:00', '2026-10-25 02:00', true],
    [{ time_zone: 'Europe/Paris' }, 'timestamp', '2026-03-29 02:30', '2026-03-29 01:30', false],
    [{ time_zone: 'Africa/Monrovia' }, 'timestamp', '1960-01-01 00:00', '1960-01-01 00:44:30', true],
    [{ null_values: ['NA', '"'] }, 'text', '"', '', true],
    [{ null_values: ['NA'] }, 'text', 'NA', 'NA', false],
    [{ null_values: ['NA'] }, 'text', '', '', true],
  ])('%j, %s: %j against %j is %s, as a cell and as a key', async (baseline, type, before, after, expected) => {
    expect(await isPassing({ type }, before, after, { baseline })).toBe(expected)
    expect(await isPassing({ type }, before, after, { baseline, key: 'v' })).toBe(expected)
  })

  test("with `null_values` on both sides, '' is not NULL", async () => {
    const sides = { baseline: { null_values: ['\\N'] }, candidate: { null_values: ['NULL'] } }
    const result = await getResult(
      createColumnCsv('\\N', '', '', 'NULL'),
      createColumnCsv('NULL', '', 'NULL', 'NULL'),
      sides,
    )
    expect(result.findings).toMatchObject([{ causes: { 'became-null': 2 } }])
  })
})
