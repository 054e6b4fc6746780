import { describe, expect, test } from '@jest/globals'
import { previewPlan } from '../../../src/plan/preview.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { planSchema } from '../../../src/schema/config/plan.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { CELLS, CONSTRAINTS, createStockComparison, KEYS, TOTALS } from '../../support/stock.ts'
import { createConfig } from '../../support/workspace.ts'

const createPreview = (input, settings = {}, knownProfiles = {}) =>
  previewPlan(planSchema.parse(input), configSchema.parse(createConfig(settings)), () => knownProfiles)
const createCellScenario = (...columns) => createScenario([CELLS], { columns })
const createTotalScenario = (column, by = []) => createScenario([], { totals: [{ column, by }] })
const createMinScenario = (column, min) => createScenario([], { constraints: [{ column, min }] })
const RENAME = { rename: { remark: 'comment' } }

describe('a preview', () => {
  test('gives the eval, the gate and the mapping of each scenario', () => {
    expect(
      createPreview(createPlan([FULL_SCENARIO, createScenario(['mutation-testing'], { priority: 'LOW' })])),
    ).toEqual({
      eval_result: expect.objectContaining({ status: 'PASS', score: 100 }),
      execution_gate: { status: 'PASS', allowed: true, reasons: [] },
      scenarios: [
        { name: 'record-differential', priority: 'HIGH', mapping_status: 'SUPPORTED' },
        {
          name: 'mutation-testing',
          priority: 'LOW',
          mapping_status: 'UNSUPPORTED',
          reason: '`mutation-testing` is not a registered capability',
        },
      ],
    })
  })

  test('maps scenarios as if the gate were open', () => {
    const { execution_gate: gate, scenarios } = createPreview(
      createPlan([FULL_SCENARIO, createScenario(['execution-gating'])], { human_release_approval: false }),
    )
    expect(gate.status).toBe('BLOCKED')
    expect(scenarios.map(({ mapping_status, reason }) => [mapping_status, reason])).toEqual([
      ['SUPPORTED', undefined],
      ['SUPPORTED', undefined],
    ])
  })

  test('assumes that the bundle and its log are writable', () => {
    const [mapped] = createPreview(
      createPlan([createScenario(['structured-evidence', 'execution-observability', 'mutation-testing'])]),
    ).scenarios
    expect(mapped.reason).toBe('`mutation-testing` is not a registered capability')
  })

  test.each([
    [createCellScenario('anything'), {}, undefined],
    [createScenario([KEYS], { columns: ['id'] }), {}, undefined],
    [createTotalScenario('anything', ['other']), {}, undefined],
    [createMinScenario('anything', '0'), {}, undefined],
    [createCellScenario('remark'), RENAME, undefined],
    [createCellScenario('a', 'b'), { rename: { a: 'b', b: 'a' } }, undefined],
    [createCellScenario('comment'), RENAME, "as a plan uses the baseline's name, `remark`"],
    [createCellScenario('remark'), { ignore: ['remark'] }, 'as the config ignores it'],
    [
      createScenario(['record-differential'], { columns: ['remark'] }),
      { ignore: ['remark'] },
      'as the config ignores it',
    ],
    [createCellScenario('remark'), { critical: ['price'] }, 'as its capabilities do not cover it'],
    [
      createMinScenario('price', '2027-01-01'),
      { columns: { price: { type: 'decimal' } } },
      'its `min` is not a decimal',
    ],
  ])('assumes that each named column exists, until a side is profiled (%#)', (input, settings, reason) => {
    expect(createPreview(createPlan([input]), settings).scenarios[0]).toMatchObject(
      reason
        ? { mapping_status: 'DEFERRED', reason: expect.stringContaining(reason) }
        : { mapping_status: 'SUPPORTED' },
    )
  })

  test.each([
    ['SUPPORTED', createCellScenario('PRICE'), 'same', {}],
    ['DEFERRED', createCellScenario('cost'), 'same', {}],
    ['DEFERRED', createCellScenario('remark'), 'renamed', {}],
    ['SUPPORTED', createCellScenario('remark'), 'renamed', RENAME],
    ['SUPPORTED', { ...createTotalScenario('price', ['state']), columns: ['price', 'state'] }, 'same', {}],
    ['DEFERRED', createTotalScenario('price', ['remark']), 'renamed', {}],
    ['DEFERRED', createTotalScenario('price', ['comment']), 'renamed', {}],
    ['SUPPORTED', { ...createMinScenario('price', '0'), columns: ['price'] }, 'same', {}],
    ['SUPPORTED', createScenario([], { constraints: [{ column: 'comment', not_null: true }] }), 'renamed', {}],
    ['DEFERRED', createMinScenario('remark', '0'), 'renamed', {}],
    ['DEFERRED', createMinScenario('price', 'cheap'), 'same', {}],
    ['SUPPORTED', createScenario([TOTALS], { columns: ['price'] }), 'same', { totals: [{ column: 'price' }] }],
    [
      'SUPPORTED',
      createScenario([CONSTRAINTS], { columns: ['price'] }),
      'same',
      { constraints: [{ column: 'price', min: '0' }] },
    ],
  ])(
    'maps a scenario as %s once both sides are profiled, as the run then does (%#)',
    async (status, input, variant, settings) => {
      const { profile, plan_traceability: run } = await createEvidence(
        { t: createStockComparison(variant, settings) },
        createPlan([FULL_SCENARIO, input]),
      )
      const { mapping_status, reason } = createPreview(
        createPlan([FULL_SCENARIO, input]),
        settings,
        profile.comparisons.t,
      ).scenarios[1]
      expect(mapping_status).toBe(status)
      expect(run.scenarios[1]).toMatchObject({ mapping_status, reason })
    },
  )

  test("validates a bound against the type in a side's profile", () => {
    const candidate = { columns: [{ name: 'sold', type: 'date', nulls: 0 }] }
    expect(
      createPreview(createPlan([createMinScenario('sold', '0.5')]), {}, { candidate }).scenarios[0].reason,
    ).toContain('its `min` is not a date')
  })

  test('maps a constraint of the config as supported where its column is missing, since the run fails on that', () => {
    const settings = { constraints: [{ column: 'price', min: '0' }] }
    const input = createPlan([createScenario([CONSTRAINTS], { columns: ['price'] })])
    expect(createPreview(input, settings, { candidate: { columns: [] } }).scenarios[0].mapping_status).toBe('SUPPORTED')
  })

  test("assumes that the config's checks run on columns that no scenario names", () => {
    const settings = { totals: [{ column: 'price', by: 'state' }], constraints: [{ column: 'weight', min: '0' }] }
    const [mapped] = createPreview(
      createPlan([createScenario([TOTALS, CONSTRAINTS], { columns: ['price'] }), createScenario([TOTALS])]),
      settings,
    ).scenarios
    expect(mapped.mapping_status).toBe('SUPPORTED')
  })
})
