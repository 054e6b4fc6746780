import { setTimeout as sleep } from 'node:timers/promises'

/** How to handle one failure: rethrow it, wait for the next backoff delay, or wait for a delay that the server set. */
export type RetryDecision = 'throw' | 'backoff' | { retryAfterMs: number }

export interface RetryOptions {
  classifyError: (error: unknown) => RetryDecision
  /** One delay for each `backoff` retry. When they are used up, the error is rethrown. */
  backoffDelaysMs: readonly number[]
  /** Counts retries of both kinds. */
  maxAttempts?: number
  /** A `performance.now()` time. A wait that would end after it is not started. */
  deadline?: number
  signal?: AbortSignal
}

/** Calls `operation` until it succeeds, or `options` allow no further attempt. It then throws the last error. */
export async function retryOperation<T>(operation: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { classifyError, backoffDelaysMs, maxAttempts = Infinity, deadline = Infinity, signal } = options
  for (let attempt = 1, backoffCount = 0; ; attempt++) {
    try {
      return await operation()
    } catch (error) {
      const decision = classifyError(error)
      if (decision === 'throw' || attempt === maxAttempts) throw error
      const delayMs = decision === 'backoff' ? backoffDelaysMs[backoffCount++] : decision.retryAfterMs
      if (delayMs === undefined || performance.now() + delayMs >= deadline) throw error
      await sleep(delayMs, undefined, { signal })
    }
  }
}
