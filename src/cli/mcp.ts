import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { loadConfig, type LoadedConfig } from '../config/load-config.ts'
import { History } from '../git/history.ts'
import { createServer } from '../mcp/server.ts'
import { requireInsideWorkspace } from '../mcp/workspace.ts'
import type { GateOptions } from './run.ts'

/** Serves until the client closes stdin. Throws at start-up if the config at `path` or `base` is invalid. */
export async function runMcpCommand(path: string, { base, only, var: vars }: GateOptions): Promise<void> {
  const readConfig = (): LoadedConfig => {
    requireInsideWorkspace(path)
    return loadConfig({ config: path, only, vars })
  }
  const openHistory = (): Promise<History> => History.open({ config: path, base })
  readConfig()
  if (base !== undefined) await (await openHistory()).validateExplicitBase()
  serveStdio(() => createServer({ config: readConfig, history: openHistory }))
}
