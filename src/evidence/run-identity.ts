import { randomUUID } from 'node:crypto'
import type { Checkout } from '../git/repository.ts'
import { toPosixPath } from '../platform/paths.ts'
import type { Run } from '../schema/evidence/evidence.ts'
import type { RunRequest } from '../schema/run/request.ts'
import { VERSION } from '../schema/version.ts'

export type RunIdentity = Omit<Run, 'planner'>

export function identifyRun(
  { config, plan, id, approval, commits, allowOtherCheckout }: RunRequest,
  checkout: Checkout | undefined,
): RunIdentity {
  return {
    id: randomUUID(),
    time: new Date().toISOString(),
    version: VERSION,
    commits: {
      head: commits?.head ?? checkout?.commit ?? null,
      base: commits?.base ?? null,
      checkout: checkout?.commit ?? null,
      parents: checkout?.parents ?? [],
    },
    options: {
      config: toPosixPath(config),
      plan: plan && toPosixPath(plan),
      vars: {},
      id,
      require_approval: approval?.require ?? 'never',
      ...(allowOtherCheckout && { allow_other_checkout: true }),
    },
  }
}
