import { describe, expect, test } from '@jest/globals'
import { describeAmbiguity } from '../../../src/policy/finding-text.ts'
import { listSkippedRowWarnings } from '../../../src/report/warnings.ts'
import { createColumnCsv, createEvidence, getResult } from '../../support/in-memory.ts'

const TABLE = 'id,v\n1,a\n2,b\n'
const listAmbiguities = async (...args) => (await getResult(...args)).ambiguities

describe('all-empty records', () => {
  test.each([
    ['more in the candidate', ',\n', ',\n"",""\n,\n', {}, 2],
    ['more in the baseline', ',\n,\n', ',\n', {}, 0],
    ['equally many', ',\n', ',\n', {}, 0],
    ['blank lines', '', '\n \n\r\n', {}, 0],
    ['`empty_rows: skip`', '', ',\n', { candidate: { empty_rows: 'skip' } }, 0],
    ['`empty_rows` on the baseline only', ',\n', ',\n', { baseline: { empty_rows: 'data' } }, 1],
  ])('%s', async (_, baselineTail, candidateTail, settings, count) => {
    expect(await listAmbiguities(TABLE + baselineTail, TABLE + candidateTail, settings)).toEqual(
      count > 0 ? [{ setting: 'empty_rows', side: 'candidate', count }] : [],
    )
  })

  test('`empty_rows: data` compares them, and still skips blank lines', async () => {
    expect(await getResult(TABLE, `${TABLE}\n,\n`, { candidate: { empty_rows: 'data' } })).toMatchObject({
      unexpected: 1,
      ambiguities: [],
      skipped_rows: { candidate: 0 },
    })
  })

  test.each(['\n', '\r\n', '\r'])('in one column, a blank line (%j) is a record unless it is trailing', async (eol) => {
    const [baseline, candidate] = ['id\n1\n2\n', 'id\n1\n\n2\n\n\n'.replaceAll('\n', eol)]
    expect(await listAmbiguities(baseline, candidate)).toMatchObject([{ setting: 'empty_rows', count: 1 }])
    expect(await listAmbiguities(baseline, `${baseline}\n\n`)).toEqual([])
    const { findings } = await getResult(baseline, candidate, { candidate: { empty_rows: 'data' } })
    expect(findings).toMatchObject([{ kind: 'unexpected-rows', count: 1, samples: [{ candidate: { line: 3 } }] }])
  })

  test('the decision is CONDITIONAL_GO, and an explicit skip is listed with its count', async () => {
    const evidence = await createEvidence({ t: { baseline: TABLE, candidate: `${TABLE},\n` } })
    expect(evidence.release_signal).toMatchObject({
      decision: 'CONDITIONAL_GO',
      conditions: [{ code: 'ambiguous-input' }],
    })
    expect(listSkippedRowWarnings(evidence, String)).toEqual([false])
    evidence.config.comparisons.t.baseline.skip_rows = '2'
    evidence.config.comparisons.t.candidate.empty_rows = 'skip'
    expect(listSkippedRowWarnings(evidence, String)).toEqual([
      'Skipped, so not compared: 2 lines in the baseline of `t` (`skip_rows`),1 row in the candidate of `t` (`empty_rows`).',
    ])
  })
})

describe('a row count in the footer', () => {
  test('must match the file', async () => {
    await expect(getResult(TABLE, `${TABLE}(5 rows)\n`)).rejects.toMatchObject({
      code: 'source-error',
      message: expect.stringContaining('`b.csv` has 2 rows, but its footer declares 5 rows'),
    })
  })

  test('includes all-empty records', async () => {
    expect(await getResult(`${TABLE},\n\n(3 rows affected)\n`, TABLE)).toMatchObject({ status: 'PASS', compared: 2 })
    await expect(getResult(`${TABLE},\n(2 rows)\n`, TABLE)).rejects.toThrow('has 3 rows')
  })

  test('decides whether the trailing blank lines of one column are records', async () => {
    expect(await listAmbiguities('id\n1\n', 'id\n1\n\n(1 row)\n')).toEqual([])
    expect(await listAmbiguities('id\n1\n', 'id\n1\n\n(2 rows)\n')).toMatchObject([{ setting: 'empty_rows', count: 1 }])
    await expect(getResult('id\n1\n', 'id\n1\n\n(3 rows)\n')).rejects.toThrow('has 1 row, but')
  })
})

