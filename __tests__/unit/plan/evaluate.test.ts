import { describe, expect, test } from '@jest/globals'
import { derivePlan } from '../../../src/plan/derive.ts'
import { evaluatePlan } from '../../../src/plan/evaluate.ts'
import { evaluateExecutionGate } from '../../../src/policy/evaluate-policy.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { planSchema } from '../../../src/schema/config/plan.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { CELLS, CONSTRAINTS, COUNTS, DUPLICATES, KEYS, SCHEMA, TOTALS } from '../../support/stock.ts'
import { createConfig } from '../../support/workspace.ts'

const FILES = { baseline: 'a', candidate: 'b', key: 'id' }
const TABLES = { baseline: { sqlite: 'd', table: 'a' }, candidate: { sqlite: 'd', table: 'b' }, key: 'id' }
const TWO_CRITICAL = { t: { ...FILES, critical: ['price', 'state'] } }
const ROW_SCENARIO = createScenario([
  'projected-schema-differential',
  'business-key-reconciliation',
  'duplicate-key-detection',
])
const CELL_SCENARIO = createScenario(['critical-field-differential'])
const PLACEHOLDER_TEXT = { assertion: 'works', expected: 'ok' }

const evaluateForComparisons = (plan, comparisons = { t: FILES }) =>
  evaluatePlan(planSchema.parse(plan), configSchema.parse({ comparisons }))

test.each([
  ['one scenario with every obligation', createPlan([FULL_SCENARIO]), undefined, 100, 'PASS'],
  ['narrow scenarios', createPlan([ROW_SCENARIO, CELL_SCENARIO]), undefined, 100, 'PASS'],
  ['no scenario', createPlan([]), undefined, 10, 'FAIL'],
  ['a placeholder', createPlan([{ ...FULL_SCENARIO, ...PLACEHOLDER_TEXT }]), undefined, 75, 'FAIL'],
  ['low priority', createPlan([{ ...FULL_SCENARIO, priority: 'MEDIUM' }]), undefined, 85, 'PASS'],
  ['no evidence', createPlan([FULL_SCENARIO], { evidence: [' '] }), undefined, 90, 'PASS'],
  [
    'evidence on every scenario',
    createPlan([{ ...FULL_SCENARIO, evidence: ['e'] }], { evidence: [] }),
    undefined,
    100,
    'PASS',
  ],
  [
    'evidence on one scenario of two',
    createPlan([{ ...ROW_SCENARIO, evidence: ['e'] }, CELL_SCENARIO], { evidence: [] }),
    undefined,
    90,
    'PASS',
  ],
  ['no cell check, with a passing score', createPlan([ROW_SCENARIO]), undefined, 83.75, 'FAIL'],
  [
    'one column, where all are critical',
    createPlan([ROW_SCENARIO, { ...CELL_SCENARIO, columns: ['price'] }]),
    undefined,
    83.75,
    'FAIL',
  ],
  [
    'one critical column of two',
    createPlan([ROW_SCENARIO, { ...CELL_SCENARIO, columns: ['price'] }]),
    TWO_CRITICAL,
    87,
    'FAIL',
  ],
  [
    'both critical columns',
    createPlan([ROW_SCENARIO, { ...CELL_SCENARIO, columns: ['PRICE', 'state'] }]),
    TWO_CRITICAL,
    100,
    'PASS',
  ],
  [
    'a schema check of some columns',
    createPlan([{ ...FULL_SCENARIO, columns: ['price', 'state'] }]),
    TWO_CRITICAL,
    87,
    'PASS',
  ],
  [
    'exactly the threshold',
    createPlan(
      [
        { ...CELL_SCENARIO },
        createScenario(['business-key-reconciliation', 'duplicate-key-detection']),
        createScenario(['projected-schema-differential'], { priority: 'LOW' }),
        createScenario(['execution-gating'], PLACEHOLDER_TEXT),
      ],
      { evidence: [] },
    ),
    undefined,
    80,
    'PASS',
  ],
  ['checks of the run alone', createPlan([createScenario(['structured-evidence'])]), undefined, 35, 'FAIL'],
  [
    'a capability that does not apply',
    createPlan([createScenario(['csv-record-differential'])]),
    { t: TABLES },
    35,
    'FAIL',
  ],
  ['one comparison of two', createPlan([{ ...FULL_SCENARIO, comparison: 't' }]), { t: FILES, u: FILES }, 67.5, 'FAIL'],
])('%s', (_, plan, comparisons, score, status) => {
  const result = evaluateForComparisons(plan, comparisons)
  expect([result.score, result.status]).toEqual([score, status])
  for (const dimension of Object.values(result.dimensions)) {
    expect(dimension.reasons.length > 0).toBe(dimension.score < dimension.max_score)
  }
})

