import type { ServerAddress } from '../common/address.ts'
import { createCodeMap } from '../common/database-errors.ts'
import type { ErrorDetails } from '../common/error-messages.ts'
import type { Driver } from '../common/session.ts'
import { HttpError, QueryError } from './protocol.ts'
import { TrinoSession } from './session.ts'
import { INVALID_UTF8_MESSAGE } from './value-formats.ts'

/** By Trino's error name or error type, or by HTTP status. */
const ERROR_CODES = createCodeMap({
  loginFailed: '401 403',
  databaseNotFound: 'CATALOG_NOT_FOUND SCHEMA_NOT_FOUND',
  permissionDenied: 'PERMISSION_DENIED',
  syntaxError: 'SYNTAX_ERROR',
  unboundParameter: 'INVALID_PARAMETER_USAGE',
  tableNotFound: 'TABLE_NOT_FOUND',
  columnNotFound: 'COLUMN_NOT_FOUND',
  ambiguousColumn: 'AMBIGUOUS_NAME',
  ungroupedColumn: 'EXPRESSION_NOT_AGGREGATE',
  invalidView: 'INVALID_VIEW VIEW_IS_STALE',
  functionNotFound: 'FUNCTION_NOT_FOUND TYPE_MISMATCH',
  invalidValue:
    'INVALID_CAST_ARGUMENT INVALID_FUNCTION_ARGUMENT INVALID_LITERAL DIVISION_BY_ZERO NUMERIC_VALUE_OUT_OF_RANGE',
  unavailable: '429 502 503 504 QUERY_QUEUE_FULL SERVER_STARTING_UP NO_NODES_AVAILABLE',
  resourcesExhausted: 'INSUFFICIENT_RESOURCES',
  cancelled: 'USER_CANCELED ADMINISTRATIVELY_KILLED ADMINISTRATIVELY_PREEMPTED EXCEEDED_TIME_LIMIT ABANDONED_QUERY',
  connectionLost:
    '410 SERVER_SHUTTING_DOWN REMOTE_HOST_GONE REMOTE_TASK_ERROR PAGE_TRANSPORT_TIMEOUT TOO_MANY_REQUESTS_FAILED',
  invalidSessionProperty: 'INVALID_SESSION_PROPERTY',
  unqualifiedTable: 'MISSING_CATALOG_NAME MISSING_SCHEMA_NAME',
})

function classifyError(error: Error): ErrorDetails {
  if (error instanceof HttpError)
    return {
      code: ERROR_CODES.get(String(error.status)) ?? 'httpStatus',
      params: { vendorCode: `HTTP ${error.status}` },
    }
  if (!(error instanceof QueryError)) return { code: error.name === 'SyntaxError' ? 'connectionLost' : 'unknown' }
  const { message, errorName, errorType, line = 0 } = error
  if (message === INVALID_UTF8_MESSAGE) return { code: 'invalidText' }
  if (/^line [\d:]+ Cannot cast .* to (?:varchar|json)$/.test(message)) return { code: 'uncastableType' }
  if (message.startsWith('Session property catalog')) return { code: 'invalidSessionProperty' }
  const [, name] = /^line [\d:]+ (?:Table|Column|Function) '(?:[^'.]*\.)*([^'.]+)'/.exec(message) ?? []
  // The opening parenthesis adds one line before the statement.
  const params = { vendorCode: errorName, name, line: line > 1 ? line - 1 : undefined }
  return { code: ERROR_CODES.get(errorName) ?? ERROR_CODES.get(errorType) ?? 'unknown', params }
}

export const driver: Driver<ServerAddress> = {
  tlsParameters: { caFile: 'SSLTrustStorePath', noVerify: 'SSLVerification=NONE', disable: 'SSL=false' },
  createSession: (address) => new TrinoSession(address),
  classifyError,
}