describe('a quote that may merge rows', () => {
  const MERGED = 'id\tv\n0\tx\n1\t"open\n2\tx\n\n3\t12"\n'

  test.each(['\t', 'tab', '|', '||', '¦'])('is ambiguous with the delimiter %j', async (delimiter) => {
    const file = MERGED.replaceAll('\t', delimiter.replace('tab', '\t'))
    expect(
      await listAmbiguities(file, file, { baseline: { delimiter }, candidate: { delimiter, quote: '"' } }),
    ).toEqual([{ setting: 'quote', side: 'baseline', count: 1, line: 3 }])
  })

  test('is named where the merged rows contradict the footer', async () => {
    await expect(getResult(`${MERGED}(4 rows)\n`, TABLE)).rejects.toThrow(/line 3 .*`quote: none`/)
  })

  test.each([
    ['a multi-line cell', 'id\tv\n1\t"first\nsecond"\n'],
    ['a multi-line cell in which only some lines have the delimiter', 'id\tv\n1\t"a\nb\tc\nd"\n'],
    ['a cell that ends in a line break', 'id\tv\n1\t"a\n"\n'],
    ['comma-separated text', MERGED.replaceAll('\t', ',')],
    ['semicolon-separated text', MERGED.replaceAll('\t', ';')],
  ])('%s is not ambiguous', async (_, file) => {
    expect(await getResult(file, file)).toMatchObject({ status: 'PASS', ambiguities: [] })
  })
})

describe('two-digit years', () => {
  const DATES = createColumnCsv('03.04.55', '04.04.55', '05.04.1955', '')
  const options = { date_format: 'dd.MM.yy' }
  const typed = { columns: { v: { type: 'date' } } }

  test.each([
    ['a date column', { ...typed, baseline: options }, 'baseline'],
    ['a date key', { ...typed, key: 'v', candidate: options }, 'candidate'],
    ['a date bound', { candidate: options, constraints: [{ column: 'v', min: '1900-01-01' }] }, 'candidate'],
    ['a group', { ...typed, baseline: options, ignore: ['v'], totals: [{ column: 'id', by: 'v' }] }, 'baseline'],
  ])('are ambiguous in %s', async (_, settings, side) => {
    expect(await listAmbiguities(DATES, DATES, settings)).toEqual([
      { setting: 'century_start', side, count: 2, columns: ['v'] },
    ])
  })

  test.each([
    ['with `century_start`', DATES, { ...typed, baseline: { ...options, century_start: '1930' } }],
    ['in a text column', DATES, { baseline: options }],
    ['in an ignored column', DATES, { ...typed, baseline: options, ignore: ['v'] }],
    ['where every year has four digits', createColumnCsv('03.04.1955', '1955-04-04'), { ...typed, baseline: options }],
  ])('are not ambiguous %s', async (_, file, settings) => {
    expect(await listAmbiguities(file, file, settings)).toEqual([])
  })
})

describe('a local time in the repeated hour', () => {
  const LOCAL = createColumnCsv('2026-10-25 02:30:00', '2026-10-25 03:30:00')
  const UTC = createColumnCsv('2026-10-25T00:30:00Z', '2026-10-25T02:30:00Z')
  const paris = { time_zone: 'Europe/Paris' }
  const columns = { v: { type: 'timestamp' } }

  test.each([{}, paris])('is ambiguous against instants read with %j', async (candidate) => {
    expect(await getResult(LOCAL, UTC, { columns, baseline: paris, candidate })).toMatchObject({
      status: 'PASS',
      ambiguities: [{ setting: 'repeated_hour', side: 'baseline', count: 1, columns: ['v'] }],
    })
  })

  test.each([
    ['with `repeated_hour`', UTC, { baseline: { ...paris, repeated_hour: 'first' } }],
    ['against the same text in the same zone', LOCAL, { baseline: paris, candidate: paris }],
    ['against another format in the same zone', LOCAL.replaceAll('25 ', '25T'), { baseline: paris, candidate: paris }],
  ])('is not ambiguous %s', async (_, candidate, settings) => {
    expect(await getResult(LOCAL, candidate, { columns, ...settings })).toMatchObject({
      status: 'PASS',
      ambiguities: [],
    })
  })
})

test.each([
  [{ setting: 'empty_rows', count: 2 }, '2 extra all-empty records: set its `empty_rows` to `skip` or `data`'],
  [
    { setting: 'quote', count: 1, line: 3 },
    "1 quoted field that may hide rows (line 3): set its `quote` to `none` or `'\"'`",
  ],
  [{ setting: 'century_start', count: 1200, columns: ['v'] }, '1,200 two-digit years in `v`: set its `century_start`'],
  [
    { setting: 'repeated_hour', count: 1, columns: ['v'] },
    '1 local time in `v` that occurred twice: set its `repeated_hour` to `first` or `second`',
  ],
])('%j is described with its count and setting', (ambiguity, expected) => {
  expect(describeAmbiguity({ side: 'candidate', ...ambiguity }, 't')).toBe(`the candidate of \`t\` has ${expected}`)
})