test.each([
  ['Jede Rechnung behält ihren Betrag.', 'Keine Abweichung.', true],
  ['各請求書の金額は変わらない。', '差異はゼロ件。', true],
  ['Каждый счёт сохраняет сумму.', 'Различий нет.', true],
  ['Amounts stay equal', '0 differences', true],
  ['Everything works as expected', 'All tests pass', false],
  ['data data data data', 'No record differs.', false],
  ['Every item keeps its price.', '...', false],
  ['正常', '好', false],
])('"%s" and "%s" are specific: %s', (assertion, expected, isSpecific) => {
  expect(evaluateForComparisons(createPlan([{ ...FULL_SCENARIO, assertion, expected }])).score).toBe(
    isSpecific ? 100 : 75,
  )
})

test('repeating a scenario in other words, or adding keywords, does not raise the score', () => {
  const scenarios = [ROW_SCENARIO, { ...CELL_SCENARIO, ...PLACEHOLDER_TEXT }]
  const copies = Array.from({ length: 50 }, (_, n) => ({
    ...ROW_SCENARIO,
    name: `Copy ${n}`,
    assertion: `Row ${n} is still there.`,
  }))
  const padded = createPlan([...scenarios, ...copies], {
    risk_coverage: ['regression', 'integrity'],
    objective: 'Exhaustive',
  })
  expect(evaluateForComparisons(padded).score).toBe(87.5)
  expect(evaluateForComparisons(createPlan(scenarios)).score).toBe(87.5)
})

test.each([
  [{ t: FILES }],
  [{ t: { ...TABLES, critical: [] } }],
  [{ ...TWO_CRITICAL, u: TABLES, v: { ...FILES, critical: [] } }],
  [Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`t${n}`, n % 2 ? FILES : TABLES]))],
])('the derived plan scores 100 and can be saved (%#)', (comparisons) => {
  expect(evaluateForComparisons(derivePlan(configSchema.parse({ comparisons })), comparisons)).toMatchObject({
    score: 100,
    status: 'PASS',
  })
})

test.each([
  [createPlan([FULL_SCENARIO]), []],
  [createPlan([FULL_SCENARIO], { differential_testing: false }), ['no-differential-testing']],
  [createPlan([FULL_SCENARIO], { human_release_approval: false }), ['no-human-approval']],
  [createPlan([ROW_SCENARIO]), ['critical-column-unplanned']],
  [createPlan([]), ['no-scenarios', 'eval-below-threshold', 'critical-column-unplanned']],
])('the execution gate gives its reasons (%#)', (plan, codes) => {
  const { allowed, status, reasons } = evaluateExecutionGate(planSchema.parse(plan), evaluateForComparisons(plan))
  expect([allowed, status, reasons.map(({ code }) => code)]).toEqual([
    codes.length === 0,
    codes.length ? 'BLOCKED' : 'PASS',
    codes,
  ])
})

const evaluateWithSettings = (plan, settings = {}) =>
  evaluatePlan(planSchema.parse(plan), configSchema.parse(createConfig(settings)))

describe('the eval', () => {
  test('gives the reason for each point that an empty plan loses', () => {
    const subjects = ['the schema', 'missing and unexpected keys', 'duplicate keys', 'the values of every column']
    const { dimensions, reasons } = evaluateWithSettings(createPlan([], { evidence: [] }))
    expect(dimensions).toEqual({
      coverage: {
        score: 0,
        max_score: 50,
        reasons: subjects.map((subject) => `no scenario checks ${subject} of \`t\``),
      },
      specificity: { score: 0, max_score: 25, reasons: ['the plan has no scenario'] },
      priority: {
        score: 0,
        max_score: 15,
        reasons: subjects.map((subject) => `no HIGH or CRITICAL scenario checks ${subject} of \`t\``),
      },
      evidence: { score: 0, max_score: 10, reasons: ['neither the plan nor every scenario names its `evidence`'] },
    })
    expect(reasons[0].message).toBe('the plan scores 0 of 100, and needs 80')
  })

  test('names the critical column that a plan omits', () => {
    const plan = createPlan([createScenario([SCHEMA, KEYS, DUPLICATES]), createScenario([CELLS], { columns: ['v'] })])
    expect(evaluateWithSettings(plan, { critical: ['v', 'w'] }).reasons).toEqual([
      { code: 'critical-column-unplanned', message: 'the plan must check critical column `w` of `t`' },
    ])
  })

  test('names a placeholder, which a copy with its capabilities in another order does not outweigh', () => {
    const plan = createPlan([
      createScenario([KEYS, CELLS]),
      createScenario([CELLS, KEYS]),
      { ...FULL_SCENARIO, name: 'Rest', expected: 'ok' },
    ])
    expect(evaluateWithSettings(plan).dimensions.specificity).toEqual({
      score: 12.5,
      max_score: 25,
      reasons: [
        'scenario `Rest` is a placeholder: state the assertion in 3 or more words and the expected result in 2 or more',
      ],
    })
  })
})

