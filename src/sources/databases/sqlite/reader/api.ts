import type { Column } from '../../../../dataset/column.ts'
import type { ErrorDetails } from '../../common/error-messages.ts'

/** What a query's rows are compared with. `typed` is any other database, or a Parquet file. */
export type CounterpartKind = 'sqlite' | 'typed' | 'text'

/** An error is returned as a value, since the RPC layer does not preserve the parameters of a thrown one. */
export type ReaderResult<T> = { value: T } | { error: ErrorDetails }

export interface CursorChunk {
  chunk: Buffer
  /** This is the last chunk of the result. */
  isDone: boolean
}

/** The methods of a reader process. It has at most one cursor, which `runScript` and `openCursor` close. */
export interface ReaderApi {
  runScript(script: string, databasePath: string): ReaderResult<void>
  openCursor(databasePath: string, sql: string, counterpart?: CounterpartKind): ReaderResult<Column[]>
  /** Reads one chunk for each call, which gives backpressure. */
  readChunk(): ReaderResult<CursorChunk>
}
