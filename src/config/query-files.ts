import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { TracegateError } from '../errors/errors.ts'
import type { Comparison } from '../schema/config/config.ts'
import type { Variables } from '../schema/config/variables.ts'
import { formatMebibytes, MAX_DOCUMENT_BYTES } from '../schema/limits.ts'
import { getOrInsert } from '../schema/maps.ts'
import { mapSides } from '../schema/side.ts'
import type { QueryFile } from '../sources/source-files.ts'
import { createReadError } from '../sources/storage/input-files.ts'
import { decodeSql } from '../sources/storage/signatures.ts'
import { normalizeLineEnds } from '../text/canonical-csv.ts'
import { quoteName } from '../text/format.ts'
import { computeSha256 } from '../text/sha256.ts'
import { substituteAt, type ExpandedConfig, type Placeholder } from './expand-config.ts'

/**
 * Loads each `query_file` once. They are loaded with the config, because they use its variables, and because the
 * same-source check compares their text.
 */
export class QueryFiles {
  /** By path. A file that cannot be read has an error, which fails only the comparisons that use it. */
  readonly byPath = new Map<string, QueryFile>()
  private readonly directory: string
  private readonly expanded: ExpandedConfig
  private readonly variables: Variables

  constructor(directory: string, expanded: ExpandedConfig, variables: Variables) {
    this.directory = directory
    this.expanded = expanded
    this.variables = variables
  }

  /**
   * Returns the comparison `name` with the text of each `query_file` as its source's `query`, and appends the
   * variables that the text uses to `placeholders`.
   */
  inlineQueries(name: string, placeholders: Placeholder[]): Comparison {
    const comparison = this.expanded.config.comparisons[name]!
    const origin = this.expanded.origins.get(name)!
    const sources = mapSides((side) => {
      const { query_file: path } = comparison[side]
      const queryFile = path === undefined ? undefined : getOrInsert(this.byPath, path, () => this.loadFile(path))
      if (queryFile === undefined || queryFile instanceof TracegateError) return comparison[side]
      const location = { path: [...origin, side, 'query_file'], comparison: name, isInSql: true }
      return { ...comparison[side], query: substituteAt(location, queryFile.text, this.variables, placeholders) }
    })
    return { ...comparison, ...sources }
  }

  private loadFile(path: string): QueryFile {
    const location = resolve(this.directory, path)
    const createError = (problem: string): TracegateError =>
      new TracegateError('source-error', `${quoteName(path)} ${problem}.`)
    try {
      const stats = statSync(location)
      if (!stats.isFile()) return createError('is not a regular file. Save the query to one')
      if (stats.size > MAX_DOCUMENT_BYTES)
        return createError(`is past the limit of ${formatMebibytes(MAX_DOCUMENT_BYTES)} for a query. Make a view of it`)
      const bytes = readFileSync(location)
      // Line ends are normalized, as in YAML: git may convert them, and a string literal may contain one.
      const text = normalizeLineEnds(decodeSql(bytes, quoteName(path)))
      return { file: { path, sha256: computeSha256(bytes) }, text }
    } catch (error) {
      return error instanceof TracegateError ? error : createReadError(path, error)
    }
  }
}
