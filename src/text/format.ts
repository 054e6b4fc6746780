// Messages are single lines of plain text, with names in backticks. Each report format applies its own escaping.

const INVISIBLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }
const MAX_NAME_LENGTH = 120
const MAX_LIST_ITEMS = 5
const MAX_CLAUSES = 3

/** Replaces each match of `characters` with an escape sequence such as `\u00a0`. */
export function escapeCharacters(text: string, characters: RegExp): string {
  return text.replace(characters, (char) => ESCAPES[char] ?? `\\u${char.codePointAt(0)?.toString(16).padStart(4, '0')}`)
}

/** Escapes line breaks, terminal control characters and bidirectional controls. */
export function toSingleLine(text: string): string {
  return escapeCharacters(text, INVISIBLE)
}

/** Trims `text` and collapses its whitespace. For user-written prose, whose line breaks would otherwise be escaped. */
export function collapseWhitespace(text: string): string {
  return text.trim().replace(/\s+/g, ' ')
}

export function truncateText(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/**
 * Returns `name` in backticks, truncated to `maxLength`. Backticks in it are replaced, so it cannot close the quotes.
 */
export function quoteName(name: string, maxLength: number = MAX_NAME_LENGTH): string {
  return `\`${toSingleLine(truncateText(name, maxLength)).replaceAll('`', 'ˋ') || ' '}\``
}

/** Formats `count` with thousands separators. It avoids `Intl`, which takes several milliseconds to initialize. */
export function formatInteger(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Returns the first `maxItems` of `texts`. If there are more, it appends `formatRest` of their count. */
export function truncateList(
  texts: readonly string[],
  maxItems: number,
  formatRest: (count: number) => string = formatRemainder,
): string[] {
  return texts.length > maxItems ? [...texts.slice(0, maxItems), formatRest(texts.length - maxItems)] : [...texts]
}

export function formatRemainder(count: number): string {
  return `and ${formatInteger(count)} more`
}

export function formatList(items: readonly string[], maxItems: number = MAX_LIST_ITEMS): string {
  const shown = truncateList(items, maxItems, (count) => `${formatInteger(count)} more`)
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`
}

/** Joins `statements` with semicolons, up to `MAX_CLAUSES` of them. */
export function joinClauses(statements: readonly string[]): string {
  return truncateList(statements, MAX_CLAUSES).join('; ')
}

export function formatSideCounts({ baseline, candidate }: { baseline: number; candidate: number }): string {
  return `${formatInteger(baseline)} in the baseline, ${formatInteger(candidate)} in the candidate`
}

export function formatNameList(names: readonly string[]): string {
  return formatList(names.map((name) => quoteName(name)))
}
