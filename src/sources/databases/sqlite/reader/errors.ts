import { getErrorCode } from '../../../../errors/errors.ts'
import { ClassifiedError, createCodeMap, findErrorCode } from '../../common/database-errors.ts'
import type { DatabaseErrorCode, ErrorDetails } from '../../common/error-messages.ts'

/** By SQLite's primary result code, without `SQLITE_`. */
const CODES_BY_RESULT = createCodeMap({
  notDatabaseFile: 'NOTADB',
  corruptFile: 'CORRUPT',
  cannotOpenFile: 'CANTOPEN',
  lockedFile: 'BUSY',
  needsRecovery: 'READONLY',
  constraintFailed: 'CONSTRAINT',
  typeMismatch: 'MISMATCH',
  diskFull: 'FULL',
  valueTooLarge: 'TOOBIG',
})

/** These errors all have the code `SQLITE_ERROR`, or none. */
const CODES_BY_MESSAGE: [RegExp, DatabaseErrorCode][] = [
  [/more than one statement/, 'multipleStatements'],
  [/contains no statements/, 'emptyStatement'],
  [/(parameter values|named parameters?)/, 'unboundParameter'],
  [/syntax error$|^unrecognized token|^incomplete input/, 'syntaxError'],
  [/^no such table/, 'tableNotFound'],
  [/^no such column|has no column named/, 'columnNotFound'],
  [/^ambiguous column name/, 'ambiguousColumn'],
  [/^no such function/, 'functionNotFound'],
  [/^no such (module|collation)/, 'missingExtension'],
  [/values (were supplied|for \d+ columns)|same number of/, 'valueCountMismatch'],
  [/already exists$/, 'alreadyExists'],
  [/^malformed JSON|JSON path/, 'invalidJson'],
  [/^integer overflow/, 'integerOverflow'],
]

const NAME_IN_MESSAGE = /^(?:no such (?:table|column|function)|ambiguous column name): ([^"]+)$/

/** Maps `error` to a code. SQLite's messages can quote cells, so no part of one is kept. */
export function classifySqliteError(error: unknown): ErrorDetails {
  if (error instanceof ClassifiedError) return error.details
  const vendorCode = getErrorCode(error)
  const code =
    CODES_BY_RESULT.get(vendorCode?.split('_')[1] ?? '') ?? findErrorCode(CODES_BY_MESSAGE, getMessage(error))
  return { code: code ?? 'unknown', params: { vendorCode } }
}

/** Also keeps the name in the message. No row has been read at compile time, so it is from the query or the schema. */
export function classifyCompileError(error: unknown): ClassifiedError {
  if (error instanceof ClassifiedError) return error
  const { code, params } = classifySqliteError(error)
  return new ClassifiedError(code, { ...params, name: NAME_IN_MESSAGE.exec(getMessage(error))?.[1] })
}

/** Returns true if SQLite reached the end of the SQL in the middle of a statement. */
export function isIncompleteInput(error: unknown): boolean {
  return getMessage(error) === 'incomplete input'
}

function getMessage(error: unknown): string {
  return error instanceof Error ? error.message : ''
}
