import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { execute } from '../../../scripts/databases/clients.js'
import { LOOPBACK, READER } from '../../../scripts/databases/temporary-server.js'
import { createWorkspace } from '../../support/workspace.ts'

export const SERVERS = JSON.parse(process.env.TEST_SERVERS)
export const KINDS = ['postgres', 'mysql', 'trino']

/** One environment variable for each server, named after its kind. */
export const URLS = Object.fromEntries(KINDS.map((kind) => [kind, SERVERS[kind].url]))

export const DISABLE_TLS = { postgres: 'sslmode=disable', mysql: 'ssl-mode=DISABLED', trino: 'SSL=false' }

/** The environment in which the CLI resolves the host name `db.test` to 127.0.0.1. */
export const LOOPBACK_DNS = {
  NODE_OPTIONS: `--require "${fileURLToPath(new URL('loopback-dns.cjs', import.meta.url))}"`,
}

export async function executeSql(kind, ...statements) {
  let rows
  for (const statement of statements) rows = await execute(URLS[kind], statement)
  return rows
}

/** Adds a random suffix, since test files run concurrently on the same servers. */
export const createUniqueName = (prefix) => `${prefix}_${randomBytes(4).toString('hex')}`

/** Returns the URL of the server `kind`, with `parts` replaced. */
export function buildUrl(kind, parts) {
  return Object.assign(new URL(URLS[kind]), parts).href
}

/** Returns the URL of the read-only login, which has a password. Trino accepts a password only over TLS. */
export function createReaderUrl(kind, password = READER.password) {
  const tls = kind === 'trino' && { port: SERVERS.trino.securePort, search: `SSLTrustStorePath=${SERVERS.trino.cert}` }
  return buildUrl(kind, { username: READER.user, password: encodeURIComponent(password), ...tls })
}

/** Runs the built CLI asynchronously, so that it can connect to a proxy in this process. */
export async function runConfig(config, { env = {}, files = {}, args = [] } = {}) {
  const space = createWorkspace({ 'tracegate.yml': config, ...files })
  const { status, stdout, stderr } = await space.spawn(['run', ...args], { env: { ...URLS, ...env } })
  const evidence = space.json('tracegate-evidence/evidence.json')
  const bundleFiles = ['evidence.json', 'events.jsonl', 'summary.md', 'report.html', 'junit.xml']
  const everything = [stdout, stderr, ...bundleFiles.map((name) => space.read(`tracegate-evidence/${name}`))].join('\n')
  const results = evidence.differential.comparisons
  return { space, status, stderr, evidence, results, result: results.t, everything }
}

/** Compares `source` at `url` with a file whose only row has `id` = 1. */
export const compareWithOneRow = (source, url, options = {}) =>
  runConfig(
    { comparisons: { t: { baseline: 'one.csv', candidate: { url_env: 'DB', ...source }, key: 'id' } } },
    { ...options, env: { DB: url, ...options.env }, files: { 'one.csv': 'id\n1\n', ...options.files } },
  )

/** Starts a TCP proxy to a server. After `byteLimit` response bytes, it calls `onLimit` with the client's socket. */
export async function startProxy(kind, byteLimit, onLimit) {
  const sockets = []
  let relayedBytes = 0
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(URLS[kind]).port), LOOPBACK)
    sockets.push(client, upstream)
    for (const socket of [client, upstream]) socket.on('error', () => {})
    client.pipe(upstream)
    upstream.on('end', () => client.end())
    upstream.on('data', (data) => {
      const remainingBytes = Math.max(byteLimit - relayedBytes, 0)
      relayedBytes += data.length
      if (data.length <= remainingBytes) return client.write(data)
      upstream.destroy()
      client.write(data.subarray(0, remainingBytes), () => onLimit(client))
    })
  }).listen(0, LOOPBACK)
  await once(server, 'listening')
  const stop = () => [server.close(), sockets.forEach((socket) => socket.destroy())]
  return { url: buildUrl(kind, { port: server.address().port }), stop }
}

export async function waitUntil(predicate) {
  for (const deadline = Date.now() + 30_000; !(await predicate()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for: ${predicate}`)
  }
}
