import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { constants } from 'node:os'

/** `SIGBREAK` exists only on Windows. */
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const

/** A returned promise delays termination, so it must settle promptly. */
type Cleanup = () => void | Promise<void>

const cleanups = new Set<Cleanup>()
let isListening = false
let isStopping = false

/**
 * Runs `cleanup` on a termination signal, until `unregisterCleanup` is called. The signal handlers are installed on
 * first use, because a handler delays the signal until a synchronous scan ends. They are never removed, because a
 * pending signal would be lost.
 */
export function registerCleanup(cleanup: Cleanup): void {
  cleanups.add(cleanup)
  if (!isListening) for (const signal of STOP_SIGNALS) process.once(signal, handleSignal)
  isListening = true
}

export function unregisterCleanup(cleanup: Cleanup): void {
  cleanups.delete(cleanup)
}

/** Never resolves after a termination signal, so that the caller starts no work while the cleanups run. */
export async function waitIfStopping(): Promise<void> {
  if (isStopping) await new Promise(() => undefined)
}

function handleSignal(signal: NodeJS.Signals): void {
  isStopping = true
  const pending = [...cleanups].map((cleanup) => cleanup()).filter((result) => result !== undefined)
  const terminateProcess = (): void => {
    // Windows can send only some of these signals.
    if (process.platform === 'win32') process.exit(128 + constants.signals[signal])
    process.kill(process.pid, signal)
    // Keep the event loop alive. Otherwise the process could exit with status 0 before the signal is delivered.
    setTimeout(() => undefined, 1000)
  }
  if (pending.length === 0) terminateProcess()
  else void Promise.allSettled(pending).then(terminateProcess)
}

/** The background subshell blocks on descriptor 3 until the last writer has closed it. */
const REMOVAL_SCRIPT = '(read -r line <&3; command -p rm -rf -- "$1") &'

/**
 * Removes `directory` when this process ends, even by SIGKILL, or when the returned function is called. A shell in a
 * separate process group waits for EOF on a pipe, which the kernel closes. Does nothing if `/bin/sh` is missing.
 */
export function removeOnExit(directory: string): () => void {
  if (process.platform === 'win32') return () => undefined
  const shell = spawn('/bin/sh', ['-c', REMOVAL_SCRIPT, 'sh', directory], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  })
  shell.on('error', () => undefined).unref()
  // `stdio` is not set where the process has run out of descriptors.
  const pipe = (shell.stdio as typeof shell.stdio | undefined)?.[3] as Socket | undefined
  pipe?.on('error', () => undefined).unref()
  return () => void pipe?.destroy()
}
