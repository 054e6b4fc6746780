// The subset of Trino's client protocol that Tracegate uses.

export interface TypeSignature {
  rawType: string
  arguments: (
    | { kind: 'LONG'; value: number }
    | { kind: 'TYPE'; value: TypeSignature }
    | { kind: 'NAMED_TYPE'; value: { fieldName?: { name: string }; typeSignature: TypeSignature } }
  )[]
}

export interface TrinoColumn {
  name: string
  /** The type in SQL syntax. */
  type: string
  typeSignature: TypeSignature
}

export interface ResultPage {
  /** The query ID. */
  id: string
  columns?: TrinoColumn[]
  data?: unknown[][]
  nextUri?: string
  error?: { message?: string; errorName: string; errorType: string; errorLocation?: { lineNumber: number } }
}

/** The query failed. Its message may quote data. */
export class QueryError extends Error {
  readonly errorName: string
  readonly errorType: string
  readonly line: number | undefined

  constructor({ message, errorName, errorType, errorLocation }: NonNullable<ResultPage['error']>) {
    super(message)
    this.errorName = errorName
    this.errorType = errorType
    this.line = errorLocation?.lineNumber
  }
}

/** The response was not a result page. */
export class HttpError extends Error {
  readonly status: number
  readonly retryAfter: string | undefined

  constructor(status: number, retryAfter?: string) {
    super()
    this.status = status
    this.retryAfter = retryAfter
  }
}

/** Values by name, which for a catalog's property is `catalog.name`. */
export type SessionProperties = Record<string, string>

const PROPERTY = /^((?:[\w-]+\.)?\w+):([^]+)$/

/** Parses the JDBC driver's `name:value;catalog.name:value`. Returns undefined if `text` is malformed. */
export function parseSessionProperties(text: string = ''): SessionProperties | undefined {
  const pairs = text.split(';').flatMap((pair) => (pair.trim() === '' ? [] : [PROPERTY.exec(pair.trim())]))
  if (!pairs.every((pair) => pair !== null)) return undefined
  return Object.fromEntries(pairs.map(([, name = '', value = '']) => [name, value]))
}

export function formatSessionHeader(properties: SessionProperties): string {
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join()
}
