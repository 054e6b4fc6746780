import { McpServer, type CallToolResult } from '@modelcontextprotocol/server'
import { toReason } from '../errors/errors.ts'
import { VERSION } from '../schema/version.ts'
import { TOOLS } from './tools.ts'
import { Workspace, type WorkspaceLoaders } from './workspace.ts'

const INSTRUCTIONS = `Tracegate compares a data pipeline's baseline and candidate, and gives a release signal. \
These tools help to write its validation plan: read scenario_context and quality_capabilities, profile the relevant \
sides, draft the plan, and revise it until evaluate_plan passes it with every scenario SUPPORTED. Save it as JSON, and \
name the file in the config's \`plan\`. No tool returns a row, runs a check or decides a release.`

const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false }

/** Creates the MCP server, which `tracegate mcp` serves over stdio and the planner uses in process. */
export function createServer(loaders: WorkspaceLoaders): McpServer {
  const workspace = new Workspace(loaders)
  const server = new McpServer({ name: 'tracegate', version: VERSION }, { instructions: INSTRUCTIONS })
  for (const [name, tool] of Object.entries(TOOLS)) {
    const { title, description, inputSchema, outputSchema } = tool
    const settings = { title, description, inputSchema, outputSchema, annotations: READ_ONLY }
    server.registerTool(name, settings, async (input, { mcpReq: { signal } }): Promise<CallToolResult> => {
      try {
        const text = JSON.stringify(await tool.handleCall(input, workspace, signal))
        return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) as object }
      } catch (error) {
        // The SDK would return the message of any error, which may contain a cell value.
        return { content: [{ type: 'text', text: toReason(error).message }], isError: true }
      }
    })
  }
  return server
}
