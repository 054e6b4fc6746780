// Usage: npm run calibrate [-- SEED]. Compares the eval's scores with the injected defects that the same plans detect.
import { resolve } from 'node:path'
import { evaluatePlan } from '../../src/plan/evaluate.ts'
import { configSchema } from '../../src/schema/config/config.ts'
import { planSchema } from '../../src/schema/config/plan.ts'
import { CASES, createDefects } from './cases.js'
import { createSeededPlan } from './plans.js'
import { createConfig, FULL_CHECK, findFailingChecks, runScenarios } from './trial.js'

const PLANS = 1000
const THRESHOLDS = [50, 60, 70, 80, 90, 100]
const CLI = resolve(import.meta.dirname, '../../dist/cli.js')
const seed = Number(process.argv[2] ?? 1)

/** Returns each plan of a case with its eval, and the fraction of the defects that it detects. */
async function evaluateCase([name, tables], index) {
  const setting = { tables, seed: 100 * seed + index }
  const config = configSchema.parse(createConfig(tables))
  const plans = Array.from({ length: PLANS }, (_, each) => createSeededPlan(tables, PLANS * setting.seed + each))
  const checks = [...new Set(plans.flatMap((each) => each.checks))]
  if ((await findFailingChecks(CLI, setting, {}, checks)).size > 0)
    throw new Error(`${name}: a check fails on clean data`)

  const defects = []
  for (const [table, shape] of Object.entries(tables)) {
    for (const [, data] of createDefects(shape, setting.seed)) {
      const failing = await findFailingChecks(CLI, setting, { [table]: data }, checks)
      // What the config tolerates is normal for its data, and so not a defect.
      if (failing.has(FULL_CHECK)) defects.push({ candidates: { [table]: data }, failing })
    }
  }
  const results = plans.map(({ plan, checks }) => ({
    name,
    plan,
    checks,
    result: evaluatePlan(planSchema.parse(plan), config),
    detectionRate: defects.filter(({ failing }) => checks.some((check) => failing.has(check))).length / defects.length,
  }))

  const weakest = results.filter(isPassing).reduce((a, b) => (b.detectionRate < a.detectionRate ? b : a))
  for (const { candidates, failing } of defects) {
    const isolatedFailures = await runScenarios(CLI, setting, candidates, weakest.plan)
    if (isolatedFailures.some((failed, scenarioIndex) => failed !== failing.has(weakest.checks[scenarioIndex])))
      throw new Error(`${name}: a plan gives other results by itself than in the shared run`)
  }
  return { results, defectCount: defects.length }
}

const isPassing = ({ result }) => result.status === 'PASS'
const coversCriticalColumns = ({ result }) => result.reasons.every(({ code }) => code !== 'critical-column-unplanned')
const hasHalfDetected = ({ result: { faults } }) => 2 * faults.caught >= faults.total
const sortDetectionRates = (results) => results.map(({ detectionRate }) => detectionRate).sort((a, b) => a - b)
const formatPercent = (rate) => `${Math.floor(100 * rate + 1e-9)}%`

const cases = await Promise.all(Object.entries(CASES).map(evaluateCase))
const results = cases.flatMap((each) => each.results)
const defectCount = cases.reduce((sum, each) => sum + each.defectCount, 0)
console.log(`${results.length} plans for ${cases.length} configs, against ${defectCount} defects. Seed ${seed}.\n`)
console.log('| Threshold | Plans that pass | Minimum detected | Median detected | Minimum without the rule of half |')
console.log('| --: | --: | --: | --: | --: |')
for (const threshold of THRESHOLDS) {
  const scoring = results.filter((each) => each.result.score >= threshold && coversCriticalColumns(each))
  const rates = sortDetectionRates(scoring.filter(hasHalfDetected))
  const figures = [rates[0], rates[rates.length >> 1], sortDetectionRates(scoring)[0]].map(formatPercent)
  console.log(`| ${[threshold, rates.length, ...figures].join(' | ')} |`)
}

const weak = results.filter((each) => isPassing(each) && each.detectionRate < 0.5)
for (const name of new Set(weak.map((each) => each.name))) {
  const rates = sortDetectionRates(weak.filter((each) => each.name === name))
  console.error(
    `${name}: ${rates.length} plans pass that detect under half of the defects, down to ${formatPercent(rates[0])}`,
  )
  process.exitCode = 1
}
