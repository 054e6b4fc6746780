import { describe, expect, test } from '@jest/globals'
import { rederiveEvidence } from '../../../src/plan/rederive.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { CELLS, createAcceptEntry, createBaseReview, createStockComparison, SCHEMA } from '../../support/stock.ts'

const accepted = createStockComparison('missingRow', { accept: [createAcceptEntry('missing-rows')] })

describe('a rederived bundle', () => {
  test.each([
    ['equal data', createStockComparison('same'), undefined],
    ['a finding', createStockComparison('price'), undefined],
    ['an accepted finding', accepted, undefined],
    ['an error in a source', createStockComparison('malformed'), undefined],
    ['a blocked gate', createStockComparison('same'), createPlan([])],
    [
      'checks of the bundle itself',
      createStockComparison('same'),
      createPlan([FULL_SCENARIO, createScenario(['structured-evidence', 'execution-observability'])]),
    ],
  ])('with %s equals the original', async (_, t, plan) => {
    const evidence = await createEvidence({ t }, plan, { base: createBaseReview() })
    expect(rederiveEvidence(evidence)).toEqual(evidence)
  })

  const setFindingFlag = (flag) => (evidence) => (evidence.differential.comparisons.t.findings[0][flag] = true)
  test.each([
    [
      'its decision was rewritten',
      createStockComparison('missingRow'),
      ({ release_signal: signal }) => (signal.decision = 'GO'),
    ],
    ['a finding was marked as accepted', createStockComparison('missingRow'), setFindingFlag('accepted')],
    ['a finding was marked as tolerated', createStockComparison('missingRow'), setFindingFlag('tolerated')],
    [
      'a failed comparison was removed',
      createStockComparison('missingRow'),
      ({ differential }) => delete differential.comparisons.t,
    ],
    ['its profile was removed', createStockComparison('same'), ({ profile }) => delete profile.comparisons.t],
    [
      "a source's error was removed from `errors`",
      createStockComparison('malformed'),
      (evidence) => (evidence.errors = []),
    ],
    [
      'there is a run-level error',
      createStockComparison('same'),
      ({ errors }) => errors.push({ code: 'output-error', message: 'the disk is full' }),
    ],
    ['its entry had expired by the time of the run', accepted, ({ run }) => (run.time = '2027-03-02T00:00:00.000Z')],
    ['its entry was spent', accepted, (evidence) => (evidence.base = createBaseReview({ spent: { t: [0] } }))],
  ])('is NO_GO where %s', async (_, t, edit) => {
    const evidence = await createEvidence({ t })
    edit(evidence)
    expect(rederiveEvidence(evidence).release_signal.decision).toBe('NO_GO')
  })

  test('has a comparison that was removed as not run', async () => {
    const evidence = {
      ...(await createEvidence({ t: createStockComparison('same') })),
      differential: { comparisons: {} },
    }
    expect(rederiveEvidence(evidence).differential.comparisons).toEqual({
      t: { status: 'NOT_RUN', findings: [], notes: [] },
    })
  })

  test.each(['config', 'validation_plan'])('without its %s has no eval, no gate and no GO', async (part) => {
    expect(
      rederiveEvidence({ ...(await createEvidence({ t: createStockComparison('same') })), [part]: null }),
    ).toMatchObject({
      eval_result: null,
      execution_gate: null,
      plan_traceability: null,
      release_signal: { decision: 'NO_GO' },
    })
  })
})

describe('an eval that is recorded as passed', () => {
  const keys = {
    baseline: 'a,b,c\n1,1,1\n',
    candidate: 'a,b,c\n1,1,1\n',
    key: ['a', 'b', 'c'],
    critical: ['a', 'b', 'c'],
  }
  const lowDetectionPlan = createPlan([createScenario([CELLS, SCHEMA, 'duplicate-key-detection'])])

  async function rederiveGates(t, plan, recorded) {
    const { eval_result: result, execution_gate: gate } = rederiveEvidence({
      ...(await createEvidence({ t }, plan)),
      eval_result: recorded,
    })
    return [result.status, gate.status, ...gate.reasons.map(({ code }) => code)]
  }

  test('is recomputed, and fails on the detection rate', async () => {
    const recorded = { status: 'PASS', faults: { caught: 7, total: 7 } }
    expect(await rederiveGates(keys, lowDetectionPlan, recorded)).toEqual(['FAIL', 'BLOCKED', 'too-few-faults-caught'])
  })

  test.each([[{ status: 'PASS' }], [null]])('is recomputed, and fails on the score: %j', async (recorded) => {
    const lowScorePlan = createPlan([createScenario([CELLS])])
    expect(await rederiveGates(createStockComparison('same'), lowScorePlan, recorded)).toEqual([
      'FAIL',
      'BLOCKED',
      'eval-below-threshold',
    ])
  })
})
