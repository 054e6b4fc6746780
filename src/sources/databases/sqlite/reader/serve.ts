import { Worker } from 'node:worker_threads'
import { RpcEndpoint } from '../../../../platform/worker-rpc.ts'
import type { ReaderApi, ReaderResult } from './api.ts'
import { Cursor } from './cursor.ts'
import { classifySqliteError } from './errors.ts'
import { runScript } from './script.ts'

/** Kills this process if its parent was killed. It needs a thread, since a running query blocks the main one. */
const WATCHDOG_SOURCE = `setInterval(() => {
  try { process.kill(${process.ppid}, 0) } catch { process.kill(process.pid, 'SIGKILL') }
}, 500)`

/** The entry point of a reader process. It serves `ReaderApi` until the parent closes the channel or kills it. */
export function serveReader(): void {
  new Worker(WATCHDOG_SOURCE, { eval: true }).unref()
  new RpcEndpoint(
    {
      send: (message): void => void process.send?.(message),
      onMessage: (listener): void => void process.on('message', listener),
    },
    createReaderApi(),
  )
}

function createReaderApi(): ReaderApi {
  let cursor: Cursor | undefined
  const closeCursor = (): void => {
    cursor?.close()
    cursor = undefined
  }
  return {
    runScript: (script, databasePath) =>
      toResult(() => {
        closeCursor()
        runScript(script, databasePath)
      }),
    openCursor: (databasePath, sql, counterpart) =>
      toResult(() => {
        closeCursor()
        cursor = new Cursor(databasePath, sql, counterpart)
        return cursor.columns
      }),
    readChunk: () => toResult(() => cursor!.readChunk()),
  }
}

function toResult<T>(operation: () => T): ReaderResult<T> {
  try {
    return { value: operation() }
  } catch (error) {
    return { error: classifySqliteError(error) }
  }
}
