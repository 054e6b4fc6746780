import * as z from 'zod'
import { formatInteger } from '../../text/format.ts'
import { MAX_SCENARIOS } from '../limits.ts'
import { constraintSchema, totalSchema } from './extra-checks.ts'
import { createSettingsSchema, levelSchema, nameSchema } from './settings.ts'

const textsSchema = z.array(z.string())

export const scenarioSchema = createSettingsSchema({
  name: nameSchema.describe('The name of the scenario in reports.'),
  priority: levelSchema.default('HIGH').describe('At `HIGH` or `CRITICAL`, the scenario must pass.'),
  assertion: z.string().describe('The condition that must be true.'),
  expected: z.string().describe('The expected result of the check.'),
  required_capabilities: textsSchema.default([]).describe('IDs of the capabilities that check it.'),
  comparison: nameSchema.optional().describe('The comparison that it covers. Default: all.'),
  columns: z.array(nameSchema).default([]).describe('The columns that it covers. Empty: all checked columns.'),
  evidence: textsSchema.default([]).describe('Where a reviewer finds the evidence.'),
  totals: z.array(totalSchema).prefault([]).describe('Extra totals. They imply `control-total-reconciliation`.'),
  constraints: z.array(constraintSchema).default([]).describe('Extra constraints. They imply `column-constraint`.'),
})
export type Scenario = z.infer<typeof scenarioSchema>

export const planSchema = createSettingsSchema({
  $schema: z.string().optional().describe('The JSON Schema, for editors.'),
  objective: z.string().default('').describe('The objective of the plan.'),
  rationale: z.string().default('').describe('Why these scenarios were chosen.'),
  generated_by: z.string().default('').describe('The person or tool that wrote the plan.'),
  risk_coverage: textsSchema.default([]).describe('The risks that it addresses. Not scored.'),
  evidence: textsSchema.default([]).describe('Where a reviewer finds the evidence for all scenarios.'),
  requested_tools: textsSchema.default([]).describe('The tools that its author used.'),
  differential_testing: z.boolean().describe('Must be `true`, or the execution gate blocks.'),
  human_release_approval: z.boolean().describe('Must be `true`, or the execution gate blocks.'),
  scenarios: z
    .array(scenarioSchema)
    .max(
      MAX_SCENARIOS,
      `is past the limit of ${formatInteger(MAX_SCENARIOS)} scenarios. Merge some, or split the config`,
    )
    .describe('The scenarios.'),
})
export type Plan = z.infer<typeof planSchema>

/** Returns the distinct capabilities that `scenario` names or implies. */
export function listCapabilities(scenario: Scenario): string[] {
  const ids = new Set(scenario.required_capabilities)
  if (scenario.totals.length > 0) ids.add('control-total-reconciliation')
  if (scenario.constraints.length > 0) ids.add('column-constraint')
  return [...ids]
}

export function coversComparison({ comparison }: Pick<Scenario, 'comparison'>, name: string): boolean {
  return comparison === undefined || comparison === name
}
