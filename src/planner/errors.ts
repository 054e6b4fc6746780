import { APIConnectionError, APIError } from 'openai'
import type { Response } from 'openai/resources/responses/responses'
import { getErrorCode, TracegateError } from '../errors/errors.ts'
import { formatInteger, quoteName } from '../text/format.ts'
import { redactSecretPatterns } from '../text/secrets.ts'

const MAX_QUOTE_LENGTH = 300

export const UNEXPECTED_RESPONSE = 'the response is not in the format of the Responses API. Check `OPENAI_BASE_URL`'

/** `reason` is a clause with the cause, followed by the remediation, without a final period. */
export function createPlannerError(reason: string): TracegateError {
  return new TracegateError('planner-error', `The planner returned no plan: ${reason}.`)
}

/** Redacts, truncates and quotes `text` from a model or its server, for use in a message. */
export function quoteServerText(text: unknown): string {
  return quoteName(redactSecretPatterns(String(text)), MAX_QUOTE_LENGTH)
}

interface RequestContext {
  model: string
  maxAttempts: number
  /** Like `quoteServerText`, and also removes the API key. */
  quoteMessage: (text: unknown) => string
}

/** Describes an `error` from the OpenAI client. The client's message is not used, as it can contain the key or URL. */
export function describeRequestError(error: unknown, { model, maxAttempts, quoteMessage }: RequestContext): string {
  const attempts = `${maxAttempts} attempts`
  if (error instanceof APIConnectionError) {
    const code = getErrorCode((error.cause as Error | undefined)?.cause)
    return `the API could not be reached in ${attempts}${code ? ` (${code})` : ''}. Check the network and \`OPENAI_BASE_URL\``
  }
  if (!(error instanceof APIError)) return UNEXPECTED_RESPONSE
  const { status = 0, code, error: body } = error as APIError<number, Headers, { message?: unknown } | undefined>
  // The body of a 401 contains part of the key.
  if (status === 401) return 'the API rejected the key (401). Check that it is complete and not revoked'
  if (status === 429 && code === 'insufficient_quota') return "the key's quota is exhausted (429). Check its billing"
  if (status >= 500) return `the API failed in ${attempts} (${status}). Try again later`
  const detail = body?.message === undefined ? '' : `: ${quoteMessage(body.message)}`
  if (status === 429)
    return `the API's rate limit was exceeded in ${attempts} (429${detail}). Try again later, or raise that limit`
  const remediation =
    status === 404
      ? `Check that the key may use the model ${quoteName(model)}, and that any \`OPENAI_BASE_URL\` ends in \`/v1\``
      : `Fix that error, or try a model other than ${quoteName(model)}`
  return `the API rejected the request (${status}${detail}). ${remediation}`
}

/** Describes a refusal or an unfinished `response`, for which the client does not throw. Otherwise returns undefined. */
export function describeResponseError(response: Response, maxOutputTokens: number): string | undefined {
  const { status, output, error, incomplete_details: details } = response
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []))
  const refusalPart = parts.find((part) => part.type === 'refusal')
  if (refusalPart)
    return `the model refused (${quoteServerText(refusalPart.refusal)}). Check the change for content that it may reject`
  if (status === 'incomplete' && details?.reason === 'max_output_tokens') {
    const limit = `the limit of ${formatInteger(maxOutputTokens)} output tokens`
    return `the response is incomplete, as it reached ${limit}. Try again, or use another model`
  }
  if (status === 'incomplete')
    return `the response is incomplete (${quoteServerText(details?.reason ?? 'no reason')}). Try again`
  if (status === undefined || status === 'completed') return undefined
  const detail = error ? ` (${quoteServerText(error.message)})` : ''
  return `the response has the status ${quoteServerText(status)}${detail}. Try again`
}
