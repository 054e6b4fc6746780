import type { Progress, ProgressListener } from '../../schema/run/request.ts'
import { formatCount, quoteName, toSingleLine, truncateText } from '../../text/format.ts'

/** Returns `text` as one line without terminal control characters or workflow commands. */
export function sanitizeLogLine(text: string): string {
  return toSingleLine(text)
    .replaceAll('##[', '## [')
    .replace(/^(\s*):(?=:)/, '$1: ')
}

const STAGE_LABELS = {
  waiting: 'waiting for the sources',
  reading: 'reading',
  comparing: 'comparing',
  listing: 'writing the differences',
}
const LOG_INTERVAL_SECONDS = 5
const BAR_DELAY_SECONDS = 1
const BAR_WIDTH = 20
const CLEAR_LINE = '\r\x1b[K'

function formatProgress({ stage, rows, fraction, seconds }: Progress, comparison: string | undefined): string {
  const parts = [
    STAGE_LABELS[stage],
    rows !== undefined && formatCount(rows, 'row'),
    fraction !== undefined && `${Math.floor(100 * fraction)}%`,
    `${Math.floor(seconds)} s`,
  ]
  return sanitizeLogLine(
    (comparison === undefined ? '' : `${quoteName(comparison)}: `) + parts.filter(Boolean).join(', '),
  )
}

/** Returns a listener that calls `log` with the progress every `LOG_INTERVAL_SECONDS`. */
export function createProgressLog(log: (line: string) => void): ProgressListener {
  let lastInterval = 0
  return (progress, comparison) => {
    const interval = Math.floor((progress?.seconds ?? 0) / LOG_INTERVAL_SECONDS)
    if (progress && interval > lastInterval) log(formatProgress(progress, comparison))
    lastInterval = interval
  }
}

/** Returns a listener that redraws one terminal line, and clears it when the comparison ends. */
export function createProgressBar(write: (text: string) => void, getTerminalWidth: () => number): ProgressListener {
  let isShown = false
  return (progress, comparison) => {
    const wasShown = isShown
    isShown = progress !== undefined && progress.seconds >= BAR_DELAY_SECONDS
    if (!progress || !isShown) return wasShown ? write(CLEAR_LINE) : undefined
    const { fraction } = progress
    const bar =
      fraction === undefined ? '' : `[${'#'.repeat(Math.floor(BAR_WIDTH * fraction)).padEnd(BAR_WIDTH, '.')}] `
    write(CLEAR_LINE + truncateText(bar + formatProgress(progress, comparison), getTerminalWidth() - 1))
  }
}
