import { startServers } from '../../../scripts/databases/servers.js'
import build from '../../support/build.js'

/** Starts the servers and stores their addresses in `TEST_SERVERS`, unless that variable is already set. */
export default async function setUpServers(config) {
  build(config)
  if (process.env.TEST_SERVERS) return
  const { servers, stop } = await startServers()
  process.env.TEST_SERVERS = JSON.stringify(servers)
  globalThis.stopServers = stop
}
