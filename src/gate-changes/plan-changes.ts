import { listCapabilities, type Plan, type Scenario } from '../schema/config/plan.ts'
import { LEVELS } from '../schema/config/settings.ts'
import { formatList, formatNameList, quoteName } from '../text/format.ts'
import { createNameMatcher } from '../text/names.ts'
import { findWeakenedConstraints, findWeakenedTotals } from './check-changes.ts'
import { listDifferingKeys } from './strictness.ts'

/** Describes each change from `before` to `after` that is not provably a tightening, as in "drops …". */
export function findPlanChanges(before: Plan, after: Plan): string[] {
  const scenarioChanges = before.scenarios.flatMap((scenario) => {
    const subject = `the plan's ${scenario.priority} scenario ${quoteName(scenario.name)}`
    const weakenedSettings = after.scenarios
      .filter(({ name }) => name === scenario.name)
      .map((match) => listWeakenedSettings(scenario, match))
    if (weakenedSettings.some(({ length }) => length === 0)) return []
    return weakenedSettings[0] ? `changes the ${formatList(weakenedSettings[0])} of ${subject}` : `drops ${subject}`
  })
  const changedKeys = listDifferingKeys(before, after).filter((key) => {
    const [valueBefore, valueAfter] = [before[key], after[key]]
    if (key === 'scenarios' || key === '$schema') return false
    return !(
      Array.isArray(valueBefore) &&
      Array.isArray(valueAfter) &&
      isSubset(valueBefore as string[], valueAfter as string[])
    )
  })
  return [...scenarioChanges, ...(changedKeys.length > 0 ? [`changes the plan's ${formatNameList(changedKeys)}`] : [])]
}

function isSubset(subset: string[], superset: string[]): boolean {
  return subset.every((text) => superset.includes(text))
}

/** Returns the quoted names of the settings in which `after` may check less than `before`, or is reworded. */
function listWeakenedSettings(before: Scenario, after: Scenario): string[] {
  const preservedSettings: Record<Exclude<keyof Scenario, 'name'>, boolean> = {
    priority: LEVELS.indexOf(after.priority) >= LEVELS.indexOf(before.priority),
    required_capabilities: isSubset(listCapabilities(before), listCapabilities(after)),
    comparison: after.comparison === undefined || after.comparison === before.comparison,
    // An empty list means all checked columns, which may be more or fewer than an explicit list names.
    columns:
      before.columns.length === 0 ? after.columns.length === 0 : before.columns.every(createNameMatcher(after.columns)),
    totals: findWeakenedTotals(before.totals, after.totals).length === 0,
    constraints: findWeakenedConstraints(before.constraints, after.constraints).length === 0,
    assertion: before.assertion === after.assertion,
    expected: before.expected === after.expected,
    evidence: isSubset(before.evidence, after.evidence),
  }
  return Object.entries(preservedSettings).flatMap(([setting, isPreserved]) => (isPreserved ? [] : quoteName(setting)))
}
