import { toResponseInputItems } from 'openai/lib/responses/ResponseInputItems'
import type {
  FunctionTool,
  Response,
  ResponseInputItem,
  ResponseTextConfig,
} from 'openai/resources/responses/responses'
import type { Plan } from '../schema/config/plan.ts'
import type { Planning } from '../schema/evidence/planning.ts'
import { truncateText } from '../text/format.ts'
import { redactSecretPatterns } from '../text/secrets.ts'
import { createPlannerError, describeResponseError } from './errors.ts'
import { MAX_OUTPUT_TOKENS, type ModelClient } from './model-client.ts'
import { parseProposedPlan } from './proposed-plan.ts'
import type { ToolClient, ToolResult } from './tool-client.ts'

/** The content of the first request. */
export interface Prompt {
  instructions: string
  userMessage: string
  tools: FunctionTool[]
  /** The output format. */
  text: ResponseTextConfig
}

interface ToolLoopOptions {
  modelClient: ModelClient
  toolClient: ToolClient
  prompt: Prompt
  /** Updated after each response and tool call, so that it also describes a failure. */
  planning: Planning
  deadline: AbortSignal
  onToolResult: (result: ToolResult) => void
}

export const MAX_TURNS = 12
export const MAX_TOOL_CALLS = 60
/** Planning fails at this many responses with an invalid call or plan. Earlier errors are sent back to the model. */
const MAX_INVALID_RESPONSES = 3

const MAX_MODEL_NAME_LENGTH = 100
const MAX_ERROR_LENGTH = 400

/** Runs the model's tool calls until it returns a valid plan. It receives only tool results and validation errors. */
export async function runToolLoop(options: ToolLoopOptions): Promise<Plan> {
  const { modelClient, toolClient, prompt, planning, deadline, onToolResult } = options
  const { userMessage, ...commonFields } = prompt
  const input: ResponseInputItem[] = [{ role: 'user', content: userMessage }]
  let invalidResponseCount = 0
  for (let turn = 1; ; turn++) {
    // At either limit, `tool_choice: 'none'` forces the model to return a plan.
    const isLastTurn = turn === MAX_TURNS || planning.tool_calls.length >= MAX_TOOL_CALLS
    const response = await modelClient.createResponse(
      { ...commonFields, input, tool_choice: isLastTurn ? 'none' : 'auto' },
      deadline,
    )
    recordResponse(planning, response)
    const responseError = describeResponseError(response, MAX_OUTPUT_TOKENS)
    if (responseError !== undefined) throw createPlannerError(responseError)
    input.push(...toResponseInputItems(response.output))

    const calls = response.output.filter((item) => item.type === 'function_call')
    if (calls.length > 0 && isLastTurn) {
      const limit = turn === MAX_TURNS ? `${MAX_TURNS} turns` : `${MAX_TOOL_CALLS} tool calls`
      throw createPlannerError(
        `the model was still calling tools at the limit of ${limit}. Try again, or use another model`,
      )
    }
    let validationError: string | undefined
    for (const call of calls) {
      let output = JSON.stringify({ error: 'The tool call limit is reached. Respond with the plan.' })
      if (planning.tool_calls.length < MAX_TOOL_CALLS) {
        const result = await toolClient.callTool(call, deadline)
        planning.tool_calls.push(result.record)
        onToolResult(result)
        output = result.output
        if (result.isInvalidCall) validationError ??= result.error
      }
      input.push({ type: 'function_call_output', call_id: call.call_id, output })
    }
    if (calls.length === 0) {
      const parsed = parseProposedPlan(response)
      if ('plan' in parsed) return parsed.plan
      validationError = parsed.error
      input.push({ role: 'user', content: `Error: ${validationError}. Respond with the complete plan again.` })
    }
    if (validationError !== undefined && (++invalidResponseCount === MAX_INVALID_RESPONSES || isLastTurn)) {
      const detail = truncateText(redactSecretPatterns(validationError), MAX_ERROR_LENGTH)
      throw createPlannerError(
        `the model's responses were invalid. In the last one, ${detail}. Try again, or use another model`,
      )
    }
  }
}

function recordResponse(planning: Planning, { model, usage }: Response): void {
  const { tokens } = planning
  planning.replies++
  if (model) planning.model = truncateText(model, MAX_MODEL_NAME_LENGTH)
  tokens.input += usage?.input_tokens ?? 0
  tokens.output += usage?.output_tokens ?? 0
  tokens.total = tokens.input + tokens.output
}
