import { TracegateError } from '../errors/errors.ts'
import { formatInteger } from '../text/format.ts'

const MIB = 1024 * 1024

export const MAX_RECORD_BYTES = 64 * MIB
export const MAX_COLUMNS = 10_000
export const MAX_DOCUMENT_BYTES = MIB
export const MAX_ALIASES = 100
export const MAX_SCENARIOS = 1000
export const MAX_EXPONENT = 10_000
export const MAX_JSON_DEPTH = 256

/**
 * Planner limits: the size of the input diff, the size of a file that is tokenized, and how much is sent to the model.
 */
export const MAX_CHANGE_BYTES = 256 * MIB
export const MAX_CODE_FILE_BYTES = 2 * MIB
export const MAX_CHANGE_FILES = 100
export const MAX_CHANGE_CHARACTERS = 60_000

export function formatMebibytes(bytes: number): string {
  return `${formatInteger(bytes / MIB)} MiB`
}

export function createColumnLimitError(location: string): TracegateError {
  return new TracegateError(
    'source-error',
    `${location} is past the limit of ${formatInteger(MAX_COLUMNS)} columns. Export fewer.`,
  )
}

export function createRecordLimitError(location: string): TracegateError {
  const limit = `the limit of ${formatMebibytes(MAX_RECORD_BYTES)} for a record`
  return new TracegateError(
    'source-error',
    `${location} is past ${limit}. Close any open quote, set \`quote: none\` if quotes are ordinary text, or drop the long column.`,
  )
}
