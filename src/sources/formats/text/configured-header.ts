import { TracegateError } from '../../../errors/errors.ts'
import { formatCount, formatList, quoteName } from '../../../text/format.ts'
import { RecordSampler } from './record-sampler.ts'
import { SAMPLE_ROW_COUNT, type Header } from './header.ts'
import { isBlankRow, hasTrailingSpace, createMalformedError, suggestQuoting, type TextRegion } from './records.ts'
import { hasTrailingDelimiter } from './trailing-delimiter.ts'

/**
 * Creates the header of a file without a header row, from the `names` in its `header` option. The delimiter is the one
 * that splits the most rows into that many fields.
 */
export function createConfiguredHeader(file: TextRegion, names: string[], declaredDelimiter?: string): Header {
  const sampler = new RecordSampler(file, declaredDelimiter ?? (names.length === 1 ? ',' : undefined))
  // Without a header row to show that a space follows every separator, the space may be part of a value.
  const candidates = sampler.delimiters
    .filter((delimiter) => delimiter === declaredDelimiter || !hasTrailingSpace(delimiter))
    .map((delimiter) => {
      const records = sampler.readFirstRecords(delimiter, SAMPLE_ROW_COUNT)
      const rows = records.filter(({ fields }) => !isBlankRow(fields, delimiter))
      const fields = rows[0]?.fields ?? []
      const width = names.length + Number(rows[0] !== undefined && hasTrailingDelimiter(rows[0], names.length))
      const matchCount = fields.length === width ? rows.filter((row) => row.fields.length === width).length : 0
      return { delimiter, firstRow: rows[0], width, matchCount }
    })
    .sort((a, b) => b.matchCount - a.matchCount)

  const { delimiter, firstRow, width, matchCount } = candidates[0]!
  if (matchCount === 0 && sampler.firstError) throw sampler.firstError
  if (matchCount === 0 && firstRow) {
    const problem = `does not have the ${formatCount(names.length, 'field')} that \`header\` names.`
    const suggestion = suggestQuoting(file.bytes.subarray(firstRow.start, firstRow.end), file.quoting)
    throw createMalformedError(
      file.label,
      firstRow.line,
      `${problem} Correct \`header\`, or set \`delimiter\` or \`skip_rows\`.${suggestion}`,
    )
  }
  const bestCandidates = candidates.filter((candidate) => matchCount > 0 && candidate.matchCount === matchCount)
  if (bestCandidates.length > 1) {
    const delimiters = formatList(bestCandidates.map((candidate) => quoteName(candidate.delimiter)))
    const problem = `matches \`header\` with each of the delimiters ${delimiters}`
    throw new TracegateError('source-error', `${file.label} ${problem}. Set \`delimiter\`.`)
  }
  const record = { fields: names, line: file.firstLine, nextLine: file.firstLine, start: 0, end: 0, hasSpacing: true }
  const trailingDelimiter = width > names.length ? 'rows' : undefined
  return { delimiter, record, recordsAbove: [], recordsBelow: [], trailingDelimiter, isGuess: false }
}
