import { describe, expect, test } from '@jest/globals'
import { findPlanChanges } from '../../../src/gate-changes/plan-changes.ts'
import { planSchema } from '../../../src/schema/config/plan.ts'
import { createPlan, FULL_SCENARIO } from '../../support/plans.ts'

const findChanges = (before, after) => findPlanChanges(planSchema.parse(before), planSchema.parse(after))

test.each([
  [{ $schema: 'plan.schema.json' }, []],
  [{ objective: 'Keep the stock. Or not.' }, ["changes the plan's `objective`"]],
  [{ human_release_approval: false }, ["changes the plan's `human_release_approval`"]],
])('a plan that is edited to %j has the gate changes %j', (edit, expected) => {
  const before = createPlan([{ ...FULL_SCENARIO, comparison: 't' }], { objective: 'Keep the stock.' })
  expect(findChanges(before, { ...before, ...edit })).toStrictEqual(expected)
})

describe('a plan', () => {
  const createTotal = (settings) => ({ totals: [{ column: 'v', ...settings }] })
  const createConstraint = (settings) => ({ constraints: [{ column: 'v', ...settings }] })
  const createPlanWith = (settings) => createPlan([{ ...FULL_SCENARIO, ...settings }])
  test.each([
    [
      createPlan([FULL_SCENARIO, { ...FULL_SCENARIO, name: 'More' }]),
      createPlan([FULL_SCENARIO]),
      "drops the plan's HIGH scenario `More`",
    ],
    [createPlanWith({}), createPlanWith({ priority: 'LOW' }), '`priority`'],
    [
      createPlanWith({ required_capabilities: ['a', 'b'] }),
      createPlanWith({ required_capabilities: ['b'] }),
      '`required_capabilities`',
    ],
    [createPlanWith({}), createPlanWith({ comparison: 't' }), '`comparison`'],
    [createPlanWith({ columns: ['v', 'w'] }), createPlanWith({ columns: ['v'] }), '`columns`'],
    [createPlanWith(createTotal({})), createPlanWith(createTotal({ tolerance: '1' })), '`totals`'],
    [createPlanWith(createConstraint({ min: '1' })), createPlanWith(createConstraint({ min: '0' })), '`constraints`'],
    [
      createPlan([FULL_SCENARIO], { risk_coverage: ['loss'] }),
      createPlan([FULL_SCENARIO]),
      "changes the plan's `risk_coverage`",
    ],
  ])('reports a loosening, and not its reverse (%#)', (strict, loose, expected) => {
    expect([findChanges(strict, loose), findChanges(loose, strict)]).toEqual([[expect.stringContaining(expected)], []])
  })

  test.each([
    [{ columns: ['v'] }],
    [{ assertion: 'Anything goes here.' }],
    [{ expected: 'Whatever comes.' }],
    [{ name: 'Other' }],
  ])('reports the edit %j in both directions', (edit) =>
    expect([
      findChanges(createPlanWith({}), createPlanWith(edit)).length,
      findChanges(createPlanWith(edit), createPlanWith({})).length,
    ]).toEqual([1, 1]),
  )
})
