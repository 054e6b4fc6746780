import * as z from 'zod'
import { levelSchema } from '../config/settings.ts'
import { decisionSchema, reasonSchema } from './signal.ts'

const dimensionSchema = z.object({ score: z.number(), max_score: z.number(), reasons: z.array(z.string()) })
export type Dimension = z.infer<typeof dimensionSchema>

export const evalResultSchema = z.object({
  status: z.enum(['PASS', 'FAIL']),
  score: z.number(),
  max_score: z.number(),
  threshold: z.number(),
  dimensions: z.object({
    coverage: dimensionSchema,
    specificity: dimensionSchema,
    priority: dimensionSchema,
    evidence: dimensionSchema,
  }),
  faults: z.object({ caught: z.int(), total: z.int() }).describe('The basic defects that the plan would detect.'),
  reasons: z.array(reasonSchema).describe('Why the eval failed.'),
})
export type EvalResult = z.infer<typeof evalResultSchema>

export const executionGateSchema = z.object({
  status: z.enum(['PASS', 'BLOCKED']),
  allowed: z.boolean(),
  reasons: z.array(reasonSchema),
})
export type ExecutionGate = z.infer<typeof executionGateSchema>

const executionStatusSchema = z.enum(['PASS', 'FAIL', 'NOT_EXECUTED'])

const tracedCheckSchema = z.object({
  capability: z.string(),
  status: executionStatusSchema,
  evidence_ref: z.string().optional().describe('The first failure of the check, or else its first supporting result.'),
})
export type TracedCheck = z.infer<typeof tracedCheckSchema>

export const tracedScenarioSchema = z.object({
  name: z.string(),
  priority: levelSchema,
  comparison: z.string().optional(),
  columns: z.array(z.string()),
  required_capabilities: z.array(z.string()),
  mapping_status: z.enum(['SUPPORTED', 'DEFERRED', 'UNSUPPORTED']),
  execution_status: executionStatusSchema,
  reason: z.string().optional(),
  checks: z.array(tracedCheckSchema).default([]).describe('The result of each capability of the scenario.'),
  evidence_refs: z.array(z.string()),
})
export type TracedScenario = z.infer<typeof tracedScenarioSchema>

const coverageGateSchema = z.object({ status: z.enum(['PASS', 'WARN', 'BLOCKED']), reasons: z.array(reasonSchema) })
export type CoverageGate = z.infer<typeof coverageGateSchema>

export const traceabilitySchema = z.object({
  coverage_gate: coverageGateSchema,
  summary: z.object({
    planned_scenarios: z.int(),
    supported: z.int(),
    deferred: z.int(),
    unsupported: z.int(),
    passed: z.int(),
    failed: z.int(),
    not_executed: z.int(),
  }),
  scenarios: z.array(tracedScenarioSchema),
})
export type Traceability = z.infer<typeof traceabilitySchema>

export const executionScopeSchema = z.object({
  planned_scenarios: z.int(),
  capabilities: z.record(z.string(), z.enum([...executionStatusSchema.options, 'NOT_APPLICABLE'])),
  decision: decisionSchema,
})
export type ExecutionScope = z.infer<typeof executionScopeSchema>
