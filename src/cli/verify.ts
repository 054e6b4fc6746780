import { verifyBundle } from '../evidence/verification.ts'
import { formatShortCommit } from '../policy/checkout-text.ts'
import { formatCount, formatNameList, quoteName } from '../text/format.ts'
import { printLines } from './console.ts'

/** Returns the exit status. */
export function runVerifyCommand(directory: string): number {
  const verification = verifyBundle(directory)

  if ('errors' in verification) {
    printLines(
      [`Bundle ${quoteName(directory)} failed verification:`, ...verification.errors.map((error) => `  ${error}`)],
      'FAIL',
    )
    return 1
  }
  const { evidence, fileCount, uncheckedFiles, isCurrentVersion } = verification
  const { run, release_signal: signal } = evidence
  const commit = run.commits.head === null ? '' : ` for commit ${formatShortCommit(run.commits.head)}`
  const lines = [
    `Bundle ${quoteName(directory)} passed verification. It records ${signal.decision}${commit}, at ${run.time}.`,
    `Its ${formatCount(fileCount, 'file')} are intact, and its eval, gates and signal follow from its config, plan and findings.`,
    !isCurrentVersion &&
      `It records version ${quoteName(run.version)}, so only its verdicts were checked, not its message text.`,
    uncheckedFiles.length > 0 && `Not part of the bundle, so not checked: ${formatNameList(uncheckedFiles)}.`,
    'Verification does not prove who created it, that the findings match the data, or that anyone approved.',
  ]
  printLines(lines, 'PASS')
  return 0
}
