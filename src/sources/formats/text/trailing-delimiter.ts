import { isBlankRow, type TextRecord } from './records.ts'

/** Returns whether `record` has `width` fields, followed by a delimiter. `""` after the last delimiter is a field. */
export function hasTrailingDelimiter({ fields, quotedFlags }: TextRecord, width: number): boolean {
  return fields.length === width + 1 && fields[width] === '' && !quotedFlags?.[width]
}

/** Returns whether `row` has the fields of `header`, ignoring a trailing delimiter on either. */
export function matchesHeaderWidth(row: TextRecord, header: TextRecord): boolean {
  return (
    row.fields.length === header.fields.length ||
    hasTrailingDelimiter(row, header.fields.length) ||
    hasTrailingDelimiter(header, row.fields.length)
  )
}

/**
 * Determines whether only the header or only the data rows end with a delimiter. The majority of `rows` decides, and
 * every row of the file must then conform, so that a row that lost or gained a field is still an error.
 */
export function findTrailingDelimiter(
  header: TextRecord,
  rows: TextRecord[],
  delimiter: string,
): 'header' | 'rows' | undefined {
  const widths = rows
    .filter((row) => !isBlankRow(row.fields, delimiter) && matchesHeaderWidth(row, header))
    .map(({ fields }) => fields.length)
  const isMajority = (width: number): boolean =>
    2 * widths.filter((rowWidth) => rowWidth === width).length > widths.length
  if (isMajority(header.fields.length - 1)) return 'header'
  return isMajority(header.fields.length + 1) ? 'rows' : undefined
}
