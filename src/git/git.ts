import { spawn } from 'node:child_process'
import { buffer } from 'node:stream/consumers'
import { createGitEnvironment, type GitSettings } from './environment.ts'

/** Long enough to fetch a large commit. */
const TIMEOUT_MS = 10 * 60_000

export interface GitOptions {
  input?: string
  settings?: GitSettings
}

/** Runs git in `directory`. Returns its stdout, or undefined if it fails or is not installed. */
export function runGit(directory: string, args: string[], options: GitOptions = {}): Promise<Buffer | undefined> {
  return buffer(streamGit(directory, args, options)).catch(() => undefined)
}

/** Yields git's stdout, and throws if git fails. Stderr is discarded, because it may contain a URL. */
export async function* streamGit(
  directory: string,
  args: string[],
  { input, settings = [] }: GitOptions,
): AsyncGenerator<Buffer> {
  // By default, Windows searches the working directory for `git` first, and the pull request controls that directory.
  // It reads this variable from the parent process, not from the child's environment.
  process.env.NoDefaultCurrentDirectoryInExePath = '1'
  const child = spawn('git', ['-C', directory, ...args], {
    env: createGitEnvironment(settings),
    stdio: ['pipe', 'pipe', 'ignore'],
  })
  const timer = setTimeout(() => child.kill(), TIMEOUT_MS)
  const exitStatus = new Promise((resolve) => child.on('error', resolve).on('close', resolve))
  void exitStatus.then(() => clearTimeout(timer))
  // If git exits early, the write fails with EPIPE. The exit status reports that failure.
  child.stdin.on('error', () => undefined).end(input)
  yield* child.stdout as AsyncIterable<Buffer>
  if ((await exitStatus) !== 0) throw new Error('git failed')
}

/** Half of the 32,767 characters that Windows allows a command line, to leave space for quoting. */
const MAX_BATCH_LENGTH = 16_000

/**
 * Splits the distinct `paths` into batches that each fit on a command line. It never returns an empty batch, which git
 * would interpret as all paths.
 */
export function splitPathBatches(paths: string[]): string[][] {
  const batches: string[][] = []
  let remainingLength = 0
  for (const path of new Set(paths)) {
    if (path.length >= remainingLength) {
      batches.push([])
      remainingLength = MAX_BATCH_LENGTH
    }
    batches.at(-1)!.push(path)
    remainingLength -= path.length + 1
  }
  return batches
}
