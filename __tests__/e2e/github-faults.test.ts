import { describe, expect, test } from '@jest/globals'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { formatMarker } from '../../src/action/comment-marker.ts'
import { verifyBundle } from '../../src/evidence/verification.ts'
import { AUTHOR, startGitHub, TOKEN } from '../support/github-server.ts'
import { openPullRequest } from '../support/pull-request.ts'
import { runAction } from '../support/runner.ts'
import { createConfig, ROOT, STOCK } from '../support/workspace.ts'

// `ALL_FAULTS=1` injects every fault into every call, with real timeouts. Run it with `--maxConcurrency=30`.
const IS_EXHAUSTIVE = Boolean(process.env.ALL_FAULTS)
const SHORT_TIMEOUT_ENV = {
  NODE_OPTIONS: `--import=${pathToFileURL(join(ROOT, '__tests__/support/fast-clock.js'))}`,
  GIT_HTTP_LOW_SPEED_TIME: '2',
}

const JSON_HEADERS = { 'content-type': 'application/json' }
const ERROR_BODY = { message: 'No', msg: 'No' }
const FAULTS = {
  timeout: () => undefined,
  500: [500, ERROR_BODY],
  502: [502, ERROR_BODY],
  429: [429, ERROR_BODY, { 'retry-after': '1' }],
  malformed: (response) => response.writeHead(200, JSON_HEADERS).end('[{"id": 1, "bo'),
  truncated: (response) => response.writeHead(200, JSON_HEADERS).write('[', () => response.socket.destroy()),
  'wrong schema': [200, {}],
  dropped: [0],
  403: [403, ERROR_BODY],
}

const CALLS = {
  'artifact create': /CreateArtifact/,
  'artifact upload': /^PUT/,
  'artifact finalize': /FinalizeArtifact/,
  'git fetch': /^git$/,
  viewer: /graphql/,
  'pull request': /pulls\/7$/,
  reviews: /reviews/,
  permission: /permission/,
  'list comments': /^GET .*comments/,
  'create comment': /^POST .*comments/,
  'update comment': /^PATCH/,
}

const SAMPLED_CASES = [
  ['artifact finalize', 'timeout', 'always'],
  ['artifact create', 'dropped', 'once'],
  ['git fetch', 'timeout', 'once'],
  ['git fetch', 'malformed', 'always'],
  ['viewer', '502', 'once'],
  ['viewer', '403', 'always'],
  ['pull request', 'wrong schema', 'always'],
  ['reviews', 'timeout', 'once'],
  ['reviews', 'truncated', 'once'],
  ['permission', 'malformed', 'once'],
  ['permission', 'wrong schema', 'once'],
  ['list comments', 'truncated', 'once'],
  ['create comment', 'timeout', 'once'],
  ['update comment', '500', 'always'],
]
const ALL_CASES = Object.keys(CALLS).flatMap((call) =>
  Object.keys(FAULTS).flatMap((fault) => ['once', 'always'].map((frequency) => [call, fault, frequency])),
)

const repositoryState = {}
const pull = openPullRequest(
  repositoryState,
  { 'a.csv': STOCK, 'b.csv': STOCK, 'tracegate.yml': createConfig() },
  { 'b.csv': STOCK.replaceAll('NEW', 'MINT'), 'tracegate.yml': createConfig({ ignore: ['state'] }) },
)
const createReview = (login, state) => ({ user: { login, type: 'User' }, state, commit_id: pull.head })

/**
 * Runs the Action as a manual run, which makes every call in `CALLS`. The token belongs to a user, so the existing
 * comment can only be found through the viewer query.
 */
async function runManualStep(setUp, inputs, env) {
  const github = Object.assign(await startGitHub(), repositoryState, {
    viewer: 'release-bot',
    account: 'release-bot',
    permissions: { [AUTHOR]: 'admin', ada: 'admin', wanda: 'write' },
  })
  try {
    setUp(github)
    const workspace = pull.checkOut(1, github)
    const step = await runAction(workspace, github, {
      event: {},
      inputs: { id: 'gate', 'pull-request': '7', ...inputs },
      env: { GITHUB_SHA: pull.head, ...env },
      // An upload that times out continues in the background until the process exits.
      isolated: inputs['upload-artifact'] === 'true',
    })
    expect(verifyBundle(workspace.path('tracegate-evidence'))).not.toHaveProperty('errors')
    expect(step.log).not.toContain(TOKEN)
    return { ...step, github, signal: workspace.json('tracegate-evidence/release-signal.json') }
  } finally {
    await github.stop()
  }
}

