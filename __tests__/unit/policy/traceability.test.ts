import { describe, expect, test } from '@jest/globals'
import { rederiveEvidence } from '../../../src/plan/rederive.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { CELLS, CONSTRAINTS, createStockComparison, DUPLICATES, KEYS, SCHEMA, TOTALS } from '../../support/stock.ts'

const getTraceability = async (comparisons, ...scenarios) =>
  (await createEvidence(comparisons, createPlan([FULL_SCENARIO, ...scenarios]))).plan_traceability
const traceScenario = async (...args) => (await getTraceability(...args)).scenarios[1]
const listStatuses = ({ checks }) => checks.map(({ status }) => status)
const SCENARIO_REF = 'validation-plan.json#/scenarios/1'
const createResultRef = (path) => `differential.json#/comparisons/${path}`
const createTotal = (column) => ({ totals: [{ column }] })
const createMinConstraint = (min, column = 'price') => ({ constraints: [{ column, min }] })

describe('a check', () => {
  test.each([
    [['same', 'same'], 'PASS', 'a'],
    [['same', 'noKeyColumn'], 'NOT_EXECUTED', 'b'],
    [['noKeyColumn', 'same'], 'NOT_EXECUTED', 'a'],
    [['noKeyColumn', 'missingRow'], 'FAIL', 'b/findings/0'],
    [['missingRow', 'noKeyColumn'], 'FAIL', 'a/findings/0'],
    [['missingRow', 'same'], 'FAIL', 'a/findings/0'],
  ])('over the comparisons %j has the worst status, %s, and its reference', async ([a, b], status, path) => {
    const { checks } = await traceScenario(
      { a: createStockComparison(a), b: createStockComparison(b) },
      createScenario([KEYS]),
    )
    expect(checks).toEqual([{ capability: KEYS, status, evidence_ref: createResultRef(path) }])
  })

  test('was not executed if it is unregistered, or does not apply to one comparison', async () => {
    const { checks } = await traceScenario(
      { a: createStockComparison('same'), b: createStockComparison('same', { critical: [] }) },
      createScenario(['load-testing', CELLS]),
    )
    expect(checks).toEqual([
      { capability: 'load-testing', status: 'NOT_EXECUTED' },
      { capability: CELLS, status: 'NOT_EXECUTED' },
    ])
  })

  test.each([
    ['validation-plan-eval', 'eval-result.json#/status'],
    ['execution-gating', 'execution-gate.json#/status'],
    ['structured-evidence', 'evidence.json#/schema_version'],
    ['execution-observability', 'evidence.json#/run'],
    ['human-release-approval', 'release-signal.json#/human_approval'],
  ])('of the run, %s, passes and cites %s', async (capability, ref) => {
    expect(await traceScenario({ t: createStockComparison('same') }, createScenario([capability]))).toMatchObject({
      checks: [{ capability, status: 'PASS', evidence_ref: ref }],
      evidence_refs: [SCENARIO_REF, ref],
    })
  })

  test('of the run fails where its condition does', async () => {
    const evidence = await createEvidence(
      { t: createStockComparison('same') },
      createPlan([createScenario(['execution-gating'])]),
    )
    expect(listStatuses(evidence.plan_traceability.scenarios[0])).toEqual(['FAIL'])
  })
})

describe('a total or constraint that a scenario adds', () => {
  test('that cannot run affects no other check or scenario', async () => {
    const { scenarios } = await getTraceability(
      { t: createStockComparison('same') },
      createScenario([], { ...createTotal('cost'), ...createMinConstraint('0') }),
      createScenario([], createTotal('price')),
    )
    expect(scenarios.map(listStatuses)).toEqual([['PASS'], ['NOT_EXECUTED', 'PASS'], ['PASS']])
    expect(scenarios.map((scenario) => scenario.execution_status)).toEqual(['PASS', 'NOT_EXECUTED', 'PASS'])
  })

  test('that cannot run does not count as a check of its column', async () => {
    const { reason } = await traceScenario(
      { t: createStockComparison('same') },
      createScenario([], { ...createMinConstraint('cheap'), columns: ['price'] }),
    )
    expect(reason).toContain('column `price` of `t` was not checked')
  })

  test('that the result has no record of did not run', async () => {
    const evidence = await createEvidence(
      { t: createStockComparison('same') },
      createPlan([FULL_SCENARIO, createScenario([], { ...createTotal('price'), ...createMinConstraint('0') })]),
    )
    evidence.differential.comparisons.t.extra_checks.pop()
    expect(rederiveEvidence(evidence).plan_traceability.scenarios[1]).toMatchObject({
      execution_status: 'NOT_EXECUTED',
      reason: 'its totals and constraints did not run on `t`',
    })
  })

  test('that fails cites its entry in `scenario_findings`', async () => {
    const { scenarios } = await getTraceability(
      { t: createStockComparison('same') },
      createScenario([], createMinConstraint('1')),
      createScenario([], createMinConstraint('5')),
    )
    expect(scenarios[2].checks).toEqual([
      { capability: CONSTRAINTS, status: 'FAIL', evidence_ref: createResultRef('t/scenario_findings/1') },
    ])
  })
})

