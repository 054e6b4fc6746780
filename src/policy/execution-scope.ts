import { listCapabilities } from '../schema/config/plan.ts'
import type { ExecutionScope } from '../schema/evidence/gates.ts'
import type { Decision } from '../schema/evidence/signal.ts'
import { CAPABILITIES, hasDatabaseSide, isApplicable, type Capability } from './capabilities.ts'
import { traceCapabilities, type TraceScope, type PolicyInput } from './capability-trace.ts'

/** Returns the status of every capability, planned or not, or null if no source is a database. */
export function computeExecutionScope(input: PolicyInput, decision: Decision): ExecutionScope | null {
  if (!Object.values(input.config.comparisons).some(hasDatabaseSide)) return null
  return {
    planned_scenarios: input.plan.scenarios.length,
    capabilities: Object.fromEntries(
      CAPABILITIES.map((capability) => [capability.id, computeCapabilityStatus(capability, input)]),
    ),
    decision,
  }
}

function computeCapabilityStatus(capability: Capability, input: PolicyInput): ExecutionScope['capabilities'][string] {
  // A total or constraint that only a scenario declares runs for that scenario alone.
  const scenarioScopes = input.plan.scenarios.flatMap((scenario, index): TraceScope | [] => {
    const impliedIds = listCapabilities({ ...scenario, required_capabilities: [] })
    return impliedIds.includes(capability.id) ? { ...scenario, index, columns: [] } : []
  })
  const scopes: TraceScope[] = [{ columns: [] }, ...scenarioScopes]
  const traces = scopes.map((scope) => traceCapabilities([capability.id], scope, input))
  if (traces.some(({ failures }) => failures.length > 0)) return 'FAIL'
  const [, ...scenarioTraces] = traces
  const isSkipped = scenarioTraces.some(({ uncheckable }) => uncheckable.length > 0)
  if (isSkipped || traces.some(({ notRun }) => notRun.length > 0)) return 'NOT_EXECUTED'
  const comparisons = Object.values(input.config.comparisons)
  const isApplicableInScope = (scope: TraceScope): boolean =>
    comparisons.some((comparison) => isApplicable(capability, comparison, scope))
  return capability.scope === 'run' || scopes.some(isApplicableInScope) ? 'PASS' : 'NOT_APPLICABLE'
}
