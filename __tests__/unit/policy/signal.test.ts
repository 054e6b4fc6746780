import { describe, expect, test } from '@jest/globals'
import { evaluateExecutionGate, evaluatePolicy, getExitStatus } from '../../../src/policy/evaluate-policy.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import {
  CELLS,
  createAcceptEntry,
  createBaseReview,
  createStockComparison,
  KEYS,
  LENIENT,
  SCHEMA,
} from '../../support/stock.ts'

const getSignal = async (...args) => (await createEvidence(...args)).release_signal
const listCodes = (reasons) => reasons.map(({ code }) => code)
const createChange = (message) => ({ code: 'config-changed', message })

describe('equal data is only CONDITIONAL_GO', () => {
  test.each([
    [['now ignores `v`'], 'this change now ignores `v`'],
    [['now ignores `v`', 'changes `where`'], 'this change now ignores `v`, with 1 more gate change'],
  ])('with the gate changes %j', async (messages, message) => {
    const changes = messages.map(createChange)
    expect(
      await getSignal({ t: createStockComparison('same') }, undefined, {
        base: createBaseReview({ gate_changes: changes }),
      }),
    ).toMatchObject({
      decision: 'CONDITIONAL_GO',
      residual_risk: 'MEDIUM',
      conditions: [{ code: 'gate-changed', message }],
      gate_changes: changes,
    })
  })

  test('with a config that is not in the base commit, which is no gate change', async () => {
    expect(
      await getSignal({ t: createStockComparison('same') }, undefined, {
        base: createBaseReview({ lacks_config: true }),
      }),
    ).toMatchObject({
      decision: 'CONDITIONAL_GO',
      conditions: [{ code: 'new-config', message: expect.stringContaining('this config is not in the base commit') }],
      gate_changes: [],
    })
  })
})

test('a minor finding is NO_GO where the risk of its comparison is not known', async () => {
  const evidence = await createEvidence({
    t: createStockComparison('same'),
    u: createStockComparison('remark', LENIENT),
  })
  const { config, validation_plan, eval_result, execution_gate, differential, profile } = evidence
  const input = { plan: validation_plan, evalResult: eval_result, executionGate: execution_gate, differential, profile }
  const getDecision = (comparisons) =>
    evaluatePolicy({ ...input, config: { comparisons } }, { errors: [], base: null }).release_signal.decision
  expect(getDecision(config.comparisons)).toBe('CONDITIONAL_GO')
  expect(getDecision({ t: config.comparisons.t })).toBe('NO_GO')
})

describe('an `accept` entry', () => {
  const MISSING_ROWS_ENTRY = createAcceptEntry('missing-rows')
  test.each([
    ['the base does not have it', MISSING_ROWS_ENTRY, {}, 'CONDITIONAL_GO PASS'],
    ['the base has it in another comparison', MISSING_ROWS_ENTRY, { u: [0] }, 'CONDITIONAL_GO PASS'],
    ['the base has it', MISSING_ROWS_ENTRY, { t: [0] }, 'NO_GO FAIL spent'],
    ['the base cannot be read', MISSING_ROWS_ENTRY, null, 'NO_GO FAIL unchecked'],
    [
      'it is lasting, and the base cannot be read',
      { ...MISSING_ROWS_ENTRY, lasting: true },
      null,
      'CONDITIONAL_GO PASS',
    ],
  ])('where %s', async (_, input, spent, expected) => {
    const evidence = await createEvidence({ t: createStockComparison('missingRow', { accept: [input] }) }, undefined, {
      base: createBaseReview({ spent }),
    })
    const { status, unapplied_acceptances: unapplied } = evidence.differential.comparisons.t
    expect([evidence.release_signal.decision, status, ...unapplied.map((entry) => entry.status)].join(' ')).toBe(
      expected,
    )
  })
})

describe('the reasons of a signal', () => {
  test('come worst first, regardless of the order of the comparisons', async () => {
    const signal = await getSignal({
      a: createStockComparison('unexpectedRow'),
      b: createStockComparison('missingRow'),
    })
    expect(listCodes(signal.blocking_reasons)).toEqual(['missing-rows', 'unexpected-rows'])
  })

  test.each([
    ['an unregistered capability', createScenario(['load-testing']), 'scenario-not-executed'],
    ['a column that nothing checked', createScenario([CELLS], { columns: ['cost'] }), 'scenario-not-executed'],
    ['both', createScenario(['load-testing', CELLS], { columns: ['cost'] }), 'scenario-not-executed'],
    [
      'a violated scenario constraint',
      createScenario([], { constraints: [{ column: 'price', min: '1' }] }),
      'scenario-failed',
    ],
  ])('include both a finding and a scenario with %s', async (_, input, code) => {
    const signal = await getSignal({ t: createStockComparison('missingRow') }, createPlan([FULL_SCENARIO, input]))
    expect(listCodes(signal.blocking_reasons)).toEqual(['missing-rows', code])
  })

  test("include a scenario whose constraint is violated, even if the config's is too", async () => {
    const createMinConstraint = (min) => ({ constraints: [{ column: 'price', min }] })
    const signal = await getSignal(
      { t: createStockComparison('same', createMinConstraint('1')) },
      createPlan([FULL_SCENARIO, createScenario([], createMinConstraint('5'))]),
    )
    expect(listCodes(signal.blocking_reasons)).toEqual(['constraint-broken', 'scenario-failed'])
  })

  test('include both a gate change and a finding as conditions', async () => {
    const signal = await getSignal({ t: createStockComparison('remark', LENIENT) }, undefined, {
      base: createBaseReview({ gate_changes: [createChange('changes `where`')] }),
    })
    expect(listCodes(signal.conditions)).toEqual(['gate-changed', 'changed-values'])
  })
})

