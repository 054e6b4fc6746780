import { execFile } from 'node:child_process'
import { cpSync } from 'node:fs'
import { createServer, request as sendRequest } from 'node:http'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { TOKEN } from '../../support/github-server.ts'
import { createWorkspace, ROOT } from '../../support/workspace.ts'

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Start these tests with `npm run test:runner`.')

const ARTIFACT_PORT = 34_567

const tracegate = createWorkspace()
cpSync(join(ROOT, '.build'), tracegate.dir, { recursive: true })

const createMockAction = (script) =>
  createWorkspace({
    'action.yml': { name: 'Mock', runs: { using: 'node24', main: 'main.mjs' } },
    'main.mjs': script,
  })

// GitHub's actions cannot be fetched offline. This mock uses the same client as actions/download-artifact.
const downloadAction = createMockAction(`
  import client from '${join(ROOT, 'node_modules/@actions/artifact/lib/artifact.js')}'
  for (const { id } of (await client.listArtifacts()).artifacts)
    await client.downloadArtifact(id, { path: process.env.INPUT_PATH })`)

// act's built-in checkout omits `.git`.
const checkoutAction = createMockAction(`
  import { cpSync } from 'node:fs'
  cpSync(process.env.CHECKOUT, '.', { recursive: true })`)

const ACTIONS = {
  'actions/checkout@v5': checkoutAction,
  'your-org/tracegate@main': tracegate,
  'actions/download-artifact@v5': downloadAction,
  'actions/setup-node@v5': createMockAction(''),
}

/** act's artifact server rejects `mime_type`, and requires the base64 padding that the client strips from `sig`. */
async function startArtifactProxy() {
  const proxy = createServer(async (request, response) => {
    const url = new URL(request.url, `http://127.0.0.1:${ARTIFACT_PORT}`)
    const sig = url.searchParams.get('sig')
    if (sig) url.searchParams.set('sig', sig.padEnd(4 * Math.ceil(sig.length / 4), '='))
    let body = await buffer(request)
    if (url.pathname.endsWith('/CreateArtifact')) body = JSON.stringify({ ...JSON.parse(body), mime_type: undefined })
    const headers = { ...request.headers, 'content-length': Buffer.byteLength(body) }
    sendRequest(url, { method: request.method, headers }, (upstreamResponse) =>
      upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers)),
    ).end(body)
  })
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve))
  return proxy
}

/** Runs a workflow on the checkout in `workspace`. Runs with the same `artifacts` directory share their artifacts. */
export async function runWorkflow(
  workspace,
  github,
  { workflow, event, payload, artifacts = createWorkspace(), args = [] },
) {
  const files = createWorkspace({ 'workflow.yml': workflow, 'event.json': payload })
  const proxy = await startArtifactProxy()
  const variables = {
    GITHUB_API_URL: github.url,
    GITHUB_GRAPHQL_URL: `${github.url}/graphql`,
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_REPOSITORY: 'acme/data',
    CHECKOUT: workspace.dir,
  }
  const options = [
    ...['--workflows', files.path('workflow.yml'), '--eventpath', files.path('event.json'), '--no-skip-checkout'],
    ...['--platform', 'ubuntu-latest=-self-hosted', '--container-daemon-socket', '-', '--no-cache-server'],
    ...['--artifact-server-addr', '127.0.0.1', '--artifact-server-port', String(ARTIFACT_PORT)],
    ...['--artifact-server-path', artifacts.dir, '--secret', `GITHUB_TOKEN=${TOKEN}`],
    ...Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
    ...Object.entries(ACTIONS).flatMap(([name, { dir }]) => ['--local-repository', `${name}=${dir}`]),
  ]
  const env = {
    PATH: process.env.PATH,
    HOME: createWorkspace().dir,
    ACT_DISABLE_VERSION_CHECK: '1',
    ACTIONS_RUNTIME_URL: `http://127.0.0.1:${proxy.address().port}/`,
  }
  return new Promise((resolve) =>
    execFile(
      'act',
      [event, ...options, ...args],
      { cwd: workspace.dir, env, timeout: 100_000 },
      (error, stdout, stderr) => resolve({ passed: !error, log: stdout + stderr, artifacts }),
    ),
  ).finally(() => proxy.close().closeAllConnections())
}
