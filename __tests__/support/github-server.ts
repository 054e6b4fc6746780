import { strFromU8, unzipSync } from 'fflate'
import { execFileSync } from 'node:child_process'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'

export const TOKEN = 'ghs_loopback'
export const AUTHOR = 'arjun'
export const BOT = 'github-actions[bot]'

const encodeJwtPart = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
const RUNTIME_TOKEN = `${encodeJwtPart({ alg: 'none' })}.${encodeJwtPart({ scp: 'Actions.Results:run:job' })}.`

/** Returns the environment variables that point a step at the mock server. */
export const getRunnerVariables = (github) => ({
  GITHUB_REPOSITORY: 'acme/data',
  GITHUB_JOB: 'gate',
  GITHUB_RUN_ID: '500',
  GITHUB_SERVER_URL: github.serverUrl,
  GITHUB_API_URL: github.url,
  ACTIONS_RESULTS_URL: github.url,
  ACTIONS_RUNTIME_TOKEN: RUNTIME_TOKEN,
})

/**
 * Starts a loopback mock of the GitHub services that the Action uses: pull request 7 of acme/data with its comments and
 * reviews, the artifact service with its blob store, and the private git repository in `state.repository`.
 * `state.intercept(route, handleRequest)` can return a reply that overrides the mock's (see `sendReply`).
 * `state.interceptGit()` does the same for authenticated git requests.
 */
export async function startGitHub() {
  const state = {
    comments: [],
    reviews: [],
    permissions: {},
    artifacts: new Map(),
    requests: [],
    repository: undefined,
    head: undefined,
    base: undefined,
    from: 'acme/data',
    viewer: BOT,
    account: BOT,
    intercept: undefined,
    interceptGit: undefined,
  }
  const blocks = new Map()
  let nextId = 100

  const addComment = (body, login) => {
    state.comments.push({ id: nextId++, body, user: { login } })
    return [201, state.comments.at(-1)]
  }
  const rejectLongBody = ({ body }) => body.length > 65_536 && [422, { message: 'Body is too long' }]

  const paginateItems = (items, url) => {
    const pageSize = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100)
    const page = Number(url.searchParams.get('page') ?? 1)
    url.searchParams.set('page', String(page + 1))
    const link = items.length > page * pageSize ? { link: `<${url}>; rel="next"` } : {}
    return [200, items.slice((page - 1) * pageSize, page * pageSize), link]
  }
  const getPullRequest = () => ({
    number: 7,
    user: { login: AUTHOR },
    head: { sha: state.head ?? 'e'.repeat(40), ref: 'feature', repo: { full_name: state.from } },
    base: { sha: state.base ?? 'b'.repeat(40), ref: 'main', repo: { full_name: 'acme/data' } },
  })

  const apiRoutes = {
    'POST /graphql': () => [200, { data: { viewer: { login: state.viewer } } }],
    'GET /repos/acme/data/pulls': (_, url) => paginateItems([getPullRequest()], url),
    'GET /repos/acme/data/pulls/7': () => [200, getPullRequest()],
    'GET /repos/acme/data/pulls/7/reviews': (_, url) => paginateItems(state.reviews, url),
    'GET /repos/acme/data/collaborators/permission': (_, url) => {
      const permission = state.permissions[decodeURIComponent(url.pathname.split('/').at(-2))]
      return permission ? [200, { permission }] : [404, { message: 'Not a user' }]
    },
    'POST /repos/acme/data/issues/7/comments': (body) => rejectLongBody(body) || addComment(body.body, state.account),
    'GET /repos/acme/data/issues/7/comments': (_, url) => paginateItems(state.comments, url),
    'PATCH /repos/acme/data/issues/comments': (body, url) => {
      const comment = state.comments.find(({ id }) => url.pathname.endsWith(`/${id}`))
      return rejectLongBody(body) || [200, Object.assign(comment, body)]
    },
  }

  const service = 'POST /twirp/github.actions.results.api.v1.ArtifactService'
  const artifactRoutes = {
    [`${service}/CreateArtifact`]: ({ name, expires_at }, url) => {
      if (state.artifacts.has(name)) return [409, { code: 'already_exists', msg: 'an artifact with this name exists' }]
      state.artifacts.set(name, { expires_at })
      blocks.clear()
      return [200, { ok: true, signed_upload_url: `${url.origin}/account/container/blob?sig=signature` }]
    },
    'PUT /account/container/blob': (bytes, url) => {
      if (url.searchParams.get('comp') === 'block') blocks.set(url.searchParams.get('blockid'), bytes)
      return [201]
    },
    [`${service}/FinalizeArtifact`]: ({ name }) => {
      const entries = Object.entries(unzipSync(new Uint8Array(Buffer.concat([...blocks.values()]))))
      state.artifacts.get(name).files = Object.fromEntries(entries.map(([path, bytes]) => [path, strFromU8(bytes)]))
      return [200, { ok: true, artifact_id: String(state.artifacts.size) }]
    },
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`)
    const route = `${request.method} ${url.pathname.replace(/(?<=comments)\/\d+$|(?<=collaborators)\/[^/]+/, '')}`
    const bytes = await buffer(request)
    if (url.pathname.startsWith('/acme/data/')) return serveGit(state, request, url, bytes, response)
    const body = request.headers['content-type']?.includes('json') && bytes.length > 0 ? JSON.parse(bytes) : bytes
    const isUnauthorized = route in apiRoutes && request.headers.authorization !== `token ${TOKEN}`
    const handleRequest = () =>
      (apiRoutes[route] ?? artifactRoutes[route])?.(body, url) ?? [404, { message: 'Not Found' }]
    state.requests.push(route)
    const reply =
      state.intercept?.(route, handleRequest) ||
      (isUnauthorized ? [401, { message: 'Bad credentials' }] : handleRequest())
    sendReply(reply, response)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))

  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}`,
    // The artifact client treats any other host name as GitHub Enterprise Server. Git resolves this one to loopback.
    serverUrl: `http://github.localhost:${server.address().port}`,
    addComment,
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  })
}

/** `reply` is a function of the response, or `[status, json, headers]`. Status 0 drops the connection. */
function sendReply(reply, response) {
  if (typeof reply === 'function') return reply(response)
  const [status, json, headers] = reply
  if (status === 0) return response.socket.destroy()
  response
    .writeHead(status, { ...(json && { 'content-type': 'application/json' }), ...headers })
    .end(JSON.stringify(json))
}

/** Serves `git http-backend` to requests with the token. Like GitHub, it rejects two `Authorization` headers. */
function serveGit({ repository, interceptGit }, request, url, input, response) {
  const authorizationHeaders = request.headersDistinct.authorization ?? []
  if (authorizationHeaders.length > 1) return response.writeHead(400).end()
  if (authorizationHeaders[0]?.split(' ')[1] !== btoa(`x-access-token:${TOKEN}`)) return response.writeHead(401).end()
  const interceptedReply = interceptGit?.()
  if (interceptedReply) return sendReply(interceptedReply, response)
  if (!repository) return response.writeHead(404).end()
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: repository,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'],
    PATH_INFO: url.pathname.replace('/acme/data', '/.git'),
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  }
  let output
  try {
    output = execFileSync('git', ['http-backend'], { env, input, stdio: 'pipe' })
  } catch (error) {
    output = error.stdout
  }
  const headerEnd = output.indexOf('\r\n\r\n')
  const headers = String(output.subarray(0, headerEnd))
    .split('\r\n')
    .map((line) => line.split(': '))
  response.writeHead(200, Object.fromEntries(headers)).end(output.subarray(headerEnd + 4))
}