describe('the execution gate', () => {
  test.each([
    [{ scenarios: [] }, 'the plan has no scenario'],
    [{ differential_testing: false }, 'the plan turns `differential_testing` off'],
    [{ human_release_approval: false }, 'the plan turns `human_release_approval` off'],
  ])('gives the reason for blocking %j', async (overrides, message) => {
    expect(
      (await getSignal({ t: createStockComparison('same') }, createPlan([FULL_SCENARIO], overrides)))
        .blocking_reasons[0].message,
    ).toBe(message)
  })

  test('blocks on a failed eval, even one that gives no reason', () => {
    expect(evaluateExecutionGate(createPlan([FULL_SCENARIO]), { status: 'FAIL', reasons: [] })).toMatchObject({
      status: 'BLOCKED',
      allowed: false,
    })
  })
})

const createUnsupportedPlan = (priority) => createPlan([FULL_SCENARIO, createScenario(['load-testing'], { priority })])

test.each([
  ['equal data', createStockComparison('same'), undefined, 'GO LOW PASS', []],
  [
    'a minor change at medium risk',
    createStockComparison('remark', LENIENT),
    undefined,
    'CONDITIONAL_GO MEDIUM WARN',
    ['changed-values'],
  ],
  [
    'a minor change at high risk',
    createStockComparison('remark', { critical: ['price'] }),
    undefined,
    'NO_GO HIGH WARN',
    ['changed-values'],
  ],
  [
    'a new row at low risk',
    createStockComparison('unexpectedRow', { risk: 'LOW' }),
    undefined,
    'NO_GO HIGH BLOCKED',
    ['unexpected-rows'],
  ],
  [
    'a minor change that a HIGH scenario forbids',
    createStockComparison('remark', LENIENT),
    createPlan([FULL_SCENARIO]),
    'NO_GO HIGH BLOCKED',
    ['scenario-failed'],
  ],
  [
    'a check that the plan omits',
    createStockComparison('duplicateKey'),
    createPlan([createScenario([SCHEMA, KEYS, CELLS])]),
    'NO_GO HIGH PASS',
    ['duplicate-keys', 'duplicate-rows-differ'],
  ],
  [
    'an unchecked MEDIUM scenario',
    createStockComparison('same'),
    createUnsupportedPlan('MEDIUM'),
    'CONDITIONAL_GO MEDIUM WARN',
    ['scenario-not-executed'],
  ],
  [
    'an unchecked CRITICAL scenario',
    createStockComparison('same'),
    createUnsupportedPlan('CRITICAL'),
    'NO_GO HIGH BLOCKED',
    ['scenario-not-executed'],
  ],
  ['an error', createStockComparison('malformed'), undefined, 'NO_GO HIGH BLOCKED', ['source-error']],
])('the signal for %s', async (_, t, input, expected, codes) => {
  const { release_signal: signal, plan_traceability: traceability } = await createEvidence({ t }, input)
  expect(`${signal.decision} ${signal.residual_risk} ${traceability.coverage_gate.status}`).toBe(expected)
  expect((signal.decision === 'NO_GO' ? signal.blocking_reasons : signal.conditions).map(({ code }) => code)).toEqual(
    codes,
  )
  expect(signal.human_approval).toEqual({ required: true, status: 'PENDING' })
})

test('a table of keys alone, and an empty one with `allow_empty`, pass under the derived plan', async () => {
  const keys = { baseline: 'id\n1\n', candidate: 'id\n1\n' }
  const empty = { baseline: 'id,v\n', candidate: 'id,v\n', allow_empty: true }
  expect((await createEvidence({ keys, none: empty })).release_signal.decision).toBe('GO')
})

test.each([
  ['GO', 0, 0, createStockComparison('same')],
  ['CONDITIONAL_GO', 0, 1, createStockComparison('remark', LENIENT)],
  ['NO_GO', 1, 1, createStockComparison('price')],
  ['NO_GO', 2, 2, createStockComparison('malformed')],
])(
  '%s exits with %i, and with %i under `--fail-on conditional-go`',
  async (decision, defaultStatus, strictStatus, t) => {
    const evidence = await createEvidence({ t })
    expect(evidence.release_signal.decision).toBe(decision)
    expect([getExitStatus(evidence, 'no-go'), getExitStatus(evidence, 'conditional-go')]).toEqual([
      defaultStatus,
      strictStatus,
    ])
  },
)

const PENDING = { required: true, status: 'PENDING' }
const evaluateWithoutPlan = (errors) =>
  evaluatePolicy(undefined, { errors, base: null, excluded: [], approval: PENDING })

test('a run that stops before its plan gives a NO_GO that names the cause', () => {
  const errors = [{ code: 'config-error', message: 'the config has no comparisons' }]
  expect(evaluateWithoutPlan(errors)).toEqual({
    errors,
    plan_traceability: null,
    execution_scope: null,
    release_signal: {
      decision: 'NO_GO',
      residual_risk: 'HIGH',
      blocking_reasons: errors,
      conditions: [],
      gate_changes: [],
      left_out: [],
      human_approval: PENDING,
    },
  })
  expect(getExitStatus(evaluateWithoutPlan(errors), 'no-go')).toBe(2)
})

test('a run without a plan is NO_GO even where no error is recorded', () => {
  expect(evaluateWithoutPlan([]).release_signal).toMatchObject({ decision: 'NO_GO', residual_risk: 'HIGH' })
})
