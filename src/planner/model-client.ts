import OpenAI from 'openai'
import type { Response, ResponseCreateParamsNonStreaming } from 'openai/resources/responses/responses'
import * as z from 'zod'
import { createUsageError } from '../errors/errors.ts'
import { parseTimeoutMs } from '../schema/config/timeout.ts'
import { quoteName } from '../text/format.ts'
import { redactKey } from '../text/secrets.ts'
import { createPlannerError, describeRequestError, quoteServerText, UNEXPECTED_RESPONSE } from './errors.ts'

export interface ModelSettings {
  model: string
  /** Overrides `OPENAI_API_KEY`. */
  apiKey?: string
  /** The time limit for one response, including retries. */
  timeout: string
  /** Sends the literals and comments of the change to the model. */
  sendLiterals?: boolean
}

type ModelRequest = Pick<ResponseCreateParamsNonStreaming, 'instructions' | 'input' | 'tools' | 'tool_choice' | 'text'>

export const MAX_OUTPUT_TOKENS = 32_000
const MAX_ATTEMPTS = 3

const OPENAI_HOST = /(?:^|\.)api\.openai\.com$/

/** The fields of a response that the planner relies on. The OpenAI client validates none of them. */
const responseSchema = z.object({
  model: z.string().optional(),
  output: z.array(
    z.union([
      z.object({ type: z.literal('message'), content: z.array(z.object({ type: z.string() })) }),
      z.object({ type: z.literal('function_call'), call_id: z.string() }),
      z.object({ type: z.literal('reasoning') }),
    ]),
  ),
  usage: z.object({ input_tokens: z.int().min(0), output_tokens: z.int().min(0) }).nullish(),
})

function parseBaseUrl(): URL | null {
  return URL.parse(process.env.OPENAI_BASE_URL?.trim() || 'https://api.openai.com')
}

/** Returns `other` if `OPENAI_BASE_URL` names a host that is not OpenAI's. */
export function classifyEndpoint(): 'openai' | 'other' {
  return OPENAI_HOST.test(parseBaseUrl()?.hostname ?? '') ? 'openai' : 'other'
}

/** Calls the Responses API. The API key is removed from every request body, response and error. */
export class ModelClient {
  private readonly settings: ModelSettings
  private readonly apiKey: string
  private readonly client: OpenAI
  /** The HTTP status of the latest attempt. Undefined while an attempt is in flight. */
  private lastStatus: number | undefined

  /** Throws a usage error if the API key or `OPENAI_BASE_URL` is invalid. */
  constructor(settings: ModelSettings) {
    this.settings = settings
    this.apiKey = (settings.apiKey ?? process.env.OPENAI_API_KEY ?? '').trim()
    const keySettings = "`OPENAI_API_KEY`, or the Action's `openai-api-key`"
    if (this.apiKey === '') throw createUsageError(`The planner needs a key. Set ${keySettings}.`)
    if (/[^!-~]/.test(this.apiKey))
      throw createUsageError(`The key contains whitespace or a non-ASCII character. Check ${keySettings}.`)
    const url = parseBaseUrl()
    if (!url || !/^https?:$/.test(url.protocol) || url.username !== '' || url.password !== '') {
      throw createUsageError(
        '`OPENAI_BASE_URL` must be an `https://` or `http://` URL, with no user or password in it.',
      )
    }
    this.client = new OpenAI({
      apiKey: this.apiKey,
      maxRetries: MAX_ATTEMPTS - 1,
      timeout: parseTimeoutMs(settings.timeout),
      // Overrides `OPENAI_LOG`, which would print each request in the command's output.
      logLevel: 'off',
      fetch: async (...request): Promise<globalThis.Response> => {
        this.lastStatus = undefined
        const response = await fetchWithoutTimeout(...request)
        this.lastStatus = response.status
        return response
      },
    })
  }

  /** Sends `request`, with retries. Throws the reason of `deadline` if that aborts, and otherwise a planner error. */
  async createResponse(request: ModelRequest, deadline: AbortSignal): Promise<Response> {
    const { model, timeout } = this.settings
    // The client's timeout restarts with each retry, and excludes the delays between retries.
    const timeoutSignal = AbortSignal.timeout(parseTimeoutMs(timeout))
    const body: ResponseCreateParamsNonStreaming = {
      ...request,
      model,
      store: false,
      // With `store: false`, this carries the model's reasoning from one request to the next.
      include: ['reasoning.encrypted_content'],
      max_output_tokens: MAX_OUTPUT_TOKENS,
    }
    let response: unknown
    try {
      const options = { signal: AbortSignal.any([timeoutSignal, deadline]) }
      response = this.redactApiKey(await this.client.responses.create(this.redactApiKey(body), options))
    } catch (error) {
      deadline.throwIfAborted()
      if (timeoutSignal.aborted) throw createPlannerError(this.describeTimeout())
      const quoteMessage = (text: unknown): string => quoteServerText(this.redactApiKey(text))
      throw createPlannerError(describeRequestError(error, { model, maxAttempts: MAX_ATTEMPTS, quoteMessage }))
    }
    if (!responseSchema.safeParse(response).success) throw createPlannerError(UNEXPECTED_RESPONSE)
    return response as Response
  }

  private describeTimeout(): string {
    const cause =
      (this.lastStatus ?? 0) >= 400
        ? `requested (${this.lastStatus}) a retry delay longer than the timeout of`
        : 'did not respond within'
    const remediation = "Try again, or raise `--timeout` or the Action's `planner-timeout`"
    return `the API ${cause} ${quoteName(this.settings.timeout)}. ${remediation}`
  }

  private redactApiKey<T>(value: T): T {
    return JSON.parse(redactKey(JSON.stringify(value), this.apiKey)) as T
  }
}

/** The part of undici's `Dispatcher` that `fetch` uses. */
interface Dispatcher {
  dispatch: (options: object, handler: unknown) => boolean
}

/** The key under which every copy of undici, including Node's, stores the global agent and its proxy settings. */
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1')

const dispatcher: Dispatcher = {
  dispatch(options, handler): boolean {
    const agent = Reflect.get(globalThis, GLOBAL_DISPATCHER) as Dispatcher
    return agent.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler)
  },
}

/** Calls `fetch` without its 300-second header and body timeouts, so that only `init.signal` ends the request. */
function fetchWithoutTimeout(input: string | URL | Request, init?: RequestInit): Promise<globalThis.Response> {
  const options = { ...init, dispatcher } as RequestInit
  return fetch(input, options)
}
