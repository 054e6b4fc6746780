import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { CAPABILITIES } from '../../../src/policy/capabilities.ts'
import { createEvidence, SEEDED } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import {
  CELLS,
  createCachedEvidence,
  createStockComparison,
  DUPLICATES,
  KEYS,
  SCHEMA,
  STOCK_VARIANTS,
} from '../../support/stock.ts'

describe('properties', () => {
  const RANK = ['NO_GO', 'CONDITIONAL_GO', 'GO']
  const level = fc.constantFrom('LOW', 'MEDIUM', 'HIGH', 'CRITICAL')
  const comparison = fc.record({
    variant: fc.oneof(fc.constantFrom('same', 'remark'), fc.constantFrom(...Object.keys(STOCK_VARIANTS))),
    risk: level,
    critical: fc.constantFrom(undefined, [], ['price'], ['price', 'remark']),
  })
  const comparisons = fc.record({ t: comparison, u: comparison }, { requiredKeys: ['t'] })
  const anyScenario = fc
    .tuple(
      fc.subarray([...CAPABILITIES.map(({ id }) => id), 'mutation-testing'], { maxLength: 3 }),
      fc.record(
        { priority: level, comparison: fc.constantFrom('t', 'u'), columns: fc.subarray(['id', 'price', 'remark']) },
        { requiredKeys: [] },
      ),
    )
    .map(([capabilities, overrides]) => createScenario(capabilities, overrides))
  const baseScenarios = fc.constantFrom(
    [],
    [{ ...FULL_SCENARIO, priority: 'LOW' }],
    [createScenario([CELLS, SCHEMA, KEYS])],
    [createScenario([CELLS, DUPLICATES, KEYS])],
  )

  /** Reference model: returns the expected index in `RANK` for the injected defect. */
  function getExpectedRank({ variant, risk, critical }) {
    if (variant === 'same') return 2
    const column = { price: 'price', remark: 'remark', nullRemark: 'remark' }[variant]
    const isMinor = column !== undefined && critical !== undefined && !critical.includes(column)
    return isMinor && ['LOW', 'MEDIUM'].includes(risk) ? 1 : 0
  }

  async function computeRanks(input, plan) {
    const settings = Object.entries(input).map(([name, { variant, ...overrides }]) => [
      name,
      createStockComparison(variant, overrides),
    ])
    const { release_signal: signal } = await (plan ? createEvidence : createCachedEvidence)(
      Object.fromEntries(settings),
      plan,
    )
    return [RANK.indexOf(signal.decision), Math.min(...Object.values(input).map(getExpectedRank))]
  }

  test('no plan improves the signal', async () => {
    const seen = new Set()
    const property = fc.asyncProperty(
      comparisons,
      baseScenarios,
      fc.array(anyScenario, { maxLength: 3 }),
      async (input, base, extra) => {
        const [actual, limit] = await computeRanks(input, createPlan([...base, ...extra]))
        seen.add(actual)
        expect(actual).toBeLessThanOrEqual(limit)
      },
    )
    await fc.assert(property, SEEDED)
    expect(seen.size).toBe(RANK.length)
  })

  test('the derived plan gives the same signal as the findings alone', () => {
    const property = fc.asyncProperty(comparisons, async (input) => {
      const [actual, limit] = await computeRanks(input, undefined)
      expect(actual).toBe(limit)
    })
    return fc.assert(property, SEEDED)
  })
})
