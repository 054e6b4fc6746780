import { createUsageError } from '../../errors/errors.ts'
import { quoteName } from '../../text/format.ts'

export type Variables = ReadonlyMap<string, string>

/** The built-in variable whose value is the name of the enclosing comparison. */
export const COMPARISON_VARIABLE = 'comparison'

const ASSIGNMENT = /^([A-Za-z_]\w*)=([^]*)$/
const PLACEHOLDER = /\$(\$?)\{([A-Za-z_]\w*)\}/g

export const SAFE_CHARACTERS = 'letters, digits, `_`, `.`, `/`, `:` and single `-`'

/** Tests that `text` cannot close a quote, start a comment or add a statement in SQL. */
export function isSafeValue(text: string): boolean {
  return /^[\p{L}\p{N}_./:-]+$/u.test(text) && !text.includes('--')
}

/** Parses `assignments` such as `DAY=2027-01-31`. Errors quote no value, since it may be a secret passed by mistake. */
export function parseVariables(assignments: readonly string[]): Variables {
  const variables = new Map<string, string>()
  for (const assignment of assignments) {
    const [, name, value = ''] = ASSIGNMENT.exec(assignment) ?? []
    if (name === undefined) {
      throw createUsageError('Write each variable as `NAME=VALUE`, with letters, digits and `_` in its name.')
    }
    const problem = findAssignmentProblem(name, value, variables)
    if (problem !== undefined) throw createUsageError(`The variable ${quoteName(name)} ${problem}.`)
    variables.set(name, value)
  }
  return variables
}

function findAssignmentProblem(name: string, value: string, definedVariables: Variables): string | undefined {
  if (name === COMPARISON_VARIABLE) return 'is always the name of a comparison. Choose another name'
  if (definedVariables.has(name)) return 'is given twice. Remove one'
  if (value === '') return 'has no value. Give it one'
  return isSafeValue(value)
    ? undefined
    : `may contain only ${SAFE_CHARACTERS}${value.includes('\\') ? '. Write a path with `/`' : ''}`
}

/** Replaces each `${NAME}` for which `getValue` returns a value. `$${NAME}` is an escape for the text `${NAME}`. */
export function substituteVariables(text: string, getValue: (name: string) => string | undefined): string {
  return text.replace(PLACEHOLDER, (placeholder, escape: string, name: string) =>
    escape ? placeholder.slice(1) : (getValue(name) ?? placeholder),
  )
}

/** Escapes each `${NAME}` in `text`, so that a config does not treat it as a variable. */
export function escapePlaceholders(text: string): string {
  return text.replace(/\$\{[A-Za-z_]\w*\}/g, '$$$&')
}
