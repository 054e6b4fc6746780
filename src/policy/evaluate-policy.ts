import type { Plan } from '../schema/config/plan.ts'
import type { Evidence } from '../schema/evidence/evidence.ts'
import type { EvalResult, ExecutionGate } from '../schema/evidence/gates.ts'
import type { Reason } from '../schema/evidence/signal.ts'
import type { FailOn } from '../schema/run-options.ts'
import type { PolicyInput } from './capability-trace.ts'
import { computeExecutionScope } from './execution-scope.ts'
import { computeSignal, createErrorSignal, type SignalContext } from './signal.ts'
import { tracePlan } from './traceability.ts'

export type PolicyResult = Pick<Evidence, 'errors' | 'plan_traceability' | 'execution_scope' | 'release_signal'>

/**
 * Computes the traceability and the signal from the results. `input` is undefined if the run failed before it had a
 * plan.
 */
export function evaluatePolicy(input: PolicyInput | undefined, context: SignalContext): PolicyResult {
  if (!input) {
    const { errors } = context
    return { errors, plan_traceability: null, execution_scope: null, release_signal: createErrorSignal(context) }
  }
  const results = Object.values(input.differential.comparisons)
  const errors = [...context.errors, ...results.flatMap((result) => (result.status === 'ERROR' ? [result.error] : []))]
  const { traceability, violations } = tracePlan(input)
  const signal = computeSignal(input, violations, { ...context, errors })
  return {
    errors,
    plan_traceability: traceability,
    execution_scope: computeExecutionScope(input, signal.decision),
    release_signal: signal,
  }
}

/** Returns 2 if the run had an error, 1 if the decision fails under `failOn`, and otherwise 0. */
export function getExitStatus({ errors, release_signal: { decision } }: PolicyResult, failOn: FailOn): 0 | 1 | 2 {
  if (errors.length > 0) return 2
  return decision === 'GO' || (decision === 'CONDITIONAL_GO' && failOn === 'no-go') ? 0 : 1
}

/** Decides whether the run may open any source. */
export function evaluateExecutionGate(plan: Plan, evalResult: EvalResult): ExecutionGate {
  const reasons: Reason[] = []
  if (plan.scenarios.length === 0) reasons.push({ code: 'no-scenarios', message: 'the plan has no scenario' })
  if (!plan.differential_testing) {
    reasons.push({ code: 'no-differential-testing', message: 'the plan turns `differential_testing` off' })
  }
  if (!plan.human_release_approval) {
    reasons.push({ code: 'no-human-approval', message: 'the plan turns `human_release_approval` off' })
  }
  reasons.push(...evalResult.reasons)
  const allowed = evalResult.status === 'PASS' && reasons.length === 0
  return { status: allowed ? 'PASS' : 'BLOCKED', allowed, reasons }
}
