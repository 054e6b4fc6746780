import { Client, InMemoryTransport, type Tool } from '@modelcontextprotocol/client'
import type { FunctionTool, ResponseFunctionToolCall } from 'openai/resources/responses/responses'
import { createServer } from '../mcp/server.ts'
import { TOOLS } from '../mcp/tools.ts'
import type { WorkspaceLoaders } from '../mcp/workspace.ts'
import type { Preview } from '../plan/preview.ts'
import { CAPABILITIES } from '../policy/capabilities.ts'
import type { Plan } from '../schema/config/plan.ts'
import { MAX_TIMER_MS } from '../schema/config/timeout.ts'
import type { ToolCall } from '../schema/evidence/planning.ts'
import { SIDES } from '../schema/side.ts'
import { VERSION } from '../schema/version.ts'
import { formatNameList, quoteName, truncateText } from '../text/format.ts'
import { omitEmptyProperty, toStrictSchema, type JsonSchema } from './strict-schema.ts'

/** Restricts the plan schema for a model. The planner itself sets `generated_by` and `requested_tools`. */
const PLAN_OVERRIDES = {
  $schema: null,
  generated_by: null,
  requested_tools: null,
  required_capabilities: { items: { type: 'string', enum: CAPABILITIES.map(({ id }) => id) } },
}

const MAX_OUTPUT_LENGTH = 100_000

export interface ToolResult {
  /** The text that is sent to the model. */
  output: string
  record: ToolCall
  error?: string
  /** True if the tool name or the arguments were invalid, as opposed to a valid call that failed. */
  isInvalidCall?: boolean
}

/** Exposes the MCP server's tools as function tools. It is the model's only access to the config and the sources. */
export class ToolClient {
  private readonly client: Client
  private readonly tools: Tool[]
  private readonly comparisonNames: string[]

  private constructor(client: Client, tools: Tool[], comparisonNames: string[]) {
    this.client = client
    this.tools = tools
    this.comparisonNames = comparisonNames
  }

  /** Starts an MCP server in this process, and connects to it. */
  static async open(loaders: WorkspaceLoaders): Promise<ToolClient> {
    const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair()
    await createServer(loaders).connect(serverTransport)
    const client = new Client({ name: 'tracegate-planner', version: VERSION })
    await client.connect(clientTransport)
    return new ToolClient(client, (await client.listTools()).tools, Object.keys(loaders.config().config.comparisons))
  }

  listFunctionTools(): FunctionTool[] {
    return this.tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name,
      description,
      strict: true,
      parameters: toStrictSchema(inputSchema as JsonSchema, PLAN_OVERRIDES),
    }))
  }

  /** Returns the schema of the model's final output, which is that of the `plan` argument of `evaluate_plan`. */
  createPlanSchema(): Record<string, unknown> {
    const { inputSchema } = this.tools.find(({ name }) => name === 'evaluate_plan')!
    return toStrictSchema(inputSchema.properties!.plan as JsonSchema, PLAN_OVERRIDES)
  }

  /** Runs one of the model's function calls. An invalid or failed call is returned as a result with an `error`. */
  async callTool({ name, arguments: json }: ResponseFunctionToolCall, signal: AbortSignal): Promise<ToolResult> {
    const toolNames = this.tools.map((tool) => tool.name)
    if (!toolNames.includes(name))
      return rejectCall(null, `there is no tool ${quoteName(String(name))}, only ${formatNameList(toolNames)}`)
    const input = parseArguments(json)
    if (!input) return rejectCall(name, `the arguments of ${quoteName(name)} are not a JSON object`)

    // `signal` is the planner's deadline, so the MCP client's default timeout must not expire first.
    const options = { signal, timeout: MAX_TIMER_MS }
    const { content, isError } = await this.client.callTool({ name, arguments: input }, options)
    const text = truncateText(
      content.map((part) => (part.type === 'text' ? part.text : '')).join(''),
      MAX_OUTPUT_LENGTH,
    )
    // The SDK reports invalid arguments like any other tool error, with no code.
    if (isError && !TOOLS[name]!.inputSchema.safeParse(input).success) return rejectCall(name, text)
    const record: ToolCall = {
      tool: name,
      comparison: this.comparisonNames.find((comparison) => comparison === input.comparison),
      side: SIDES.find((side) => side === input.side),
      status: isError ? 'ERROR' : 'OK',
    }
    return { output: isError ? JSON.stringify({ error: text }) : text, record, error: isError ? text : undefined }
  }

  /** Calls `evaluate_plan` for the user. The call is not recorded, and its result is not sent to the model. */
  async previewPlan(plan: Plan): Promise<Preview> {
    const { structuredContent } = await this.client.callTool({ name: 'evaluate_plan', arguments: { plan } })
    return structuredContent as Preview
  }

  close(): Promise<void> {
    return this.client.close()
  }
}

/** Returns the result of an invalid call. `tool` is null if no tool has the requested name. */
function rejectCall(tool: string | null, error: string): ToolResult {
  return { output: JSON.stringify({ error }), record: { tool, status: 'ERROR' }, error, isInvalidCall: true }
}

/** Returns undefined if `json` is not a JSON object. */
function parseArguments(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json, omitEmptyProperty)
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : undefined
  } catch {
    return undefined
  }
}
