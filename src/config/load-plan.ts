import { isAbsolute, join } from 'node:path'
import { derivePlan } from '../plan/derive.ts'
import { toPosixPath, tryStat } from '../platform/paths.ts'
import type { Config } from '../schema/config/config.ts'
import { planSchema, type Plan } from '../schema/config/plan.ts'
import type { InputFile } from '../schema/evidence/evidence.ts'
import { loadDocument } from './document.ts'
import type { LoadedConfig } from './load-config.ts'

export interface LoadedPlan {
  /** Without the scenarios of the excluded comparisons. */
  plan: Plan
  fullPlan: Plan
  /** Null for a plan that was derived, or that a model proposed. */
  file: InputFile | null
}

/** Returns the path of the plan file that the config in `directory` names, if any. */
export function getPlanPath({ plan }: Config, directory: string): string | undefined {
  return plan === undefined ? undefined : toPosixPath(isAbsolute(plan) ? plan : join(directory, plan))
}

/** Loads the plan at `path`, or derives one from the config if `path` is undefined. */
export function loadPlan(path: string | undefined, loaded: LoadedConfig): LoadedPlan {
  if (path === undefined) return restrictPlan(derivePlan(loaded.config), null, loaded)
  const document = loadDocument(path, 'plan')
  return restrictPlan(document.validate(planSchema), document.file, loaded)
}

/** Returns undefined if `path` is missing or empty, as it is after a shell has truncated it for a redirect. */
export function loadSavedPlan(path: string): Plan | undefined {
  return tryStat(path)?.size ? loadDocument(path, 'plan').validate(planSchema) : undefined
}

/** Removes the scenarios of the `excluded` comparisons from `fullPlan`. */
export function restrictPlan(fullPlan: Plan, file: InputFile | null, { excluded }: LoadedConfig): LoadedPlan {
  const scenarios = fullPlan.scenarios.filter(
    ({ comparison }) => comparison === undefined || !excluded.includes(comparison),
  )
  return { plan: { ...fullPlan, scenarios }, fullPlan, file }
}