describe('a scenario', () => {
  test.each([
    [createScenario([]), createStockComparison('same'), 'it names no capability'],
    [createScenario(['load-testing']), createStockComparison('same'), '`load-testing` is not a registered capability'],
    [createScenario([KEYS], { comparison: 'u' }), createStockComparison('same'), 'the config has no comparison `u`'],
    [
      createScenario([TOTALS]),
      createStockComparison('same'),
      '`control-total-reconciliation` does not apply to `t`, only where a total is declared',
    ],
    [
      createScenario([CELLS], { columns: ['price'] }),
      createStockComparison('malformed'),
      '`critical-field-differential` did not run on `t`',
    ],
    [
      createScenario([], createTotal('price')),
      createStockComparison('malformed'),
      '`control-total-reconciliation` did not run on `t`',
    ],
    [createScenario([KEYS]), createStockComparison('missingRow'), '1 row is missing from `t`'],
    [
      createScenario([CELLS], { columns: ['comment'] }),
      createStockComparison('renamed', { rename: { remark: 'comment' } }),
      "column `comment` of `t` was not checked, as a plan uses the baseline's name, `remark`",
    ],
    [
      createScenario([KEYS], { columns: ['state'] }),
      createStockComparison('same', { rename: { remark: 'state', state: 'remark' } }),
      'column `state` of `t` was not checked, as its capabilities do not cover it',
    ],
  ])('that did not pass has one reason for one cause (%#)', async (scenario, t, reason) => {
    expect((await traceScenario({ t }, scenario)).reason).toBe(reason)
  })

  test.each([
    ['t', 'same', [createResultRef('t')]],
    ['t', 'malformed', [createResultRef('t')]],
    ['t', 'missingRow', [createResultRef('t'), createResultRef('t/findings/0')]],
    ['eu/~stock', 'same', [createResultRef('eu~1~0stock')]],
  ])('cites itself, and the result of %s on %s data', async (name, variant, refs) => {
    expect(
      (await traceScenario({ [name]: createStockComparison(variant) }, createScenario([KEYS]))).evidence_refs,
    ).toEqual([SCENARIO_REF, ...refs])
  })

  test('that did not pass is counted, and named by the coverage gate', async () => {
    const { summary, coverage_gate: gate } = await getTraceability(
      { t: createStockComparison('missingRow') },
      createScenario(['load-testing'], { name: 'Fast', priority: 'LOW' }),
    )
    expect(summary).toMatchObject({ unsupported: 1, failed: 1, not_executed: 1 })
    expect(gate.reasons.map(({ message }) => message)).toEqual([
      'HIGH scenario `record-differential` failed: 1 row is missing from `t`',
      'LOW scenario `Fast` was not executed: `load-testing` is not a registered capability',
    ])
  })
})

