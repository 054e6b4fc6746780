import { afterEach } from '@jest/globals'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { CLI } from './workspace.ts'

const clients = []
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())))

/**
 * Starts the built server and connects the SDK's client, which validates each result against the tool's output schema.
 * The client is closed after the test, unless `keepOpen` leaves that to the caller.
 */
export async function connectMcp(space, { args = [], directory = '.', env = {}, options = {}, keepOpen = false } = {}) {
  const settings = { command: process.execPath, args: [CLI, 'mcp', ...args], cwd: space.path(directory), env }
  const transport = new StdioClientTransport({ ...settings, stderr: 'pipe' })
  const client = new Client({ name: 'test', version: '1' }, options)
  const transcript = []
  transport.stderr.on('data', (chunk) => transcript.push(String(chunk)))
  if (!keepOpen) clients.push(client)
  await client.connect(transport)
  const { tools } = await client.listTools()

  /** Returns the structured result, or `{ error }`. */
  async function call(name, input = {}, callOptions = undefined) {
    const result = await client.callTool({ name, arguments: input }, callOptions)
    transcript.push(JSON.stringify(result))
    return result.isError ? { error: result.content[0].text } : result.structuredContent
  }
  const profile = (side, tool = 'dataset_profile', comparison = 't') => call(tool, { comparison, side })
  return { client, tools, call, profile, everything: () => [JSON.stringify(tools), ...transcript].join('\n') }
}
