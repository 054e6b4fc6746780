import { getOctokit } from '@actions/github'
import { retryOperation, type RetryDecision } from '../platform/retry.ts'
import { classifyApiError } from './api-errors.ts'

export type Octokit = ReturnType<typeof getOctokit>

/** Covers all the requests of one operation, with its retries. */
const OPERATION_TIMEOUT_MS = 60_000
/** GitHub terminates a request after 10 s, so a write that has no response after this long is not applied later. */
const REQUEST_TIMEOUT_MS = 15_000
const BACKOFF_DELAYS_MS = [500, 2000] as const

/**
 * Runs `operation` with an API client, and repeats all of it after a transient failure. Every request is aborted
 * `OPERATION_TIMEOUT_MS` after this call, at the latest.
 */
export function withApi<T>(apiUrl: string, token: string, operation: (octokit: Octokit) => Promise<T>): Promise<T> {
  const deadline = performance.now() + OPERATION_TIMEOUT_MS
  const octokit = createClient(apiUrl, token, deadline)
  return retryOperation(() => operation(octokit), {
    classifyError: chooseRetry,
    backoffDelaysMs: BACKOFF_DELAYS_MS,
    maxAttempts: BACKOFF_DELAYS_MS.length + 1,
    deadline,
  })
}

function createClient(apiUrl: string, token: string, deadline: number): Octokit {
  const octokit = getOctokit(token, { baseUrl: apiUrl })
  octokit.hook.before('request', (options) => {
    const timeoutMs = Math.min(REQUEST_TIMEOUT_MS, Math.floor(deadline - performance.now()))
    const signal = timeoutMs > 0 ? AbortSignal.timeout(timeoutMs) : AbortSignal.abort()
    options.request = { ...options.request, signal }
  })
  // Octokit returns a truncated body as a string, and paginates an empty body as an empty list.
  octokit.hook.after('request', ({ data }) => {
    if (typeof data !== 'object' || data === null) throw new Error('The response body is not a JSON object or array')
  })
  return octokit
}

function chooseRetry(error: unknown): RetryDecision {
  const failure = classifyApiError(error)
  if (failure.code === 'rate-limited')
    return { retryAfterMs: Math.max(failure.params.retryAfterMs, BACKOFF_DELAYS_MS[0]) }
  return failure.code === 'client-error' ? 'throw' : 'backoff'
}
