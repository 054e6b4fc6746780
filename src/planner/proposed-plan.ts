import { parse } from 'lossless-json'
import { isDeepStrictEqual } from 'node:util'
import type { Response } from 'openai/resources/responses/responses'
import { formatKeyPath } from '../config/document.ts'
import type { LoadedConfig } from '../config/load-config.ts'
import { getPlanPath, loadSavedPlan } from '../config/load-plan.ts'
import { formatIssue, listProblems } from '../config/problems.ts'
import { planInputSchema } from '../mcp/tools.ts'
import { toJson } from '../report/serialization.ts'
import type { Plan, Scenario } from '../schema/config/plan.ts'
import { formatMebibytes, MAX_DOCUMENT_BYTES, MAX_SCENARIOS } from '../schema/limits.ts'
import { formatInteger, joinClauses } from '../text/format.ts'
import { createPlannerError } from './errors.ts'
import { omitEmptyProperty } from './strict-schema.ts'

/** Parses the plan in a response without tool calls. A plan that could not be saved and loaded again is an error. */
export function parseProposedPlan({ output }: Response): { plan: Plan } | { error: string } {
  // Earlier messages may be a preamble.
  const lastMessage = output.findLast((item) => item.type === 'message')
  const text = lastMessage?.content.map((part) => (part.type === 'output_text' ? part.text : '')).join('') ?? ''
  let value: unknown
  try {
    value = parse(text, omitEmptyProperty, (number) => number)
  } catch {
    return { error: text.trim() === '' ? 'the output is empty' : 'the output is not valid JSON' }
  }
  const { data: plan, error } = planInputSchema.safeParse(value, { error: formatIssue })
  if (error) {
    const problems = listProblems(error.issues).map(({ path, message }) => `${formatKeyPath(path, 'plan')} ${message}`)
    return { error: `the output is not a valid plan (${joinClauses(problems)})` }
  }
  if (Buffer.byteLength(toJson(plan)) < MAX_DOCUMENT_BYTES / 2) return { plan }
  return {
    error: `the output is too long for a plan file, which has a limit of ${formatMebibytes(MAX_DOCUMENT_BYTES)}`,
  }
}

/**
 * Returns the saved plan's scenarios that have totals or constraints. Nothing else runs those checks, so a proposed plan
 * without them could give GO to data that the saved plan blocks. They contain values, so they are not sent to the model.
 */
export function loadScenariosWithChecks({ config, directory }: LoadedConfig): Scenario[] {
  const path = getPlanPath(config, directory)
  const scenarios = path === undefined ? [] : (loadSavedPlan(path)?.scenarios ?? [])
  return scenarios.filter(({ totals, constraints }) => totals.length + constraints.length > 0)
}

/** Appends the `saved` scenarios that are not in `proposed`. Throws if the result exceeds `MAX_SCENARIOS`. */
export function appendSavedScenarios(proposed: Scenario[], saved: Scenario[]): Scenario[] {
  const isProposed = (scenario: Scenario): boolean => proposed.some((other) => isDeepStrictEqual(other, scenario))
  const scenarios = [...proposed, ...saved.filter((scenario) => !isProposed(scenario))]
  if (scenarios.length <= MAX_SCENARIOS) return scenarios
  const [count, limit] = [scenarios.length, MAX_SCENARIOS].map((value) => formatInteger(value))
  throw createPlannerError(
    `with the saved plan's totals and constraints it has ${count} scenarios, and the limit is ${limit}. Merge some scenarios of the saved plan`,
  )
}
