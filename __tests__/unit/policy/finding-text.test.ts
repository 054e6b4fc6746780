import { describe, expect, test } from '@jest/globals'
import { describeCauses } from '../../../src/policy/cause-text.ts'
import { describeAcceptance, describeFinding, formatSubject, listFindings } from '../../../src/policy/finding-text.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { createStockComparison } from '../../support/stock.ts'

const createKeyComparison = (baseline, candidate) => ({
  baseline: `id\n${baseline.join('\n')}`,
  candidate: `id\n${candidate.join('\n')}`,
})
const formatFinding = (finding) =>
  describeFinding(finding, { compared: 20_000, duplicate_keys: { baseline: 0, candidate: 0 } })

describe('a finding', () => {
  const createTotalSettings = (by) => ({ totals: [{ column: 'price', by }] })
  test.each([
    ['missing-rows', createStockComparison('missingRow'), '1 row is missing from `t`'],
    ['unexpected-rows', createKeyComparison([1], [1, 2, 3]), '`t` has 2 unexpected rows'],
    ['missing-rows', createKeyComparison([1, 2, 2, 2], [1]), '1 key is missing from `t`'],
    ['unexpected-rows', createKeyComparison([1], [1, 2, 2, 3]), '`t` has 2 unexpected keys'],
    ['duplicate-keys', createKeyComparison([1], [1, 1]), '`t` has 1 duplicate key (1 → 2 rows)'],
    ['duplicate-keys', createKeyComparison([1, 1], [1]), 'the baseline of `t` has 1 duplicate key (2 → 1 rows)'],
    [
      'duplicate-keys',
      createKeyComparison([1, 1, 2], [1, 1, 2, 2]),
      '`t` has 2 duplicate keys (1 in the baseline, 2 in the candidate; 3 → 4 rows)',
    ],
    ['missing-column', createStockComparison('renamed'), 'column `remark` of `t` is missing from the candidate'],
    ['unexpected-column', createStockComparison('renamed'), 'column `comment` of `t` is only in the candidate'],
    ['total-differs', createStockComparison('price', createTotalSettings([])), '`sum(price)` in `t` differs'],
    [
      'total-differs',
      createStockComparison('price', createTotalSettings(['state'])),
      '`sum(price)` in `t` differs in 1 of 2 groups by `state`',
    ],
    [
      'total-differs',
      createStockComparison('renamed', createTotalSettings(['remark'])),
      '`sum(price)` in `t` cannot be checked, as the candidate has no column `remark`',
    ],
    [
      'total-differs',
      { baseline: 'id,price\n1,1\n', candidate: 'id,price\n1,free\n', ...createTotalSettings([]) },
      '`sum(price)` in `t` cannot be checked, as some cells are not numbers (0 in the baseline, 1 in the candidate)',
    ],
    [
      'constraint-broken',
      createStockComparison('same', { constraints: [{ column: 'price', min: '1' }] }),
      'the constraint on `price` of `t` is broken in 1 of 3 rows (`min`)',
    ],
    [
      'constraint-broken',
      createStockComparison('same', { constraints: [{ column: 'price', min: '5', max: '9' }] }),
      'the constraint on `price` of `t` is broken in 3 of 3 rows (`max` in 1 and `min` in 2)',
    ],
    [
      'nothing-compared',
      createStockComparison('noKeyColumn'),
      'no row of `t` was compared, as the candidate is missing a key column',
    ],
    ['nothing-compared', createStockComparison('empty'), 'no row of `t` was compared, as the candidate has no rows'],
    [
      'nothing-compared',
      createKeyComparison([], [1]),
      'no row of `t` was compared, as the baseline has no rows (set `allow_empty` if that is expected)',
    ],
    [
      'nothing-compared',
      createKeyComparison([1], [2]),
      'no row of `t` was compared, as no key matches exactly one row on each side',
    ],
  ])('of %s is described without cell values (%#)', async (kind, t, expected) => {
    const { blocking_reasons: reasons } = (await createEvidence({ t })).release_signal
    expect(reasons.find(({ code }) => code === kind).message).toBe(expected)
  })

  test('of a changed type names both types', () => {
    const finding = { kind: 'type-changed', column: 'v', count: 1, types: { baseline: 'decimal', candidate: 'text' } }
    expect(formatFinding(finding)).toBe('column `v` changed type from decimal to text')
  })

  test('is listed for reports with the findings of scenario checks', async () => {
    const plan = createPlan([FULL_SCENARIO, createScenario([], { totals: [{ column: 'price' }] })])
    const result = (await createEvidence({ t: createStockComparison('price') }, plan)).differential.comparisons.t
    expect(listFindings(result, 't').map(({ finding, comparison }) => `${finding.kind} in ${comparison}`)).toEqual([
      'changed-values in t',
      'total-differs in t',
    ])
  })

  test('that is accepted is described by its subject, limit, expiry date and reason', () => {
    expect(formatSubject({ kind: 'changed-values', column: 'v' })).toBe('`changed-values` of `v`')
    expect(describeAcceptance({ max: 1200, expires: '2027-03-01', reason: 'Sold out' })).toBe(
      '(up to 1,200, through 2027-03-01): `Sold out`',
    )
  })
})

