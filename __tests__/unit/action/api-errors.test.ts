import { expect, test } from '@jest/globals'
import { classifyApiError, classifyUploadError, describeUploadFailure } from '../../../src/action/api-errors.ts'

const createHttpError = (status, headers = {}, message = 'No') =>
  Object.assign(new Error(message), { status, response: { headers } })
const createRateLimit = (retryAfterMs) => ({ code: 'rate-limited', params: { retryAfterMs } })
const EXHAUSTED_HEADERS = {
  'x-ratelimit-remaining': '0',
  'x-ratelimit-reset': '40',
  date: new Date(10_000).toUTCString(),
}

test.each([
  ['a lost connection', Object.assign(new Error('closed'), { status: 500 }), { code: 'no-valid-response' }],
  ['a 502', createHttpError(502, { 'retry-after': '1' }), { code: 'server-error', params: { status: 502 } }],
  ['a 403', createHttpError(403), { code: 'client-error', params: { status: 403 } }],
  ['a 403 with `retry-after`', createHttpError(403, { 'retry-after': '2' }), createRateLimit(2000)],
  ['a secondary rate limit', createHttpError(403, {}, 'secondary rate limit'), createRateLimit(60_000)],
  ['a GraphQL rate limit', Object.assign(new Error('No'), { headers: EXHAUSTED_HEADERS }), createRateLimit(30_000)],
])('classifyApiError classifies %s', (_, error, expected) => {
  expect(classifyApiError(error)).toEqual(expected)
})

test.each([
  ['Failed to CreateArtifact: Received non-retryable error: Failed request: (409) Conflict', 'name-conflict'],
  ['Failed to CreateArtifact: Unable to make request: ECONNRESET', 'connection-reset'],
  ['Failed to CreateArtifact: Artifact storage quota has been hit.', 'quota-exceeded'],
  ['Unable to get the ACTIONS_RUNTIME_TOKEN env variable', 'no-artifact-service'],
  ['Failed to CreateArtifact: Received non-retryable error: Failed request: (403) Forbidden', 'service-error'],
])('classifyUploadError classifies %j as %s', (message, code) => {
  expect(classifyUploadError(new Error(message)).code).toBe(code)
})

test('an upload failure contains no signed URL', () => {
  const failure = classifyUploadError(new Error('PUT http://127.0.0.1/blob?sig=signature failed\nsig=signature'))
  expect(describeUploadFailure(failure)).toContain('`PUT a URL failed`')
  expect(JSON.stringify(failure)).not.toContain('signature')
})
