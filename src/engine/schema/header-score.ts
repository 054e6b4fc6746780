// Scores whether the first row of a text file is a header (positive) or data (negative), from the rows below it.

/** A longer cell is classified by its prefix. */
const MAX_CELL_LENGTH = 100
/** The row count from which a pattern that no value has is full evidence of a header. */
const FULL_EVIDENCE_ROWS = 8
/** Pivot columns can be any numbers, so all numeric names together count as little more than one. */
const MIN_NUMERIC_SCORE = -4

const NULL_TOKEN = /^(?:|null|none|nil|nan|nat|n\/?a|#n\/a|\\N|[-?.]+)$/i
const NUMBER = /^[-+(]?\p{Sc}?\d[\d,.' ]*(?:e[-+]?\d+)?\)? ?[%\p{Sc}]?$/iu
const NUMBER_OR_DATE = /^[^\p{L}\d]*\d[^\p{L}]*(?:[TeE][^\p{L}]+)?(?:Z|UTC|[AP]M)?$/u
const YEAR = /^(?:19|20)\d\d$/
/** An email address, a URL, or a UUID or hash. */
const ADDRESS_OR_HASH = /^(?:[^\s@]+@[^\s@]+\.\w+|[a-z]+:\/\/\S+|(?=.*\d)[\da-f-]{16,})$/i
/** Such as `ID` or `NO`, which are both column names and state or country codes. */
const SHORT_CODE = /^\p{Lu}{1,2}$/u

/** Words that often end a column name, and are seldom a whole value. */
const COLUMN_WORDS = new Set(
  `account address age amount author brand category city class code color colour column comment company count country
  currency customer date department desc description email field gender group id iso item key kind label language level
  location manager name note number owner parent phone price product qty quantity ref region role sku source state status
  surname tag target team term text time title total type unit uom url user username value version word zip`.split(
    /\s+/,
  ),
)

interface ColumnSample {
  name: string
  /** Trimmed, without NULL tokens. */
  values: string[]
  isConfigured: boolean
}

/**
 * Sums the evidence of all columns. One column alone gives about 1 for a weak sign and 3 or more for a strong one.
 * Returns `Infinity` where the row is certainly a header. `isConfigured` tests whether the config has a name.
 */
export function scoreHeader(names: string[], rows: string[][], isConfigured: (name: string) => boolean): number {
  if (isNumberedByIndex(names)) return Infinity
  // Concatenated exports repeat their header.
  const dataRows = rows.filter((row) => names.some((name, index) => name !== row[index]?.trim()))
  const numericNames = names.filter((name) => NUMBER.test(name))
  const hasPivotLabels = isSequence(numericNames.map(Number))
  let textScore = 0
  let numericScore = hasPivotLabels ? 1 : 0
  for (const [index, fullName] of names.entries()) {
    const name = normalizeCell(fullName)
    if (NULL_TOKEN.test(name)) continue
    const values = dataRows.map((row) => normalizeCell(row[index] ?? '')).filter((value) => !NULL_TOKEN.test(value))
    const column = { name, values, isConfigured: isConfigured(fullName) }
    if (!NUMBER.test(name)) textScore += scoreTextName(column)
    else if (!hasPivotLabels) numericScore += scoreNumericName(column)
    if (textScore === Infinity) return Infinity
  }
  return textScore + Math.max(numericScore, MIN_NUMERIC_SCORE)
}

function normalizeCell(cell: string): string {
  return cell.trim().slice(0, MAX_CELL_LENGTH)
}

/** As pandas writes a frame without column names: `0,1,2`, after an unnamed index column if there is one. */
function isNumberedByIndex(names: string[]): boolean {
  const offset = Number(names[0] === '')
  return names.every((name, index) => name === '' || name === String(index - offset))
}

/** Three or more numbers with a constant step, or five or more that ascend. */
function isSequence(numbers: number[]): boolean {
  const steps = numbers.slice(1).map((number, index) => number - numbers[index]!)
  const hasConstantStep = steps.length >= 2 && steps.every((step) => step !== 0 && step === steps[0])
  return hasConstantStep || (steps.length >= 4 && steps.every((step) => step > 0))
}

function scoreNumericName({ name, values }: ColumnSample): number {
  if (YEAR.test(name)) return getFraction(values, (value) => YEAR.test(value)) > 0.5 ? -3 : 0.5
  if (values.length === 0) return -1
  if (containsPattern(values, name, maskDigits)) return -3
  return values.some((value) => NUMBER.test(value)) ? -1 : 0
}

function scoreTextName(column: ColumnSample): number {
  const { name, values, isConfigured } = column
  if (ADDRESS_OR_HASH.test(name))
    return values.length === 0 || values.some((value) => ADDRESS_OR_HASH.test(value)) ? -4 : -1
  if (NUMBER_OR_DATE.test(name)) {
    if (values.length === 0) return 0
    if (containsPattern(values, name, maskDigits)) return -4
    return values.every((value) => NUMBER.test(value)) ? 1 : 0
  }
  if (values.includes(name)) return -3
  const hasDigits = /\d/.test(name)
  if (hasDigits && containsPattern(values, name, maskDigits)) return -3

  const wordScore = scoreColumnWord(name)
  const isTyped = (value: string): boolean => NUMBER_OR_DATE.test(value) || ADDRESS_OR_HASH.test(value)
  if (values.length > 0 && getFraction(values, isTyped) >= 0.9) {
    if (!hasDigits && (isConfigured || wordScore > 0)) return Infinity
    return /^\d/.test(name) ? 1 : 4
  }
  const configuredScore = isConfigured && !hasDigits && !SHORT_CODE.test(name) ? 2 : 0
  return wordScore + configuredScore + scoreTextPattern(column)
}

function scoreColumnWord(name: string): number {
  if (SHORT_CODE.test(name)) return 0
  const words = name.split(/[\s_.-]+|(?<=\p{Ll})(?=\p{Lu})/u)
  if (
    !COLUMN_WORDS.has(
      words
        .at(-1)!
        .toLowerCase()
        .replace(/(?<=[^su])s$/, ''),
    )
  )
    return 0
  // `Kansas City` is a value.
  return name.includes(' ') ? 1 : 2
}

/** Compares a name with text values by letter case, punctuation, length and cardinality. */
function scoreTextPattern({ name, values }: ColumnSample): number {
  if (values.length === 0) return 0
  const weight = Math.min(1, values.length / FULL_EVIDENCE_ROWS)
  const counts = Map.groupBy(values, (value) => value)
  // Where nearly every value recurs, a first row of data would have one of them.
  const isCategorical = getFraction(values, (value) => counts.get(value)!.length === 1) < 0.1
  const isFixedLength = values.every(({ length }) => length === values[0]!.length)
  const hasOtherLength = isFixedLength && name.length !== values[0]!.length
  const contrast = (isCategorical ? 1.5 * weight : 0) + (hasOtherLength ? Math.min(2, (values.length - 1) / 2) : 0)
  if (!containsPattern(values, name, maskWords)) return contrast + 1.5 * weight
  if (contrast >= 1) return contrast
  // Headers are lowercase far more often than values are.
  if (!/[\p{Lu}\d]/u.test(name)) return name.length > 2 ? -0.25 : 0
  if (name.length === 1) return -0.25
  return (isFixedLength && !hasOtherLength) || /\d/.test(name) ? -1 : -0.5
}

function containsPattern(values: string[], name: string, mask: (text: string) => string): boolean {
  const pattern = mask(name)
  return values.some((value) => mask(value) === pattern)
}

function maskDigits(text: string): string {
  return text.replace(/\d+/g, '9')
}

/** `New York` and `Boise` both give `Aa`, and `AB-12` gives `A-9`. */
function maskWords(text: string): string {
  return maskDigits(text)
    .replace(/\p{Lu}+/gu, 'A')
    .replace(/[\p{Ll}\p{Lo}\p{M}]+/gu, 'a')
    .replace(/ (?:Aa|A|a)/g, '')
}

function getFraction(values: string[], predicate: (value: string) => boolean): number {
  return values.filter(predicate).length / values.length
}
