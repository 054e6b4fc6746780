import type { Column } from '../../../dataset/column.ts'
import { ClassifiedError } from '../common/database-errors.ts'
import type { Driver, Session } from '../common/session.ts'
import type { ReaderProcess } from './reader-process.ts'
import type { CounterpartKind, ReaderResult } from './reader/api.ts'

export interface SqliteAddress {
  /** Returns a running reader process, which later sessions of the same side reuse. */
  startReader: () => ReaderProcess
  /** The absolute path of the database file. */
  path: string
  /** SQL that `connect` runs to create the database. */
  script?: string
  counterpart?: CounterpartKind
}

class SqliteSession implements Session {
  private readonly address: SqliteAddress
  private readonly reader: ReaderProcess
  private state: 'idle' | 'busy' | 'closed' = 'idle'

  constructor(address: SqliteAddress) {
    this.address = address
    this.reader = address.startReader()
  }

  async connect(): Promise<void> {
    const { script, path } = this.address
    if (script !== undefined) await this.callReader(() => this.reader.rpc.call('runScript', script, path))
  }

  describe(statement: string): Promise<Column[]> {
    const { path, counterpart } = this.address
    return this.callReader(() => this.reader.rpc.call('openCursor', path, statement, counterpart))
  }

  async *readChunks(): AsyncGenerator<Buffer> {
    for (let isDone = false; !isDone;) {
      const result = await this.callReader(() => this.reader.rpc.call('readChunk'))
      isDone = result.isDone
      yield result.chunk
    }
  }

  /** A running statement can be cancelled only by killing its process. An idle process stays for the next session. */
  async close(): Promise<void> {
    const isBusy = this.state === 'busy'
    this.state = 'closed'
    if (isBusy) await this.reader.kill()
  }

  private async callReader<T>(call: () => Promise<ReaderResult<T>>): Promise<T> {
    // After `close`, the process's cursor may belong to another session.
    if (this.state === 'closed') throw new ClassifiedError('runStopped')
    this.state = 'busy'
    const result = await call()
    if (this.state === 'busy') this.state = 'idle'
    if ('error' in result) throw new ClassifiedError(result.error.code, result.error.params)
    return result.value
  }
}

export const driver: Driver<SqliteAddress> = {
  createSession: (address) => new SqliteSession(address),
  // The reader process classifies SQLite's errors, so any error that arrives here is unexpected.
  classifyError: () => ({ code: 'unknown' }),
}
