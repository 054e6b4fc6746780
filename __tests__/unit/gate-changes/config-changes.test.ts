import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { findConfigChanges, findSpentEntries } from '../../../src/gate-changes/config-changes.ts'
import { formatGateChanges } from '../../../src/policy/gate-change.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { createEvidence, SEEDED } from '../../support/in-memory.ts'
import { createAcceptEntry } from '../../support/stock.ts'
import { createConfig } from '../../support/workspace.ts'

const parseConfig = (settings) => configSchema.parse(createConfig(settings))
const listMessages = (before, after) =>
  findConfigChanges(parseConfig(before), parseConfig(after)).map(({ message }) => message)
const findChanges = (before, after) => listMessages(before, after).map((message) => message.replace(/ in `t`$/, ''))

const TABLES = { baseline: { sqlite: 'd', table: 'a' }, candidate: { sqlite: 'd', table: 'b' } }
const withWhere = (condition) => ({ ...TABLES, where: condition })
const MISSING_ROWS = createAcceptEntry('missing-rows', { max: 5 })
const ENTRY = { kind: 'missing-rows', max: 5, reason: 'Closed accounts', expires: '2099-01-02' }
const LASTING_ENTRY = { ...MISSING_ROWS, lasting: true }
const withAccept = (...entries) => ({ accept: entries })
const withTotals = (...list) => ({ totals: list.map((item) => ({ column: 'v', ...item })) })
const withConstraints = (...list) => ({ constraints: list.map((item) => ({ column: 'v', ...item })) })
const withColumn = (settings) => ({ columns: { v: settings } })

