import { evaluateExecutionGate, evaluatePolicy } from '../policy/evaluate-policy.ts'
import { applyWaivers, createWaiverContext, getUtcDay } from '../policy/waivers.ts'
import type { Evidence } from '../schema/evidence/evidence.ts'
import { evaluatePlan } from './evaluate.ts'

/**
 * Returns `evidence` with the eval, waivers, gates and signal recomputed from its config, plan, findings, gate changes
 * and time.
 */
export function rederiveEvidence(evidence: Evidence): Evidence {
  const { config, validation_plan: plan, profile, base, run, release_signal: signal } = evidence
  const context = {
    errors: evidence.errors.filter(({ comparison }) => comparison === undefined),
    base,
    excluded: signal.left_out,
    approval: signal.human_approval,
  }
  if (!config || !plan)
    return { ...evidence, eval_result: null, execution_gate: null, ...evaluatePolicy(undefined, context) }

  const evalResult = evaluatePlan(plan, config)
  const executionGate = evaluateExecutionGate(plan, evalResult)
  const results = Object.entries(config.comparisons).map(([name, comparison]) => {
    const result = evidence.differential.comparisons[name] ?? { status: 'NOT_RUN', findings: [], notes: [] }
    return [name, applyWaivers(result, comparison, createWaiverContext(name, getUtcDay(run.time), base))] as const
  })
  const differential = { comparisons: Object.fromEntries(results) }
  // A bundle is finalized only if all of its files were written.
  const input = {
    config,
    plan,
    evalResult,
    executionGate,
    differential,
    profile,
    written: { bundle: true, events: true },
  }
  return {
    ...evidence,
    eval_result: evalResult,
    execution_gate: executionGate,
    differential,
    ...evaluatePolicy(input, context),
  }
}
