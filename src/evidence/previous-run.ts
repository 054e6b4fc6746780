import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { computeSha256 } from '../text/sha256.ts'
import { BUNDLE_FILES, CHECKSUMS_FILE, EVENTS_FILE, PLAN_FILE, SIGNAL_FILE } from './bundle-files.ts'

/** The files in a directory that have a bundle file's name. */
interface PreviousRun {
  /** Written by a previous run. The signal is first, so that a failure to remove the others leaves no stale GO. */
  runFiles: string[]
  /** Not written by any run. */
  foreignFiles: string[]
  /** Whether the plan file still matches its checksum. */
  isPlanUnmodified: boolean
}

export function findPreviousRun(directory: string): PreviousRun {
  const getStats = (name: string): ReturnType<typeof lstatSync> =>
    lstatSync(join(directory, name), { throwIfNoEntry: false })
  const readText = (name: string): string =>
    getStats(name)?.isFile() ? readFileSync(join(directory, name), 'utf8') : ''
  const checksums = readText(CHECKSUMS_FILE)
  const isFinished = checksums.includes(`  ${SIGNAL_FILE}\n`)
  const hasStarted = readText(EVENTS_FILE).includes('"tool":"tracegate"')

  function isRunFile(name: string): boolean {
    if (isFinished) return name === CHECKSUMS_FILE || name === PLAN_FILE || checksums.includes(`  ${name}\n`)
    // A killed run has no checksums to list its files, and a run that rejected the directory leaves only its signal.
    return hasStarted || (name === SIGNAL_FILE && /"decision":\s*"(NO_|CONDITIONAL_)?GO"/.test(readText(name)))
  }

  const existingFiles = [...new Set([SIGNAL_FILE, ...BUNDLE_FILES.toReversed()])].filter(getStats)
  return {
    runFiles: existingFiles.filter(isRunFile),
    foreignFiles: existingFiles.filter((name) => !isRunFile(name)),
    isPlanUnmodified: checksums.includes(`${computeSha256(readText(PLAN_FILE))}  ${PLAN_FILE}\n`),
  }
}
