import type { Source } from '../../schema/config/source.ts'
import { normalizeLineEnds } from '../../text/canonical-csv.ts'
import type { RecordScanner } from './record-scanner.ts'

/** Exporters that write these delimiters also quote their fields. */
const CSV_DELIMITER = /^[,;]$/

/**
 * Returns the file's delimiter if a quote in the file may be ordinary text, and otherwise undefined.
 * `canonicalDelimiter` is the byte that separates the scanned fields. It replaces a multibyte `delimiter`.
 */
export function findUnquotedDelimiter(
  { quote, delimiter: declared }: Pick<Source, 'quote' | 'delimiter'>,
  canonicalDelimiter: number,
): string | undefined {
  const canonical = String.fromCharCode(canonicalDelimiter)
  const isReplaced = declared !== undefined && canonical !== '\t' && !declared.includes(canonical)
  const delimiter = isReplaced ? declared : canonical
  return quote !== undefined || CSV_DELIMITER.test(delimiter) ? undefined : delimiter
}

/** Whether each line of the multi-line `record` would be a complete row, or blank, if quotes were ordinary text. */
export function isMergedRecord(record: RecordScanner, delimiter: string): boolean {
  const { bounds, window, fieldCount: width } = record
  let text = ''
  for (let field = 0; field < width; field++) {
    const quote = record.isQuoted(field) ? '"' : ''
    const content = window.bytes.toString('utf8', bounds[2 * field], bounds[2 * field + 1])
    text += (field > 0 ? delimiter : '') + quote + content + quote
  }
  return normalizeLineEnds(text)
    .split('\n')
    .every((line) => {
      const fieldCount = line.split(delimiter, width + 2).length
      return fieldCount === width || (fieldCount === width + 1 && line.endsWith(delimiter)) || line.trim() === ''
    })
}