describe('it is a gate change', () => {
  test.each([
    [{}, { baseline: 'c.csv' }, 'now reads the baseline from `c.csv`, and not from `a.csv`,'],
    [{}, { candidate: 'c.csv' }, 'now reads the candidate from `c.csv`, and not from `b.csv`,'],
    [
      { baseline: '.a.csv' },
      { baseline: '../a.csv' },
      'now reads the baseline from `../a.csv`, and not from `.a.csv`,',
    ],
    [
      { baseline: '/a.csv' },
      { baseline: './/a.csv' },
      'now reads the baseline from `.//a.csv`, and not from `/a.csv`,',
    ],
    [{}, { baseline: { file: 'a.csv', ref: 'HEAD' } }, "changes the baseline's `ref`"],
    [{}, { baseline: { file: 'c.csv', ref: 'HEAD' } }, "changes the baseline's `file` and `ref`"],
    [TABLES, { ...TABLES, candidate: { sqlite: 'd', table: 'c' } }, "changes the candidate's `table`"],
    [TABLES, withWhere('id > 1'), 'now filters the rows by `where`'],
    [withWhere('id > 1'), withWhere('id > 2'), 'changes `where`'],
    [{}, { key: ['id', 'v'] }, 'now pairs rows by `id` and `v`, and not by `id`,'],
    [{}, { rename: { v: 'w' } }, "now pairs `v` with the candidate's `w`"],
    [{ rename: { v: 'w' } }, {}, "now pairs `v` with the candidate's `v`"],
    [{ rename: { v: 'w' } }, { rename: { v: 'x' } }, "now pairs `v` with the candidate's `x`"],
    [{}, { description: 'Other' }, 'rewords the description'],
  ])('to read or pair rows in another way (%#)', (before, after, expected) => {
    expect(findChanges(before, after)).toStrictEqual([expected])
  })

  test.each([
    [MISSING_ROWS, { ...MISSING_ROWS, max: 6 }],
    [MISSING_ROWS, { ...MISSING_ROWS, max: 4 }],
    [MISSING_ROWS, { ...MISSING_ROWS, expires: '2027-03-02' }],
    [MISSING_ROWS, { ...MISSING_ROWS, reason: 'Recalled' }],
    [LASTING_ENTRY, { ...LASTING_ENTRY, reason: 'Recalled' }],
  ])('to edit the entry %j to %j, which is then not spent', (before, after) => {
    expect(findChanges(withAccept(before), withAccept(after))).toStrictEqual([
      expect.stringContaining('now accepts `missing-rows`'),
    ])
    expect(findSpentEntries(parseConfig(withAccept(before)), parseConfig(withAccept(after)))).toStrictEqual({})
  })

  test.each([
    [withTotals({}), withTotals({ column: 'w' }), 'drops the total of `v`'],
    [withTotals({ by: 'a' }), withTotals({ by: 'b' }), 'drops the total of `v` by `a`'],
    [withTotals({ by: 'a' }), withTotals({}), 'drops the total of `v` by `a`'],
    [
      withTotals({ tolerance: '1' }),
      withTotals({ tolerance: '0.5%' }),
      'now allows `tolerance: 0.5%` on the total of `v`',
    ],
    [withConstraints({ min: '0' }), withConstraints({ column: 'w', min: '0' }), 'drops the constraint `min` on `v`'],
    [withConstraints({ max: '9' }), withConstraints({ min: '0' }), 'drops the constraint `max` on `v`'],
    [withConstraints({ allowed: ['A'] }), withConstraints({ not_null: true }), 'drops the constraint `allowed` on `v`'],
    [withConstraints({ min: '1' }), withConstraints({ min: '0' }, { max: '9' }), 'loosens the constraint `min` on `v`'],
  ])('to replace a check with another (%#)', (before, after, expected) => {
    expect(findChanges(before, after)).toStrictEqual([expected])
  })

  test.each([
    ['0', '2027-01-01'],
    ['2027-01-01', '3000'],
    ['2027-01-01T10:00:00Z', '2027-01-01T11:00:00+05:00'],
    ['2027-01-01', '2027-01-01T01:00:00+05:00'],
    ['12027-01-01', '2027-01-01'],
  ])('to move a lower bound from %s to %s, which is not provably higher', (before, after) => {
    expect(findChanges(withConstraints({ min: before }), withConstraints({ min: after }))).toStrictEqual([
      'loosens the constraint `min` on `v`',
    ])
  })

  const withCandidate = (options) => ({ candidate: { file: 'b.csv', ...options } })
  test.each([
    ['is a key', { key: 'v' }],
    ['groups a total', withTotals({ column: 'w', by: 'v' })],
    ['has a constraint', withConstraints({ not_null: true })],
    ['has a side with `decimal_mark`', withCandidate({ decimal_mark: ',' })],
    ['has a side with `date_format`', withCandidate({ date_format: 'dd.MM.yyyy' })],
    ['has a side with `time_zone`', withCandidate({ time_zone: 'Asia/Tokyo' })],
    ['has a side in Parquet', { candidate: 'b.parquet' }],
  ])('to drop the type of a column that %s', (_, settings) => {
    expect(findChanges({ ...settings, ...withColumn({ type: 'decimal' }) }, settings)).toStrictEqual([
      'no longer compares `v` as decimal',
    ])
  })

  test.each([
    [withColumn({ type: 'text' }), {}, 'no longer compares `v` as text'],
    [{ key: 'v', ...withColumn({ trim: true }) }, { key: 'v' }, 'no longer applies `trim` to `v`'],
    [withColumn({ tolerance: '1' }), withColumn({ tolerance: '0s' }), 'now compares `v` as timestamp'],
    [withColumn({ tolerance: '1' }), withColumn({ tolerance: '1%' }), 'now allows `tolerance: 1%` on `v`'],
  ])('to compare a column in a way that may give fewer findings (%#)', (before, after, expected) => {
    expect(findChanges(before, after)).toStrictEqual([expected])
  })
})

