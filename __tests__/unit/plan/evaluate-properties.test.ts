import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { createCleanData, createDefects } from '../../../bench/calibration/cases.js'
import { createSeededPlan } from '../../../bench/calibration/plans.js'
import { derivePlan } from '../../../src/plan/derive.ts'
import { evaluatePlan, isPlaceholder } from '../../../src/plan/evaluate.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { planSchema } from '../../../src/schema/config/plan.ts'
import { createEvidence, SEEDED } from '../../support/in-memory.ts'
import { createPlan, createScenario } from '../../support/plans.ts'

const table = fc
  .record({ key: fc.subarray(['id', 'line', 'part'], { minLength: 1 }), values: fc.subarray(['a', 'b', 'c']) })
  // With its only column dropped, a file is empty, which is an error rather than a finding.
  .filter(({ key, values }) => key.length + values.length > 1)
  .chain(({ key, values }) =>
    fc
      .record(
        { critical: fc.subarray([...key, ...values]), tolerate: fc.subarray(['missing-rows', 'unexpected-rows']) },
        { requiredKeys: [] },
      )
      .map((settings) => ({ key, values, settings })),
  )
const tables = fc.array(table, { minLength: 1, maxLength: 3 }).map((item) => ({ ...item }))
const testCases = fc
  .tuple(tables, fc.nat())
  .map(([input, seed]) => ({ tables: input, seed, ...createSeededPlan(input, seed) }))

const mapValues = (input, transform) =>
  Object.fromEntries(Object.entries(input).map(([name, item]) => [name, transform(item, name)]))
const createTableConfig = (input) =>
  configSchema.parse({
    comparisons: mapValues(input, ({ key, settings }) => ({ baseline: 'a', candidate: 'b', key, ...settings })),
  })
const evaluateForTables = (input, config) => evaluatePlan(planSchema.parse(input), createTableConfig(config))
const summarizeEval = (...args) => {
  const { score, status, faults } = evaluateForTables(...args)
  return { score, status, faults }
}
const rewriteScenarios = (input, transform) => ({
  ...input,
  scenarios: input.scenarios.map((item) => (isPlaceholder(item) ? item : { ...item, ...transform(item) })),
})

test('a plan that passes detects at least half of the defects, and at least as many as the eval counted', async () => {
  const passing = testCases.filter((item) => evaluateForTables(item.plan, item.tables).status === 'PASS')
  await fc.assert(
    fc.asyncProperty(passing, async ({ tables: input, plan, seed }) => {
      let [caught, total] = [0, 0]
      for (const [defectiveTable, shape] of Object.entries(input)) {
        for (const [, data] of createDefects(shape, seed)) {
          const comparisons = mapValues(input, (item, name) => {
            const baseline = createCleanData(item, seed).join('\n')
            return {
              key: item.key,
              ...item.settings,
              baseline,
              candidate: name === defectiveTable ? data.join('\n') : baseline,
            }
          })
          const { differential, plan_traceability: trace } = await createEvidence(comparisons, plan)
          if (differential.comparisons[defectiveTable].status === 'PASS') continue
          total++
          caught += Number(trace.summary.failed > 0)
        }
      }
      expect(2 * caught).toBeGreaterThanOrEqual(total)
      expect(caught).toBeGreaterThanOrEqual(evaluateForTables(plan, input).faults.caught)
    }),
    { ...SEEDED, numRuns: SEEDED.numRuns / 5 },
  )
})

test('the derived plan detects every basic defect', () => {
  return fc.assert(
    fc.property(tables, (input) => {
      const { status, faults } = evaluateForTables(derivePlan(createTableConfig(input)), input)
      expect([status, faults.caught]).toEqual(['PASS', faults.total])
    }),
    SEEDED,
  )
})

