import { CAPABILITIES } from '../policy/capabilities.ts'

export interface CapabilityEntry {
  id: string
  fails_when: string
  applies: string
  obligations: string[]
}

/** Returns the capability registry in the form that the CLI, the MCP server and the docs show. */
export function describeCapabilities(): CapabilityEntry[] {
  return CAPABILITIES.map((capability) => {
    const { id, failsWhen } = capability
    if (capability.scope === 'run') return { id, fails_when: failsWhen, applies: 'to the run', obligations: [] }
    const applies = capability.applies ? `where ${capability.applies.where}` : 'to every comparison'
    return { id, fails_when: failsWhen, applies, obligations: capability.obligations }
  })
}