describe('it is not a gate change', () => {
  const unchanged = {
    ...withWhere('id > 1'),
    ...withAccept(MISSING_ROWS),
    rename: { v: 'w' },
    ...withConstraints({ min: '2027-01-01' }, { max: '2027-01-01T10:00:00Z' }),
  }
  test.each([
    ['to leave every setting as it is', unchanged, unchanged],
    ['to keep a loosening', withColumn({ trim: true }), withColumn({ trim: true })],
    ['to drop `where`', withWhere('id > 1'), TABLES],
    ['to write an equivalent path', {}, { baseline: '././a.csv' }],
    ['to change the letter case of a renamed column', { rename: { v: 'w' } }, { rename: { V: 'W' } }],
    [
      'to add a constraint to a column that has one',
      withConstraints({ min: '0' }),
      withConstraints({ min: '0' }, { max: '9' }),
    ],
    ['to drop the tolerance of a total', withTotals({ tolerance: '1' }), withTotals({})],
  ])('%s', (_, before, after) => {
    expect(findChanges(before, after)).toStrictEqual([])
  })
})

test('a gate change has a code, and names its comparison and column', () => {
  const { t } = parseConfig({}).comparisons
  expect(findConfigChanges({ comparisons: { t, u: t } }, parseConfig({ ignore: ['v'] }))).toEqual([
    { code: 'comparison-removed', message: 'removes the comparison `u`', comparison: 'u' },
    {
      code: 'config-changed',
      message: 'now ignores `v` in `t`',
      comparison: 't',
      column: 'v',
      params: { description: 'now ignores `v`' },
    },
  ])
})

test('gate changes that are not shared have one line each', () => {
  const lines = ['removes the comparison `u`', "changes the plan's `objective`"]
  expect(formatGateChanges([{ message: lines[0], comparison: 'u' }, { message: lines[1] }])).toStrictEqual(lines)
})