describe('the minimum detection rate', () => {
  test.each([
    ['a missing, an unexpected and a duplicate row, and a missing column', {}, 4],
    ['those, and each critical column', { critical: ['v', 'w'] }, 6],
    ['a critical key column once', { key: ['id', 'line'], critical: ['id'] }, 5],
    ['nothing that is tolerated', { tolerate: ['unexpected-rows'] }, 3],
    [
      'no changed key where missing and unexpected rows are tolerated',
      { critical: ['id'], tolerate: ['missing-rows', 'unexpected-rows'] },
      2,
    ],
  ])('counts %s', (_, settings, total) => {
    expect(evaluateWithSettings(createPlan([FULL_SCENARIO]), settings).faults).toEqual({ caught: total, total })
  })

  const withoutKeys = createPlan([createScenario([SCHEMA, DUPLICATES, CELLS])])

  test('passes a plan that detects exactly half', () => {
    expect(evaluateWithSettings(withoutKeys)).toMatchObject({ status: 'PASS', faults: { caught: 2, total: 4 } })
  })

  test('fails a plan that detects less, regardless of its score, and names the missing check', () => {
    expect(evaluateWithSettings(withoutKeys, { critical: ['id'] })).toMatchObject({
      status: 'FAIL',
      score: 83.75,
      faults: { caught: 2, total: 5 },
      reasons: [
        {
          code: 'too-few-faults-caught',
          message:
            'the plan is guaranteed to detect only 2 of 5 basic defects, and must detect half: check missing and unexpected keys of `t`',
        },
      ],
    })
  })

  test('does not suggest a check that detects no defect', () => {
    const key = ['a', 'b', 'c', 'd', 'e', 'f']
    const { t } = createConfig({ key, critical: key }).comparisons
    const config = configSchema.parse({
      comparisons: { t, u: { ...t, tolerate: ['missing-rows', 'unexpected-rows'] } },
    })
    expect(evaluatePlan(planSchema.parse(withoutKeys), config).reasons[0].message).toMatch(
      /: check missing and unexpected keys of `t`$/,
    )
  })
})

const MINIMAL_COMPARISON = createConfig({}).comparisons.t
const FULL_COMPARISON = {
  ...MINIMAL_COMPARISON,
  candidate: { sqlite: 'd', table: 'b' },
  critical: ['v'],
  totals: [{ column: 'v' }],
  constraints: [{ column: 'v', min: '0' }],
}
const deriveFromComparisons = (comparisons) => derivePlan(configSchema.parse({ comparisons }))
const summarizeScenarios = ({ scenarios }) =>
  scenarios.map((scenario) => [scenario.priority, ...scenario.required_capabilities, scenario.comparison])
const DEFAULT_SCENARIOS = [SCHEMA, KEYS, DUPLICATES, CELLS].map((id) => ['HIGH', id])

describe('the derived plan', () => {
  test('has four scenarios for a minimal config', () => {
    expect(summarizeScenarios(deriveFromComparisons({ t: MINIMAL_COMPARISON }))).toEqual(DEFAULT_SCENARIOS)
  })

  test('adds each optional check only for the comparisons that it applies to', () => {
    const plan = deriveFromComparisons({ t: MINIMAL_COMPARISON, u: FULL_COMPARISON })
    expect(summarizeScenarios(plan)).toEqual([
      ...DEFAULT_SCENARIOS,
      ['HIGH', TOTALS, 'u'],
      ['HIGH', CONSTRAINTS, 'u'],
      ['MEDIUM', COUNTS, 'u'],
      ['MEDIUM', 'record-differential'],
    ])
    expect(plan.scenarios[4].name).toBe('Control totals agree in u')
  })

  test('scores 100, and is a valid plan file', () => {
    const config = configSchema.parse({ comparisons: { t: FULL_COMPARISON } })
    expect(evaluatePlan(planSchema.parse(derivePlan(config)), config).score).toBe(100)
  })

  test('states its objective, origin and evidence files', () => {
    expect(deriveFromComparisons({ t: MINIMAL_COMPARISON })).toMatchObject({
      objective: expect.stringContaining('keeps the columns, rows and values of its baseline'),
      rationale: expect.stringContaining('Derived from the comparisons'),
      generated_by: 'derived',
      requested_tools: [],
      evidence: ['differential.json', 'profile.json'],
    })
  })
})
