import { quoteName } from '../text/format.ts'
import type { WorkflowRun } from './workflow-run.ts'

// Only the two `classify` functions inspect the errors of Octokit and the artifact client. Both libraries report some
// causes only in the message.

/** A failed call to GitHub's REST or GraphQL API. */
export type ApiFailure =
  | { code: 'rate-limited'; params: { retryAfterMs: number } }
  /** A timeout, a lost connection, or a truncated or malformed body. */
  | { code: 'no-valid-response' }
  | { code: 'server-error' | 'client-error'; params: { status: number } }

/** A failed upload of the evidence bundle. `detail` is the first line of the client's message, without URLs. */
export type UploadFailure =
  | { code: 'no-bundle' | 'enterprise-server' | 'no-artifact-service' | 'quota-exceeded' }
  | { code: 'timeout'; params: { seconds: number } }
  | { code: 'name-conflict' | 'connection-reset' | 'service-error'; params: { detail: string } }

type ResponseHeaders = Record<string, string | undefined>

interface OctokitError {
  status?: number
  response?: { headers?: ResponseHeaders }
  /** Set on a GraphQL error, which has HTTP status 200 and no `status` property. */
  headers?: ResponseHeaders
}

/** The delay that GitHub documents for a rate limit response that gives none. */
const DEFAULT_RATE_LIMIT_DELAY_MS = 60_000
const MAX_DETAIL_LENGTH = 200

const RERUN_ADVICE = 'Run the job again when GitHub has recovered'
const PERMISSION_ADVICE = 'Add `permissions: pull-requests: write` to the job'
const SEPARATE_UPLOAD_ADVICE = 'Set `upload-artifact: false`, and upload `evidence-path` in a separate step'

export function classifyApiError(error: unknown): ApiFailure {
  const retryAfterMs = getRateLimitDelayMs(error)
  if (retryAfterMs !== undefined) return { code: 'rate-limited', params: { retryAfterMs } }
  const { status, response } = error as OctokitError
  // Octokit reports a lost connection as status 500 without a response.
  if (!response || status === undefined) return { code: 'no-valid-response' }
  return { code: status >= 500 ? 'server-error' : 'client-error', params: { status } }
}

/** Returns the delay that GitHub requests before a retry, or undefined if `error` is not a rate limit. */
function getRateLimitDelayMs(error: unknown): number | undefined {
  const { status, response, headers: graphqlHeaders } = error as OctokitError
  const headers = response?.headers ?? graphqlHeaders
  if (!headers || (status !== undefined && status !== 403 && status !== 429)) return undefined
  const parseHeaderMs = (name: string): number | undefined =>
    /^\d+$/.test(headers[name] ?? '') ? Number(headers[name]) * 1000 : undefined

  const retryAfterMs = parseHeaderMs('retry-after')
  if (retryAfterMs !== undefined) return retryAfterMs
  const resetTime = parseHeaderMs('x-ratelimit-reset')
  const isExhausted = headers['x-ratelimit-remaining'] === '0'
  // The `date` header is preferred because the runner's clock may be ahead of GitHub's.
  if (isExhausted && resetTime !== undefined)
    return Math.max(resetTime - (Date.parse(headers.date ?? '') || Date.now()), 0)
  const isRateLimit = isExhausted || status === 429 || 'retry-after' in headers || /rate limit/i.test(String(error))
  return isRateLimit ? DEFAULT_RATE_LIMIT_DELAY_MS : undefined
}

export function classifyUploadError(error: unknown): UploadFailure {
  const { name, message } = error as Error
  if (name === 'GHESNotSupportedError') return { code: 'enterprise-server' }
  // A signed URL in the message would give write access to the artifact.
  const params = { detail: (message.split('\n', 1)[0] ?? '').replace(/https?:\/\/\S+/g, 'a URL') }
  if (message.includes('(409)')) return { code: 'name-conflict', params }
  if (message.includes('ECONNRESET')) return { code: 'connection-reset', params }
  if (message.includes('env variable')) return { code: 'no-artifact-service' }
  if (/quota/i.test(message)) return { code: 'quota-exceeded' }
  return { code: 'service-error', params }
}

// Each `describe` function returns the cause and its remediation, to follow a colon, with no final period.

export function describeReviewsFailure(failure: ApiFailure): string {
  return describeApiFailure(
    failure,
    (status) => `GitHub's API returned HTTP ${status}. Give the job \`pull-requests: read\` or \`write\``,
  )
}

export function describeCommentFailure(failure: ApiFailure, restriction: WorkflowRun['tokenRestriction']): string {
  return describeApiFailure(failure, (status) => {
    if (status === 404)
      return `GitHub did not find the pull request (404). ${PERMISSION_ADVICE}, and check \`pull-request\``
    if (status !== 403) return `GitHub's API returned HTTP ${status}. Check \`github-token\` and \`pull-request\``
    if (restriction === 'fork')
      return "a fork's pull request gets a read-only token. Read the job summary, or post it from a second workflow with `relay`"
    if (restriction === 'dependabot') return `Dependabot's token is read-only by default. ${PERMISSION_ADVICE}`
    return `the token may not write comments (403). ${PERMISSION_ADVICE}, and check that the conversation is not locked`
  })
}

/** `describeClientError` handles the 4xx statuses whose remediation depends on the endpoint. */
function describeApiFailure(failure: ApiFailure, describeClientError: (status: number) => string): string {
  switch (failure.code) {
    case 'rate-limited':
      return "the token has exceeded GitHub's rate limit. Run the job again later"
    case 'no-valid-response':
      return `GitHub's API returned no valid response. ${RERUN_ADVICE}`
    case 'server-error':
      return `GitHub's API returned HTTP ${failure.params.status}. ${RERUN_ADVICE}`
    case 'client-error':
      if (failure.params.status === 401) return 'GitHub rejected the token (401). Check `github-token`'
      return describeClientError(failure.params.status)
  }
}

export function describeUploadFailure(failure: UploadFailure): string {
  switch (failure.code) {
    case 'no-bundle':
      return 'there is none, as its directory could not be written'
    case 'enterprise-server':
      return `GitHub Enterprise Server does not support this artifact API. ${SEPARATE_UPLOAD_ADVICE}`
    case 'no-artifact-service':
      return `this runner has no artifact service. ${SEPARATE_UPLOAD_ADVICE}`
    case 'quota-exceeded':
      return 'the artifact storage is full. Delete old artifacts, or lower `retention-days`'
    case 'timeout':
      return `the upload timed out after ${failure.params.seconds} s. ${RERUN_ADVICE}`
    case 'name-conflict':
    case 'connection-reset':
    case 'service-error':
      return `the artifact service failed with ${quoteName(failure.params.detail, MAX_DETAIL_LENGTH)}. ${RERUN_ADVICE}`
  }
}
