import { fork, type ChildProcess, type Serializable } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { RpcEndpoint } from '../../../platform/worker-rpc.ts'
import { ClassifiedError } from '../common/database-errors.ts'
import type { ReaderApi } from './reader/api.ts'

/** The maximum wait for a killed process to exit. */
const EXIT_TIMEOUT_MS = 3000

/** A child process that runs SQLite. A thread would not do, since only killing a process interrupts a running query. */
export class ReaderProcess {
  readonly rpc: RpcEndpoint<ReaderApi>
  private readonly child: ChildProcess
  private exitPromise: Promise<unknown> | undefined

  constructor() {
    const entryPath = join(import.meta.dirname, 'sqlite-reader.js')
    const child = (this.child = fork(entryPath, { serialization: 'advanced', stdio: 'ignore', execArgv: [] }))
    this.rpc = new RpcEndpoint({
      send: (message): void => void child.send(message as Serializable),
      onMessage: (listener): void => void child.on('message', listener),
    })
    const failCalls = (): void => this.rpc.fail(new ClassifiedError('readerDied'))
    child.on('exit', failCalls).on('error', failCalls)
  }

  get isRunning(): boolean {
    return this.child.connected && !this.rpc.failure && !this.exitPromise
  }

  /** Resolves when the process has exited, and so has closed its files. It never rejects. */
  async kill(): Promise<void> {
    const { child } = this
    this.exitPromise ??= child.kill('SIGKILL')
      ? once(child, 'exit', { signal: AbortSignal.timeout(EXIT_TIMEOUT_MS) }).catch(() => undefined)
      : Promise.resolve()
    await this.exitPromise
  }
}