describe('changed cells', () => {
  const createChangedFinding = (count, causes, overrides = {}) => ({
    kind: 'changed-values',
    column: 'v',
    count,
    causes,
    ...overrides,
  })
  const sampled = { causes_counted_on: 10_000 }

  test.each([
    ['became-null', 'became NULL'],
    ['was-null', 'from NULL'],
    ['whitespace', 'differs only in whitespace'],
    ['letter-case', 'letter case'],
    ['unicode-form', 'Unicode normalization'],
    ['invalid-for-type', 'not valid'],
    ['leading-zeros', 'leading zeros'],
    ['number-format', 'number format'],
    ['rounded', 'rounded'],
    ['scaled', 'power of ten'],
    ['sign', 'sign'],
    ['time-format', 'time format'],
    ['time-shift', 'multiple of 15 minutes'],
    ['time-precision', 'time precision'],
    ['day-month-swapped', 'day and month'],
    ['encoding', 'encoding'],
    ['truncated', 'was truncated'],
  ])('with the cause %s are described with "%s"', (cause, expected) => {
    expect(formatFinding(createChangedFinding(2, { [cause]: 2 }))).toContain(expected)
  })

  test.each([
    [createChangedFinding(20_000, { rounded: 20_000 }), '`v` was rounded in every row'],
    [createChangedFinding(3, undefined), '`v` changed in 3 of 20,000 rows'],
    [createChangedFinding(3, { other: 2, sign: 1 }), '`v` changed in 3 of 20,000 rows'],
    [
      createChangedFinding(3, { rounded: 2, sign: 1 }),
      '`v` was rounded in 2 of 20,000 rows, and changed otherwise in 1',
    ],
    [
      createChangedFinding(12_000, { rounded: 10_000 }, sampled),
      '`v` was rounded in 12,000 of 20,000 rows (the cause was counted on 10,000)',
    ],
    [
      createChangedFinding(12_000, { rounded: 9000, sign: 1000 }, sampled),
      '`v` changed in 12,000 of 20,000 rows: it was rounded in 9,000 of the 10,000 examined',
    ],
    [
      createChangedFinding(2, { scaled: 2 }, { amounts: ['×10', '×100'] }),
      '`v` was scaled ×10 or ×100 in 2 of 20,000 rows',
    ],
    [createChangedFinding(2, { 'time-shift': 2 }, { amounts: ['+1h'] }), '`v` shifted by +1h in 2 of 20,000 rows'],
    [
      createChangedFinding(
        2,
        { 'invalid-for-type': 2 },
        { invalid: { type: 'date', sides: ['baseline', 'candidate'] } },
      ),
      '`v` is not a valid date in the baseline or the candidate, and differs in 2 of 20,000 rows',
    ],
  ])('are described by their main cause, with the sample size (%#)', (finding, expected) => {
    expect(formatFinding(finding)).toBe(expected)
  })

  test.each([
    [createChangedFinding(2, { rounded: 2 }), undefined],
    [{ kind: 'missing-rows', count: 3, causes: { whitespace: 2, 'letter-case': 1 } }, undefined],
    [createChangedFinding(3, { rounded: 1, sign: 2 }), 'Causes: sign 2, rounded 1'],
    [
      createChangedFinding(12_000, { rounded: 9000, sign: 1000 }, sampled),
      'Causes, counted on 10,000 cells: rounded 9,000, sign 1,000',
    ],
  ])('have their causes listed where there are several (%#)', (finding, expected) => {
    expect(describeCauses(finding)).toBe(expected)
  })
})

test.each([
  ['missing-rows', { causes: { whitespace: 1 } }, '1 would match an unexpected key (cause: `whitespace`)'],
  ['unexpected-rows', { causes: { whitespace: 1 } }, '1 would match a missing key (cause: `whitespace`)'],
  [
    'missing-rows',
    { causes: { whitespace: 1, 'leading-zeros': 2 } },
    '3 would match unexpected keys (cause: `leading-zeros` and `whitespace`)',
  ],
  [
    'missing-rows',
    { causes: { 'time-shift': 2 }, amounts: ['+1h', '+2h'], causes_counted_on: 10_000 },
    '2 of the 10,000 examined would match unexpected keys (cause: `time-shift` +1h or +2h)',
  ],
])('%s report the keys that nearly match, with the cause (%#)', (kind, overrides, expected) => {
  expect(formatFinding({ kind, count: 12_000, ...overrides })).toContain(`, and ${expected}`)
})