describe('a config', () => {
  test.each([
    [{}, { ignore: ['v'] }, 'now ignores `v` in `t`'],
    [{ risk: 'CRITICAL' }, {}, 'lowers the risk from CRITICAL to HIGH'],
    [{}, { critical: ['v'] }, 'now treats only `v` as critical'],
    [{}, { critical: [] }, 'now treats no column as critical'],
    [{ critical: ['v', 'w'] }, { critical: ['W'] }, 'no longer treats `v` as critical'],
    [{}, { tolerate: ['missing-rows'] }, 'now tolerates `missing-rows`'],
    [{}, { accept: [ENTRY] }, 'now accepts `missing-rows` (up to 5, through 2099-01-02)'],
    [{ accept: [ENTRY] }, { accept: [{ ...ENTRY, lasting: true }] }, 'for later changes too'],
    [{ accept: [{ ...ENTRY, max: 4, lasting: true }] }, { accept: [{ ...ENTRY, lasting: true }] }, 'up to 5'],
    [
      { accept: [{ ...ENTRY, expires: '2099-01-01', lasting: true }] },
      { accept: [{ ...ENTRY, lasting: true }] },
      '2099-01-02',
    ],
    [
      withConstraints({ min: '0', max: '9' }),
      {
        constraints: [
          { column: 'v', min: '0' },
          { column: 'v', max: '9' },
        ],
      },
      'splits the constraint',
    ],
    [{ candidate: 'b.parquet' }, { candidate: 'b.parquet', ...withColumn({ tolerance: '1' }) }, 'now allows'],
    [{}, { allow_empty: true }, 'now allows an empty baseline'],
    [{}, { loose_names: true }, '`loose_names`'],
    [{ show_values: ['v'] }, { show_values: true }, 'now shows the values of every column'],
    [{}, { show_values: ['v'] }, 'now shows the values of `v`'],
    [{}, withColumn({ type: 'decimal' }), 'now compares `v` as decimal'],
    [{}, withColumn({ trim: true }), 'now applies `trim` to `v`'],
    [{}, withColumn({ ignore_case: true }), '`ignore_case`'],
    [{}, withColumn({ empty_is_null: true }), '`empty_is_null`'],
    [{}, withColumn({ tolerance: '0' }), 'now allows `tolerance: 0` on `v`'],
    [withColumn({ tolerance: '0.01' }), withColumn({ tolerance: '0.010000000000000000001' }), 'now allows'],
    [withColumn({ tolerance: '999ms' }), withColumn({ tolerance: '1s' }), 'now allows'],
    [withColumn({ tolerance: '0%' }), withColumn({ tolerance: '1' }), 'now allows'],
    [withTotals({}), {}, 'drops the total of `v`'],
    [withTotals({}), withTotals({ tolerance: '1' }), 'now allows `tolerance: 1` on the total of `v`'],
    [
      withConstraints({ not_null: true, min: '0' }),
      withConstraints({ min: '0' }),
      'drops the constraint `not_null` on `v`',
    ],
    [withConstraints({ allowed: ['A'] }), withConstraints({ allowed: ['A', 'B'] }), 'loosens the constraint `allowed`'],
    [withConstraints({ min: '10' }), withConstraints({ min: '9' }), 'loosens the constraint `min`'],
    [withConstraints({ max: '2027-01-31' }), withConstraints({ max: '2027-02-01' }), 'loosens the constraint `max`'],
  ])('has a gate change from %j to %j, and none in reverse', (strict, loose, expected) => {
    expect(listMessages(strict, loose)).toEqual([expect.stringContaining(expected)])
    expect(listMessages(loose, strict)).toEqual([])
  })

  const SQL = { sqlite: 'd', query: "select * from t where name = 'hunter2'" }
  const ZONED = { candidate: { file: 'b.csv', time_zone: 'Asia/Tokyo' } }
  test.each([
    [{}, { baseline: 'c.csv' }],
    [{}, { candidate: { file: 'b.csv', null_values: ['hunter2'] } }],
    [{}, { baseline: { file: 'a.csv', ref: 'HEAD' } }],
    [{ candidate: SQL }, { candidate: { ...SQL, query: `${SQL.query} limit 1` } }],
    [{}, { key: ['id', 'v'] }],
    [{}, { rename: { v: 'w' } }],
    [{}, { description: 'Other' }],
    [withColumn({ type: 'date' }), withColumn({ type: 'timestamp' })],
    [{}, withColumn({ type: 'text' })],
    [withColumn({ tolerance: '1' }), withColumn({ tolerance: '1%' })],
    [{}, { columns: { id: { trim: true } } }],
    [
      withConstraints({ not_null: true }),
      { ...withConstraints({ not_null: true }), ...withColumn({ empty_is_null: true }) },
    ],
    [ZONED, { ...ZONED, ...withColumn({ type: 'timestamp' }) }],
    [{ candidate: SQL }, { candidate: SQL, ...withColumn({ type: 'date' }) }],
    [withTotals({ by: 'a' }), withTotals({ by: 'b' })],
    [withConstraints({ allowed: ['hunter2'] }), withConstraints({ allowed: ['B'] })],
    [{ accept: [ENTRY] }, { accept: [{ ...ENTRY, max: 4 }] }],
    [{ accept: [ENTRY] }, { accept: [{ ...ENTRY, reason: 'Again' }] }],
  ])('has a gate change between %j and %j in both directions, which quotes no value', (first, second) => {
    for (const messages of [listMessages(first, second), listMessages(second, first)]) {
      expect(messages).toStrictEqual([expect.not.stringContaining('hunter2')])
    }
  })

  test.each([
    [{}, { risk: 'HIGH', ignore: [], baseline: { file: './a.csv' }, columns: { v: { trim: false } } }],
    [
      { key: ['a', 'b'], ignore: ['v', 'w'] },
      { key: ['B', 'a'], ignore: ['W', 'v'] },
    ],
    [withColumn({ tolerance: '1000ms' }), withColumn({ tolerance: '1s' })],
  ])('is equivalent with %j and with %j', (first, second) => {
    expect([listMessages(first, second), listMessages(second, first)]).toEqual([[], []])
  })

  test('may gain a comparison that shows no values, and may lose none', () => {
    const { t } = parseConfig({}).comparisons
    const findMessages = (before, after) =>
      findConfigChanges({ comparisons: before }, { comparisons: after }).map(({ message }) => message)
    expect(findMessages({ t }, { t, constructor: { ...t, ignore: ['v'] } })).toEqual([])
    expect(findMessages({ t }, { t, u: { ...t, show_values: true } })).toEqual([
      'now shows the values of every column in `u`',
    ])
    expect(findMessages({ t, constructor: t }, { t })).toEqual(['removes the comparison `constructor`'])
  })

  test('marks the entries that the base has as spent, at any index or under any name', () => {
    const entries = [{ ...ENTRY, reason: 'New' }, { ...ENTRY, lasting: true }, ENTRY]
    expect(findSpentEntries(parseConfig({ accept: [ENTRY] }), parseConfig({ accept: entries }))).toEqual({ t: [1, 2] })
    const { t } = parseConfig({ accept: entries }).comparisons
    expect(findSpentEntries(parseConfig({ accept: [ENTRY] }), { comparisons: { renamed: t } })).toEqual({
      renamed: [1, 2],
    })
  })

  test('gets one line for a change to forty comparisons', () => {
    const createFortyComparisons = (settings) => ({
      comparisons: Object.fromEntries(
        Array.from({ length: 40 }, (_, n) => [`t${n}`, parseConfig(settings).comparisons.t]),
      ),
    })
    expect(
      formatGateChanges(findConfigChanges(createFortyComparisons({}), createFortyComparisons({ ignore: ['v'] }))),
    ).toEqual(['now ignores `v` in `t0`, `t1`, `t2`, `t3`, `t4` and 35 more'])
  })
})