test.concurrent.each(IS_EXHAUSTIVE ? ALL_CASES : SAMPLED_CASES)(
  'a gate change with a change request stays pending, with at most one comment: %s, %s, %s',
  async (call, fault, frequency) => {
    let injectedCount = 0
    const injectFault = (route, handleRequest) => {
      if (!CALLS[call].test(route) || (frequency === 'once' && injectedCount > 0)) return undefined
      injectedCount++
      // The worst case: the comment is created, but the response reports a failure.
      if (call === 'create comment' && fault !== '403' && fault !== '429') handleRequest()
      return FAULTS[fault]
    }
    const { github, signal, status, outputs, summary, warnings } = await runManualStep(
      (github) => {
        github.reviews.push(createReview('ada', 'CHANGES_REQUESTED'), createReview('wanda', 'APPROVED'))
        if (call !== 'create comment') github.addComment(formatMarker('gate', { commit: '', runId: 1 }), github.account)
        Object.assign(github, { intercept: injectFault, interceptGit: () => injectFault('git') })
      },
      { 'upload-artifact': String(call.startsWith('artifact')) },
      fault === 'timeout' && !IS_EXHAUSTIVE ? SHORT_TIMEOUT_ENV : {},
    )

    expect(injectedCount).toBeGreaterThan(0)
    // Without the pull request's head, the checkout cannot be verified.
    const isHeadUnknown = call === 'pull request' && (frequency === 'always' || fault === '403')
    const decision = isHeadUnknown ? 'NO_GO' : 'CONDITIONAL_GO'
    expect([status, outputs.decision, outputs.approval]).toEqual([1, decision, 'PENDING'])
    expect(signal.gate_changes).toHaveLength(isHeadUnknown ? 0 : 1)
    expect(summary).toContain(decision)
    expect(github.comments.length).toBeLessThanOrEqual(1)
    if (!github.comments[0]?.body.includes(decision)) expect(warnings.join()).toContain('comment was not posted')
    if (call.startsWith('artifact')) {
      if (outputs['artifact-url'] === '') expect(warnings.join()).toContain('could not be uploaded')
      else expect([...github.artifacts.values()].at(-1).files).toHaveProperty(['SHA256SUMS'])
    } else if (frequency === 'once' && fault !== '403') {
      expect(github.comments[0].body).toMatch(/now ignores[^]*requested by `ada`/)
    }
  },
  IS_EXHAUSTIVE ? 400_000 : 60_000,
)

describe('an approved gate change under a rate limit', () => {
  const createExhaustedHeaders = (seconds) => ({
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + seconds),
  })
  async function runRateLimitedStep(status, createHeaders) {
    const requestTimes = []
    const step = await runManualStep(
      (github) => {
        github.reviews.push(createReview('wanda', 'APPROVED'))
        github.intercept = (route) =>
          /reviews/.test(route) && requestTimes.push(Date.now()) === 1 && [status, ERROR_BODY, createHeaders()]
      },
      { 'upload-artifact': 'false' },
    )
    return { ...step, requestTimes }
  }

  test.concurrent.each([
    [403, 'retry-after', () => ({ 'retry-after': '2' })],
    [429, 'x-ratelimit-reset', () => createExhaustedHeaders(2)],
  ])('passes after the delay that a %i gives in %s', async (httpStatus, _, createHeaders) => {
    const { status, outputs, requestTimes } = await runRateLimitedStep(httpStatus, createHeaders)
    expect([status, outputs.approval, requestTimes.length]).toEqual([0, 'APPROVED', 2])
    expect(requestTimes[1] - requestTimes[0]).toBeGreaterThan(1950)
  })

  test.concurrent.each([
    [403, 'a delay beyond the deadline', () => createExhaustedHeaders(3000)],
    [429, 'no delay', () => ({})],
  ])('reports the limit without a retry if a %i gives %s', async (httpStatus, _, createHeaders) => {
    const { status, errors, requestTimes } = await runRateLimitedStep(httpStatus, createHeaders)
    expect([status, errors, requestTimes.length]).toEqual([1, [expect.stringContaining('rate limit')], 1])
  })
})