test('a plan has the same score when reworded or translated', () => {
  const wording = fc.constantFrom(
    ['Nothing that was billed goes astray.', 'Both ledgers agree.'],
    ['Jede Zeile behält ihren Wert.', 'Keine Abweichung.'],
    ['Chaque ligne garde sa valeur.', 'Aucun écart.'],
    ['Каждая строка сохраняет значение.', 'Различий нет.'],
    ['يحتفظ كل صف بقيمته.', 'لا فرق.'],
    ['हर पंक्ति अपना मान रखती है।', 'कोई अंतर नहीं।'],
    ['每一行的值都保持不变。', '没有差异。'],
    ['各行の値は変わらない。', '差異なし。'],
    ['모든 행은 값을 유지한다.', '차이가 없다.'],
    ['ทุกแถวยังคงค่าเดิม', 'ไม่มีความต่าง'],
  )
  return fc.assert(
    fc.property(testCases, fc.array(wording, { minLength: 1 }), ({ tables: input, plan }, words) => {
      let count = 0
      const translated = rewriteScenarios(plan, () => {
        const [assertion, expected] = words[count++ % words.length]
        return { name: expected, assertion, expected }
      })
      expect(summarizeEval(translated, input)).toEqual(summarizeEval(plan, input))
    }),
    SEEDED,
  )
})

test('keywords raise no score', () => {
  const KEYWORDS = 'schema key duplicate critical differential reconciliation regression evidence record-differential'
  return fc.assert(
    fc.property(testCases, ({ tables: input, plan }) => {
      const { scenarios } = rewriteScenarios(plan, ({ assertion }) => ({ assertion: `${assertion} ${KEYWORDS}` }))
      const stuffed = {
        ...plan,
        scenarios: scenarios.map((item) => ({ ...item, name: KEYWORDS })),
        ...{ objective: KEYWORDS, rationale: KEYWORDS, generated_by: KEYWORDS },
        ...{ risk_coverage: KEYWORDS.split(' '), requested_tools: KEYWORDS.split(' ') },
      }
      expect(summarizeEval(stuffed, input)).toEqual(summarizeEval(plan, input))
    }),
    SEEDED,
  )
})

test('repeated scenarios raise no score', () => {
  return fc.assert(
    fc.property(testCases, fc.array(fc.nat(), { maxLength: 30 }), ({ tables: input, plan }, picks) => {
      const { scenarios } = rewriteScenarios(plan, ({ required_capabilities: ids, columns = [] }) => ({
        assertion: 'The same check, said another way.',
        required_capabilities: [...ids, ...ids].reverse(),
        columns: columns.map((name) => name.toUpperCase()),
      }))
      const copies = picks.flatMap((pick) => scenarios[pick % scenarios.length] ?? [])
      expect(summarizeEval({ ...plan, scenarios: [...plan.scenarios, ...copies] }, input)).toEqual(
        summarizeEval(plan, input),
      )
    }),
    SEEDED,
  )
})

test.each([
  [
    'a critical key',
    { critical: ['id', 'line', 'part', 'a'] },
    { score: 90.71, status: 'FAIL', faults: { caught: 3, total: 8 } },
  ],
  [
    'a key that is not critical',
    { critical: ['a'] },
    { score: 83.75, status: 'PASS', faults: { caught: 3, total: 5 } },
  ],
  ['every column critical', {}, { score: 83.75, status: 'PASS', faults: { caught: 2, total: 4 } }],
  [
    'a critical key whose missing and unexpected rows are tolerated',
    { critical: ['id', 'line', 'part', 'a'], tolerate: ['missing-rows', 'unexpected-rows'] },
    { score: 90.71, status: 'PASS', faults: { caught: 3, total: 3 } },
  ],
])('a plan that checks all but the keys, with %s', (_, settings, expected) => {
  const ids = ['projected-schema-differential', 'duplicate-key-detection', 'critical-field-differential']
  expect(summarizeEval(createPlan([createScenario(ids)]), { t: { key: ['id', 'line', 'part'], settings } })).toEqual(
    expected,
  )
})
