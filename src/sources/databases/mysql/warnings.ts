import { ClassifiedError } from '../common/database-errors.ts'

/** A row of SHOW WARNINGS. Its message may quote data. */
export type Warning = [level: string, code: number, message: string]

/** These are about the statement's syntax, and do not affect its result. */
const DEPRECATION_CODES = [1287, 1681, 3005, 3719, 3720, 3778, 4067, 4068]

const TRUNCATION_CODES = [1260, 1301, 1931]
const CHARSET_CONVERSION_CODES = [1300, 1977, 3854]

/**
 * Throws if `warnings` show that the result may be incomplete or altered. Where other databases fail, MySQL drops rows
 * or returns NULL, 0 or `?`, and only warns, so two different sides could compare equal. `totalCount` includes the
 * warnings beyond `max_error_count`, which are not listed. On MySQL only an administrator can raise that limit.
 */
export function checkWarnings(warnings: Warning[], totalCount: number): void {
  const codes = warnings.flatMap(([level, code]) => (level === 'Note' || DEPRECATION_CODES.includes(code) ? [] : code))
  const truncationCode = codes.find((code) => TRUNCATION_CODES.includes(code))
  if (truncationCode !== undefined)
    throw new ClassifiedError('truncationWarning', { vendorCode: `warning ${truncationCode}` })
  if (codes.some((code) => CHARSET_CONVERSION_CODES.includes(code))) throw new ClassifiedError('invalidText')
  if (codes.length > 0) throw new ClassifiedError('valueWarning', { vendorCode: `warning ${codes[0]}` })
  if (totalCount > warnings.length) throw new ClassifiedError('unlistedWarnings')
}
