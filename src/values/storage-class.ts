import type { Column } from '../dataset/column.ts'

// In a dynamically typed source, the number 5 and the text '5' have one text form, as do a blob and its hex text. Where
// both sides are such a source, text that has the form of another storage class is enclosed in single quotes. Text that
// already looks quoted in this way gets one more pair, so the encoding is injective.

export type StorageClasses = NonNullable<Column['storageClasses']>

const BLOB = String.raw`\\x[\da-f]*`
const NUMBER = String.raw`-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d+)?|Infinity)`
const SINGLE_QUOTE = 0x27

const AMBIGUOUS_TEXT: Record<StorageClasses, RegExp> = {
  'text-or-blob': new RegExp(`^('*)${BLOB}\\1$`),
  any: new RegExp(`^('*)(?:${BLOB}|${NUMBER})\\1$`),
}

/** Returns the cell for a value that is stored as text. */
export function encodeText(text: string, classes: StorageClasses): string {
  return AMBIGUOUS_TEXT[classes].test(text) ? `'${text}'` : text
}

/** Returns the text of `cell`, without the quotes that `encodeText` added. */
export function decodeCell(cell: string, classes: StorageClasses): string {
  return cell.charCodeAt(0) === SINGLE_QUOTE && AMBIGUOUS_TEXT[classes].test(cell) ? cell.slice(1, -1) : cell
}

/** Returns false if `cell` is stored as a number or a blob. */
export function isStoredAsText(cell: string, classes: StorageClasses): boolean {
  return cell.charCodeAt(0) === SINGLE_QUOTE || !AMBIGUOUS_TEXT[classes].test(cell)
}
