import { existsSync } from 'node:fs'
import { parseUserDocument } from '../config/document.ts'
import { formatIssue, listProblems } from '../config/problems.ts'
import { createUsageError } from '../errors/errors.ts'
import { sourceSchema, type Source } from '../schema/config/source.ts'
import type { Side } from '../schema/side.ts'
import { quoteName } from '../text/format.ts'

export const SOURCE_HELP = `
Each side is a path, or a quoted YAML mapping with the source settings of a config:
  '{ file: export.csv, encoding: windows-1252 }'
  '{ url_env: TARGET_DB, table: orders }'`

/** These settings are resolved against a config's directory and repository. */
const CONFIG_ONLY_SETTINGS = ['ref', 'query_file']

/** Parses `argument`, which is a path or a YAML flow mapping, as the source of `side`. */
export function parseSourceArgument(side: Side, argument: string): Source {
  const isMapping = argument.startsWith('{') && !existsSync(argument)
  const value = isMapping ? parseUserDocument(Buffer.from(argument), side, 'config').value : argument
  const parsed = sourceSchema.safeParse(value, { error: formatIssue })
  if (!parsed.success) {
    const sentences = listProblems(parsed.error.issues).map(
      ({ path, message }) => `The ${side}${path.length > 0 ? `'s ${quoteName(String(path[0]))}` : ''} ${message}.`,
    )
    throw createUsageError(sentences.join(' '))
  }
  const option = CONFIG_ONLY_SETTINGS.find((setting) => setting in parsed.data)
  if (option !== undefined)
    throw createUsageError(`The ${side} has ${quoteName(option)}, which only a config can have.`)
  return parsed.data
}
