import { countLineEnds } from '../../../../text/canonical-csv.ts'
import { ClassifiedError } from '../../common/database-errors.ts'
import { COMMENT, QUOTED_OR_COMMENT } from '../../common/statement.ts'
import { openDatabase } from './database.ts'
import { classifySqliteError, isIncompleteInput } from './errors.ts'

const TOKEN = new RegExp(String.raw`${QUOTED_OR_COMMENT}|\[[^\]]*\]|;|$`, 'g')
const LEADING_TRIVIA = new RegExp(String.raw`^(?:\s+|${COMMENT})*`)
const FILE_ACCESS_STATEMENT = /^(?:attach\b|vacuum\b[^]*\binto\b)/i

/** Creates the database at `path` from `script`. It runs one statement at a time, so that an error has a line number. */
export function runScript(script: string, path: string): void {
  const database = openDatabase(path, {})
  let statementStart = 0
  try {
    // A dump restores a virtual table by writing to the schema, which better-sqlite3 forbids by default.
    database.unsafeMode()
    // Foreign keys are off in the `sqlite3` shell, for which scripts and dumps are written.
    database.exec('pragma foreign_keys = off; pragma journal_mode = memory; pragma synchronous = off')
    for (const { 0: token, index } of script.matchAll(TOKEN)) {
      if (token !== ';' && token !== '') continue
      statementStart += LEADING_TRIVIA.exec(script.slice(statementStart, index))?.[0].length ?? 0
      const statement = script.slice(statementStart, index + 1)
      if (statement.startsWith('.')) throw new ClassifiedError('dotCommand')
      if (FILE_ACCESS_STATEMENT.test(statement)) throw new ClassifiedError('externalFile')
      try {
        database.exec(statement)
        statementStart = index + 1
      } catch (error) {
        // A semicolon in a trigger's body does not end the statement, so it is retried up to the next one.
        if (token === '' || !isIncompleteInput(error)) throw error
      }
    }
    if (database.inTransaction) throw new ClassifiedError('openTransaction')
  } catch (error) {
    const { code, params } = classifySqliteError(error)
    throw new ClassifiedError(code, { ...params, scriptLine: countLineEnds(script.slice(0, statementStart)) + 1 })
  } finally {
    database.close()
  }
}