describe('a scenario is traced', () => {
  const minor = { critical: ['price'] }
  test.each([
    [[SCHEMA], {}, createStockComparison('price'), 'SUPPORTED PASS'],
    [[SCHEMA], {}, createStockComparison('renamed'), 'SUPPORTED FAIL'],
    [[SCHEMA], { columns: ['remark'] }, createStockComparison('renamed'), 'SUPPORTED FAIL'],
    [[SCHEMA], { columns: ['price'] }, createStockComparison('renamed'), 'SUPPORTED PASS'],
    [[KEYS], {}, createStockComparison('duplicateKey'), 'SUPPORTED PASS'],
    [[KEYS], {}, createStockComparison('missingRow'), 'SUPPORTED FAIL'],
    [[KEYS], { columns: ['id'] }, createStockComparison('unexpectedRow'), 'SUPPORTED FAIL'],
    [[KEYS], { columns: ['price'] }, createStockComparison('same'), 'DEFERRED NOT_EXECUTED'],
    [[KEYS], {}, createStockComparison('noKeyColumn'), 'DEFERRED NOT_EXECUTED'],
    [[DUPLICATES], {}, createStockComparison('duplicateKey'), 'SUPPORTED FAIL'],
    [[DUPLICATES], {}, createStockComparison('missingRow'), 'SUPPORTED PASS'],
    [[CELLS], {}, createStockComparison('remark', minor), 'SUPPORTED PASS'],
    [[CELLS], { columns: ['PRICE'] }, createStockComparison('price'), 'SUPPORTED FAIL'],
    [[CELLS], { columns: ['state'] }, createStockComparison('price'), 'SUPPORTED PASS'],
    [[CELLS], { columns: ['remark'] }, createStockComparison('same', minor), 'DEFERRED NOT_EXECUTED'],
    [[CELLS], { columns: ['remark'] }, createStockComparison('same', { ignore: ['remark'] }), 'DEFERRED NOT_EXECUTED'],
    [[CELLS], { columns: ['remark'] }, createStockComparison('renamed'), 'DEFERRED NOT_EXECUTED'],
    [[CELLS], { columns: ['price', 'absent'] }, createStockComparison('price'), 'DEFERRED FAIL'],
    [[CELLS], {}, createStockComparison('same', { critical: [] }), 'DEFERRED NOT_EXECUTED'],
    [[CELLS], {}, createStockComparison('empty'), 'DEFERRED NOT_EXECUTED'],
    [['record-differential'], { columns: ['state'] }, createStockComparison('missingRow'), 'SUPPORTED FAIL'],
    [['record-differential'], { columns: ['remark'] }, createStockComparison('remark', minor), 'SUPPORTED FAIL'],
    [['record-differential'], {}, createStockComparison('malformed'), 'DEFERRED NOT_EXECUTED'],
    [['record-differential'], { comparison: 'constructor' }, createStockComparison('same'), 'DEFERRED NOT_EXECUTED'],
    [['csv-record-differential'], {}, createStockComparison('price'), 'SUPPORTED FAIL'],
    [['database-metadata-profile'], {}, createStockComparison('same'), 'DEFERRED NOT_EXECUTED'],
    [
      ['human-release-approval', 'execution-gating', 'structured-evidence'],
      {},
      createStockComparison('price'),
      'SUPPORTED PASS',
    ],
    [['structured-evidence'], { columns: ['price'] }, createStockComparison('same'), 'DEFERRED NOT_EXECUTED'],
    [[], {}, createStockComparison('same'), 'DEFERRED NOT_EXECUTED'],
    [['mutation-testing'], {}, createStockComparison('same'), 'UNSUPPORTED NOT_EXECUTED'],
    [['Record-Differential', 'toString'], {}, createStockComparison('same'), 'UNSUPPORTED NOT_EXECUTED'],
    [['mutation-testing', CELLS], {}, createStockComparison('price'), 'UNSUPPORTED FAIL'],
    [[CELLS], { totals: [{ column: 'price' }] }, createStockComparison('same'), 'SUPPORTED PASS'],
    [[CELLS], { constraints: [{ column: 'price', min: '1' }] }, createStockComparison('same'), 'SUPPORTED FAIL'],
  ])('%j %j (%#)', async (capabilities, overrides, t, expected) => {
    const evidence = await createEvidence({ t }, createPlan([FULL_SCENARIO, createScenario(capabilities, overrides)]))
    const traced = evidence.plan_traceability.scenarios[1]
    expect(`${traced.mapping_status} ${traced.execution_status}`).toBe(expected)
    expect(traced.reason === undefined).toBe(expected === 'SUPPORTED PASS')
  })

  test('through every comparison, unless it names one', async () => {
    const scenarios = [
      FULL_SCENARIO,
      { ...FULL_SCENARIO, comparison: 'good' },
      createScenario([CELLS], { priority: 'LOW' }),
    ]
    const { plan_traceability: traceability } = await createEvidence(
      { good: createStockComparison('same', { critical: [] }), bad: createStockComparison('unexpectedRow') },
      createPlan(scenarios),
    )
    expect(traceability.scenarios.map(({ execution_status }) => execution_status)).toEqual([
      'FAIL',
      'PASS',
      'NOT_EXECUTED',
    ])
    expect(traceability.summary).toEqual({
      planned_scenarios: 3,
      supported: 2,
      deferred: 1,
      unsupported: 0,
      passed: 1,
      failed: 1,
      not_executed: 1,
    })
  })

  test.each([
    [createScenario(['record-diferential']), 'is not a registered capability, though `record-differential` is'],
    [createScenario([CELLS], { columns: ['cost'] }), 'as neither side has it'],
    [createScenario([CELLS], { columns: ['remark'] }), 'as the config ignores it'],
    [createScenario([KEYS], { columns: ['price'] }), 'as its capabilities do not cover it'],
  ])('with a reason that names the cause (%#)', async (input, reason) => {
    const evidence = await createEvidence(
      { t: createStockComparison('same', { ignore: ['remark'] }) },
      createPlan([FULL_SCENARIO, input]),
    )
    expect(evidence.plan_traceability.scenarios[1].reason).toContain(reason)
  })

  test('to its worst findings, however many there are', async () => {
    const names = Array.from({ length: 50 }, (_, index) => `c${index}`)
    const t = { baseline: `id,${names}\n1,${names}`, candidate: `id,${names}\n1,${names.map(() => 'x')}` }
    const [traced] = (await createEvidence({ t }, createPlan([FULL_SCENARIO]))).plan_traceability.scenarios
    expect(traced.reason).toBe('`c0` changed in 1 of 1 row of `t` (with 49 more findings)')
    expect(traced.evidence_refs.filter((ref) => ref.includes('/findings/'))).toHaveLength(5)
  })

  test('to the checks of the run, where the gate is blocked', async () => {
    const ids = ['validation-plan-eval', 'execution-gating', 'human-release-approval', 'execution-observability']
    const evidence = await createEvidence(
      { t: createStockComparison('same') },
      createPlan(
        ids.map((id) => createScenario([id])),
        { human_release_approval: false },
      ),
    )
    expect(evidence.plan_traceability.scenarios.map(({ execution_status }) => execution_status)).toEqual([
      'FAIL',
      'FAIL',
      'FAIL',
      'PASS',
    ])
  })
})
