import { listCapabilities, type Scenario } from '../schema/config/plan.ts'
import { isHigh } from '../schema/config/settings.ts'
import type { CoverageGate, Traceability, TracedScenario } from '../schema/evidence/gates.ts'
import type { Reason } from '../schema/evidence/signal.ts'
import { joinClauses, quoteName } from '../text/format.ts'
import { traceCapabilities, type PolicyInput, type Trace } from './capability-trace.ts'

/** A reason that lowers the decision: to NO_GO if `isBlocking`, and otherwise to CONDITIONAL_GO. */
export interface Violation {
  isBlocking: boolean
  /** Whether it only repeats a finding, an error or the blocked execution gate. */
  isRedundant: boolean
  reason: Reason
}

/** Maps each scenario to the checks that ran. Returns a violation for each scenario that did not pass. */
export function tracePlan(input: PolicyInput): { traceability: Traceability; violations: Violation[] } {
  const violations: Violation[] = []
  const scenarios = input.plan.scenarios.map((scenario, index) => {
    const trace = traceCapabilities(listCapabilities(scenario), { ...scenario, index }, input)
    const traced = createTracedScenario(scenario, index, trace)
    if (traced.execution_status !== 'PASS') violations.push(createScenarioViolation(traced, trace))
    return traced
  })
  const countScenarios = (status: string): number =>
    scenarios.filter(({ mapping_status, execution_status }) => mapping_status === status || execution_status === status)
      .length
  const summary = {
    planned_scenarios: scenarios.length,
    supported: countScenarios('SUPPORTED'),
    deferred: countScenarios('DEFERRED'),
    unsupported: countScenarios('UNSUPPORTED'),
    passed: countScenarios('PASS'),
    failed: countScenarios('FAIL'),
    not_executed: countScenarios('NOT_EXECUTED'),
  }
  return { traceability: { coverage_gate: evaluateCoverageGate(violations), summary, scenarios }, violations }
}

function createTracedScenario(scenario: Scenario, index: number, trace: Trace): TracedScenario {
  const { unregistered, uncheckable, notRun, failures, refs } = trace
  const causes = [...new Set([...unregistered, ...uncheckable, ...failures, ...notRun])]
  const isDeferred = uncheckable.length + notRun.length > 0
  const mapping = unregistered.length > 0 ? 'UNSUPPORTED' : isDeferred ? 'DEFERRED' : 'SUPPORTED'
  return {
    name: scenario.name,
    priority: scenario.priority,
    comparison: scenario.comparison,
    columns: scenario.columns,
    required_capabilities: listCapabilities(scenario),
    mapping_status: mapping,
    execution_status: failures.length > 0 ? 'FAIL' : mapping === 'SUPPORTED' ? 'PASS' : 'NOT_EXECUTED',
    reason: causes.length > 0 ? joinClauses(causes) : undefined,
    checks: listCapabilities(scenario).map(
      (capability) => trace.checks.get(capability) ?? { capability, status: 'NOT_EXECUTED' },
    ),
    evidence_refs: [...new Set([`validation-plan.json#/scenarios/${index}`, ...refs])],
  }
}

function createScenarioViolation(
  { name, priority, comparison, execution_status, reason }: TracedScenario,
  trace: Trace,
): Violation {
  const [code, outcome] =
    execution_status === 'FAIL' ? ['scenario-failed', 'failed'] : ['scenario-not-executed', 'was not executed']
  return {
    isBlocking: isHigh(priority),
    isRedundant: trace.unregistered.length + trace.uncheckable.length === 0 && !trace.hasScenarioFinding,
    reason: { code, message: `${priority} scenario ${quoteName(name)} ${outcome}: ${reason}`, comparison },
  }
}

function evaluateCoverageGate(violations: Violation[]): CoverageGate {
  const status = violations.some(({ isBlocking }) => isBlocking) ? 'BLOCKED' : violations.length > 0 ? 'WARN' : 'PASS'
  return { status, reasons: violations.map(({ reason }) => reason) }
}
