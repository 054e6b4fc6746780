import type { Evidence } from '../schema/evidence/evidence.ts'
import { DEFAULT_CONFIG, DEFAULT_OUTPUT_DIRECTORY } from '../schema/run-options.ts'
import { quoteName } from '../text/format.ts'

const MAX_COMMAND_LENGTH = 1000
const COMMIT_DIGITS = 12
/** A model would propose a different plan each time, so a reproduction uses the plan in the evidence. */
const SAVED_PLAN_PATH = `${DEFAULT_OUTPUT_DIRECTORY}/validation-plan.json`

/** Formats a command line that is safe to paste into a POSIX shell. */
function formatCommand(args: string[]): string {
  return quoteName(['tracegate', ...args.map(quoteShellArgument)].join(' '), MAX_COMMAND_LENGTH)
}

function getConfigArguments({ run: { options } }: Evidence): string[] {
  return options.config === DEFAULT_CONFIG ? [] : [options.config]
}

export function formatAcceptCommand(evidence: Evidence, bundle: string = DEFAULT_OUTPUT_DIRECTORY): string {
  const fromOption = bundle === DEFAULT_OUTPUT_DIRECTORY ? [] : ['--from', bundle]
  return formatCommand(['accept', ...getConfigArguments(evidence), ...fromOption, '--reason', 'WHY'])
}

export function formatRunCommand(evidence: Evidence): string {
  const { run, config, release_signal: signal } = evidence
  const formatOption = (name: string, value: string | undefined): string[] => (value === undefined ? [] : [name, value])
  const only = signal.left_out.length > 0 ? Object.keys(config?.comparisons ?? {}) : []
  const isUnplanned = evidence.planning !== null && evidence.validation_plan === null
  return formatCommand([
    isUnplanned ? 'plan' : 'run',
    ...getConfigArguments(evidence),
    ...(isUnplanned
      ? ['--planner', 'openai']
      : formatOption('--plan', evidence.planning ? SAVED_PLAN_PATH : run.options.plan)),
    ...formatOption('--base', run.commits.base?.slice(0, COMMIT_DIGITS)),
    ...(only.some((name) => name.includes(',')) ? only : [only.join(',')].filter(Boolean)).flatMap((names) => [
      '--only',
      names,
    ]),
    ...Object.entries(run.options.vars).flatMap(([name, value]) => ['--var', `${name}=${value ?? '…'}`]),
  ])
}

function quoteShellArgument(argument: string): string {
  return /^[\w./,:=…-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`
}
