/** Each date layout with its patterns. Where there are two patterns, the day-first one comes first. */
const DATE_LAYOUTS: [RegExp, string[]][] = [
  [/^\d\d?([./-])\d\d?\1\d{4}/, ['dd$1MM$1yyyy', 'MM$1dd$1yyyy']],
  [/^\d{4}([./])\d\d?\1\d\d?/, ['yyyy$1MM$1dd']],
  [/^\d\d?([ -])[a-z]{3}\1\d{4}/i, ['dd$1MMM$1yyyy']],
  [/^\d\d?([ -])[a-z]{3}\1\d\d\b/i, ['dd$1MMM$1yy']],
  [/^[a-z]{3} +\d\d?(,?) \d{4}/i, ['MMM dd$1 yyyy']],
  [/^\d\d?([./])\d\d?\1\d\d\b/, ['dd$1MM$1yy', 'MM$1dd$1yy']],
  [/^(?:19|20)\d{6}$/, ['yyyyMMdd']],
]

/** Some exports separate the fields with periods, and some have no space before PM. */
const TIME_SUFFIX = /^ +\d\d?([:.])\d\d(\1\d\d(\.\d+)?)?(?:( ?)[ap]m)?$/i

export type DayOrder = 'day first' | 'month first' | undefined

/**
 * Infers the day and month order from the fields above 12 in `texts`. Returns undefined if there are none or they
 * conflict.
 */
export function inferDayOrder(texts: readonly (string | null)[]): DayOrder {
  const matches = texts.map((text) => /^(\d\d?)[./-](\d\d?)[./-]/.exec(text ?? '')).filter(Boolean)
  const [isDayFirst, isMonthFirst] = [1, 2].map((group) => matches.some((match) => Number(match?.[group]) > 12))
  return isDayFirst === isMonthFirst ? undefined : isDayFirst ? 'day first' : 'month first'
}

/**
 * Returns the common date patterns that match the layout of `text`. They are used for causes and remedies, and never to
 * decide equality.
 */
export function inferDatePatterns(text: string, order: DayOrder): string[] {
  for (const [layout, patterns] of DATE_LAYOUTS) {
    const [date] = layout.exec(text) ?? []
    if (date === undefined) continue
    const timePattern = inferTimePattern(text.slice(date.length))
    const orderedPatterns = order && patterns.length > 1 ? [patterns[Number(order === 'month first')]!] : patterns
    return timePattern === undefined
      ? []
      : orderedPatterns.map((pattern) => date.replace(layout, pattern) + timePattern)
  }
  return []
}

/** Returns the pattern for the `text` that follows a date, or undefined if it is neither empty nor a time of day. */
function inferTimePattern(text: string): string | undefined {
  if (text === '') return ''
  const parts = TIME_SUFFIX.exec(text)
  if (!parts) return undefined
  const [, separator, seconds, fraction, meridiemGap] = parts
  const [hour, meridiem] = meridiemGap === undefined ? ['HH', ''] : ['hh', `${meridiemGap}a`]
  return ` ${hour}${separator}mm${seconds ? `${separator}ss` : ''}${fraction ? '.SSS' : ''}${meridiem}`
}
