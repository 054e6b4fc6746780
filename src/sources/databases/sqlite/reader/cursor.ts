import type { Database, Statement } from 'better-sqlite3'
import type { Column } from '../../../../dataset/column.ts'
import { ChunkWriter, formatHex } from '../../../../text/canonical-csv.ts'
import { encodeText } from '../../../../values/storage-class.ts'
import { ClassifiedError } from '../../common/database-errors.ts'
import { getColumnAlias } from '../../common/statement.ts'
import type { CounterpartKind, CursorChunk } from './api.ts'
import { getStorageClasses, parseDeclaredType } from './column-types.ts'
import { openDatabase } from './database.ts'
import { classifyCompileError } from './errors.ts'
import { rejectTruncatedDatabase } from './truncation.ts'

type Cell = string | bigint | number | Buffer | null

const REPLACEMENT_CHARACTER = Buffer.from('\ufffd')

/** A running query, whose rows are read in chunks of canonical CSV. */
export class Cursor {
  readonly columns: Column[]
  private readonly database: Database
  private readonly sql: string
  private readonly rows: IterableIterator<Cell[]>
  private readonly writer = new ChunkWriter()
  private readonly counterpart: CounterpartKind
  private mayHaveLostBytes = false

  constructor(path: string, sql: string, counterpart: CounterpartKind = 'text') {
    this.sql = sql
    this.counterpart = counterpart
    rejectTruncatedDatabase(path)
    this.database = openDatabase(path, { readonly: true, fileMustExist: true })
    const statement = compileQuery(this.database, sql)
    this.columns = statement.columns().map(({ name, type }) => ({
      name: name.trim(),
      ...parseDeclaredType(type),
      storageClasses: counterpart === 'sqlite' ? getStorageClasses(type) : undefined,
    }))
    this.rows = statement.raw().safeIntegers().iterate()
  }

  readChunk(): CursorChunk {
    const fullChunk = this.fillChunk()
    const chunk = fullChunk ?? this.writer.flush()
    this.mayHaveLostBytes ||= chunk.includes(REPLACEMENT_CHARACTER)
    if (!fullChunk && this.mayHaveLostBytes) this.rejectInvalidText()
    return { chunk, isDone: !fullChunk }
  }

  close(): void {
    this.rows.return?.()
    this.database.close()
  }

  private fillChunk(): Buffer | undefined {
    const { columns, counterpart } = this
    for (let row = this.rows.next(); !row.done; row = this.rows.next()) {
      for (let index = 0; index < columns.length; index++) {
        this.writer.writeField(formatCell(row.value[index] as Cell, columns[index]!, counterpart))
      }
      const chunk = this.writer.endRecord()
      if (chunk) return chunk
    }
    return undefined
  }

  /**
   * Throws if a cell is not valid UTF-8. better-sqlite3 decodes invalid bytes as U+FFFD, which would make two different
   * values equal. Valid text is unchanged by a round trip through the JavaScript function `echo`.
   */
  private rejectInvalidText(): void {
    const aliases = this.columns.map((_, index) => getColumnAlias(index))
    const cases = aliases.map(
      (alias, index) => `when typeof(${alias}) = 'text' and ${alias} <> echo(${alias}) collate binary then ${index}`,
    )
    this.database.function('echo', (text: unknown) => text)
    this.database.prepare(`create temp view tracegate_rows (${aliases.join()}) as ${this.sql}`).run()
    const searchSql = `select i from (select case ${cases.join(' ')} end as i from tracegate_rows) where i is not null`
    const index = this.database.prepare<[], number>(searchSql).pluck().get()
    if (index !== undefined) throw new ClassifiedError('invalidText', { name: this.columns[index]?.name })
  }
}

/**
 * Throws unless SQLite reports that `sql` is read-only and returns rows. The read-only connection is a second check.
 */
function compileQuery(database: Database, sql: string): Statement<[], Cell[]> {
  try {
    const statement = database.prepare<[], Cell[]>(sql)
    if (!statement.readonly || !statement.reader) throw new ClassifiedError('notReadOnly')
    const unnamedIndex = statement.columns().findIndex(({ name, column }) => column === null && name.includes("'"))
    if (unnamedIndex !== -1) throw new ClassifiedError('unnamedLiteral', { columnNumber: unnamedIndex + 1 })
    return statement
  } catch (error) {
    database.close()
    throw classifyCompileError(error)
  }
}

/** Integers arrive as BigInt, and a float's string is its shortest representation. */
function formatCell(cell: Cell, { storageClasses, floatBits }: Column, counterpart: CounterpartKind): string | null {
  if (typeof cell === 'string') return storageClasses === undefined ? cell : encodeText(cell, storageClasses)
  if (typeof cell === 'object') return cell && formatHex(cell)
  // Outside a float column, the shortest representation of a float beyond 2^53 would be parsed as an exact number.
  const isLargeFloat = typeof cell === 'number' && Number.isInteger(cell) && !Number.isSafeInteger(cell)
  return String(isLargeFloat && floatBits === undefined && counterpart !== 'text' ? BigInt(cell) : cell)
}