test('an edit without a gate change improves the signal for no data', async () => {
  const createOptional = (...values) => fc.constantFrom(undefined, ...values)
  const settings = {
    risk: createOptional('LOW', 'CRITICAL'),
    critical: createOptional([], ['v']),
    ignore: createOptional(['w']),
    tolerate: createOptional(['changed-values'], ['missing-rows', 'unexpected-rows']),
    allow_empty: createOptional(true),
    columns: fc.record(
      {
        v: fc.constantFrom(
          { type: 'decimal' },
          { tolerance: '1' },
          { tolerance: '50%' },
          { trim: true },
          { trim: true, type: 'decimal' },
        ),
        w: fc.constantFrom({ trim: true }, { type: 'boolean' }),
        id: fc.constantFrom({ trim: true }, { type: 'decimal' }),
      },
      { requiredKeys: [] },
    ),
    totals: createOptional([{ column: 'v' }], [{ column: 'v', tolerance: '1' }], [{ column: 'v', by: 'w' }]),
    constraints: createOptional(
      [{ column: 'v', not_null: true }],
      [{ column: 'v', min: '1' }],
      [{ column: 'v', min: '2' }],
    ),
  }
  const edit = fc.oneof(...Object.entries(settings).map(([name, value]) => fc.record({ [name]: value })))
  const cell = fc.constantFrom('1', '1.0', '2', ' 1', ' ', '')
  const rows = fc.array(fc.tuple(fc.constantFrom('1', '01', ' 1', '2'), cell, cell), { maxLength: 2 })
  const RANK = { NO_GO: 0, CONDITIONAL_GO: 1, GO: 2 }
  let tighteningCount = 0

  const property = fc.asyncProperty(
    fc.record(settings),
    edit,
    fc.array(fc.tuple(rows, rows), { minLength: 6 }),
    async (before, edited, pairs) => {
      const after = { ...before, ...edited }
      if (listMessages(before, after).length > 0) return
      tighteningCount++
      for (const pair of pairs) {
        for (const [baseline, candidateText] of [pair, [pair[0], pair[0]]].map((sides) =>
          sides.map((list) => `id,v,w\n9,2,1\n${list.join('\n')}`),
        )) {
          const getRank = async (comparison) =>
            RANK[
              (await createEvidence({ t: { ...comparison, baseline, candidate: candidateText } })).release_signal
                .decision
            ]
          expect(await getRank(after)).toBeLessThanOrEqual(await getRank(before))
        }
      }
    },
  )
  await fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 2 })
  expect(tighteningCount).toBeGreaterThan(50)
})
