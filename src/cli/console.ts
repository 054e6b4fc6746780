import { styleText } from 'node:util'
import { createProgressBar, createProgressLog, sanitizeLogLine } from '../report/terminal/log.ts'
import type { Reason } from '../schema/evidence/signal.ts'
import type { ProgressListener } from '../schema/run/request.ts'

const VERDICT_COLORS = {
  GO: 'green',
  PASS: 'green',
  CONDITIONAL_GO: 'yellow',
  AMBIGUOUS: 'yellow',
  NO_GO: 'red',
  FAIL: 'red',
} as const

/** Prints `text`. On a terminal, its first line has the color of `verdict`. */
export function printVerdict(text: string, verdict: keyof typeof VERDICT_COLORS): void {
  const colorize = (line: string): string =>
    process.stdout.isTTY ? styleText(['bold', VERDICT_COLORS[verdict]], line) : line
  process.stdout.write(text.replace(/^.*/, colorize))
}

export function printLines(lines: (string | false)[], verdict?: keyof typeof VERDICT_COLORS): void {
  const text = lines.map((line) => (line === false ? '' : `${sanitizeLogLine(line)}\n`)).join('')
  if (verdict) printVerdict(text, verdict)
  else process.stdout.write(text)
}

export function printProgress(line: string): void {
  process.stderr.write(`${sanitizeLogLine(line)}\n`)
}

export function createProgressListener(): ProgressListener {
  const { stderr, env } = process
  if (!stderr.isTTY || env.CI !== undefined || env.TERM === 'dumb') return createProgressLog(printProgress)
  return createProgressBar(
    (text) => stderr.write(text),
    () => stderr.columns || 80,
  )
}

export function printError({ message }: Reason): void {
  printProgress(`error: ${message}`)
}
