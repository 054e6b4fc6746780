import { expect, jest, test } from '@jest/globals'
import { retryOperation } from '../../../src/platform/retry.ts'

/** Returns an operation that throws `failure 1`, `failure 2` and so on, and succeeds after `failureCount` calls. */
function createOperation(failureCount = Infinity) {
  const operation = jest.fn(async () => {
    const attempt = operation.mock.calls.length
    if (attempt <= failureCount) throw new Error(`failure ${attempt}`)
    return 'result'
  })
  return operation
}

const BACKOFF = { classifyError: () => 'backoff', backoffDelaysMs: [0, 0] }

test('returns the first successful result', async () => {
  const operation = createOperation(2)
  expect(await retryOperation(operation, BACKOFF)).toBe('result')
  expect(operation).toHaveBeenCalledTimes(3)
})

test.each([
  ['the error is not retryable', { classifyError: () => 'throw' }, 1],
  ['the backoff delays are exhausted', {}, 3],
  ['`maxAttempts` is reached', { classifyError: () => ({ retryAfterMs: 0 }), maxAttempts: 5 }, 5],
  ['the next delay would end after the deadline', { backoffDelaysMs: [0, 7_200_000] }, 2],
])('throws the last error when %s', async (_, options, attemptCount) => {
  const operation = createOperation()
  const deadline = performance.now() + 3_600_000
  await expect(retryOperation(operation, { ...BACKOFF, deadline, ...options })).rejects.toThrow(
    `failure ${attemptCount}`,
  )
  expect(operation).toHaveBeenCalledTimes(attemptCount)
})

test('waits for `retryAfterMs` without consuming a backoff delay', async () => {
  const decisions = [{ retryAfterMs: 30 }, 'backoff', 'backoff']
  const startTime = performance.now()
  expect(await retryOperation(createOperation(3), { ...BACKOFF, classifyError: () => decisions.shift() })).toBe(
    'result',
  )
  expect(performance.now() - startTime).toBeGreaterThan(20)
})

test('an abort signal interrupts the delay', async () => {
  const operation = createOperation()
  const options = { ...BACKOFF, backoffDelaysMs: [7_200_000], signal: AbortSignal.timeout(5) }
  await expect(retryOperation(operation, options)).rejects.toMatchObject({ name: 'AbortError' })
  expect(operation).toHaveBeenCalledTimes(1)
})
