import { getErrorCode, TracegateError } from '../../../errors/errors.ts'
import {
  formatErrorDetails,
  type DatabaseErrorCode,
  type ErrorDetails,
  type ErrorParams,
  type TlsParameters,
} from './error-messages.ts'

/** An error that Tracegate raised itself, so it needs no classification and its parameters are safe to show. */
export class ClassifiedError extends Error {
  readonly details: ErrorDetails

  constructor(code: DatabaseErrorCode, params?: ErrorParams) {
    super(formatErrorDetails({ code, params }))
    this.details = { code, params }
  }
}

/** The part of a driver that handles the errors of its client library. */
export interface ErrorClassifier {
  tlsParameters?: TlsParameters
  /** Maps `error` to a code. `statement` is the one that was being described, or else empty. */
  classifyError(error: Error, statement: string): ErrorDetails
}

/** A statement of which no row has been read yet, so a name in its error is from the SQL and is not a cell value. */
export interface StatementContext {
  statement: string
  /** Maps a line of the statement to its location in the user's `query` or `where`. */
  locateLine?: (line: number) => string | undefined
}

const NETWORK_ERROR_CODES: [RegExp, DatabaseErrorCode][] = [
  [/^(ECONNREFUSED|ENOTFOUND|EAI_\w+|E(HOST|NET)UNREACH|EADDRNOTAVAIL|ENOENT|ETIMEDOUT)$/, 'unreachable'],
  [/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE)$/, 'connectionLost'],
  [/ALTNAME/, 'hostNameMismatch'],
  [/^(EPROTO|ERR_SSL_WRONG_VERSION_NUMBER|ERR_SSL_PACKET_LENGTH_TOO_LONG)$/, 'tlsUnsupported'],
  [/^ERR_(O?SSL|TLS)_/, 'tlsHandshake'],
  [/CERT|^UNABLE_TO_/, 'untrustedCertificate'],
]

/** Inverts space-separated lists of vendor codes into a map from each vendor code to its error code. */
export function createCodeMap(vendorCodes: Partial<Record<DatabaseErrorCode, string>>): Map<string, DatabaseErrorCode> {
  const entries = Object.entries(vendorCodes) as [DatabaseErrorCode, string][]
  return new Map(entries.flatMap(([code, list]) => list.split(' ').map((vendorCode) => [vendorCode, code] as const)))
}

/** Returns the code of the first of `patterns` that matches `text`. */
export function findErrorCode(patterns: [RegExp, DatabaseErrorCode][], text: string): DatabaseErrorCode | undefined {
  return patterns.find(([pattern]) => pattern.test(text))?.[1]
}

/** Classifies an error of the client library, the server or the network, and drops each parameter that could be data. */
export function getErrorDetails(error: unknown, classifier: ErrorClassifier, statement?: string): ErrorDetails {
  if (error instanceof ClassifiedError) return error.details
  const { code, params = {} } = classifier.classifyError(error as Error, statement ?? '')
  const systemCode = getErrorCode(error) ?? ''
  const { vendorCode = systemCode, name = '', line } = params
  // Text in double quotes may be a value that the user intended as a string literal.
  const isIdentifier = /^[\w$]+$/.test(name) && statement?.includes(`"${name}"`) === false
  return {
    code: code === 'unknown' ? (findErrorCode(NETWORK_ERROR_CODES, systemCode) ?? code) : code,
    params: {
      vendorCode: /^[\w ]{1,60}$/.test(vendorCode) ? vendorCode : undefined,
      name: isIdentifier ? name : undefined,
      line,
    },
  }
}

/** Returns the user-facing error for a failure to read `subject`, with the line where the database gave one. */
export function createSourceError(
  subject: string,
  details: ErrorDetails,
  tls?: TlsParameters,
  context?: StatementContext,
): TracegateError {
  const { line, scriptLine } = details.params ?? {}
  const statementLocation = line === undefined ? undefined : context?.locateLine?.(line)
  const location = scriptLine === undefined ? statementLocation : `line ${scriptLine}`
  const prefix = location === undefined ? '' : `at ${location}, `
  return new TracegateError('source-error', `Cannot read ${subject}: ${prefix}${formatErrorDetails(details, tls)}`)
}
