import mysql, { type FieldPacket } from 'mysql2'

// An expression over a FLOAT(M,D) or DOUBLE(M,D) inherits D. The server computes it at full precision, and rounds it to
// D decimals when it sends it or stores it in a temporary table.

const { Types } = mysql

/** A float whose `decimals` is at least this has no fixed number of decimals. */
const NOT_FIXED_DECIMALS = 31

/** A numeric expression has this flag, and a numeric table column does not. */
const BINARY_FLAG = 0x80

export function isFixedFloat({ columnType, decimals }: FieldPacket): boolean {
  return (columnType === Types.FLOAT || columnType === Types.DOUBLE) && decimals < NOT_FIXED_DECIMALS
}

/**
 * Returns true if `field` is computed, and a temporary table rounds it before an outer query can read every digit.
 * `subqueryField` is the same field when the statement is a subquery.
 */
export function isRoundedByServer(field: FieldPacket, subqueryField: FieldPacket): boolean {
  const isExpression = ({ flags }: FieldPacket): boolean => (Number(flags) & BINARY_FLAG) !== 0
  const isStored = field.orgTable !== '' && !isExpression(field)
  return isFixedFloat(field) && !isStored && !isExpression(subqueryField)
}

/** Returns SQL for `cell` in two formats, separated by a space: rounded to D decimals, and with every digit. */
export function buildDualFormatSql(cell: string): string {
  return `concat(${cell}, ' ', ${cell} + 0e0)`
}

/** Returns the rounded format if a column of this type would store it as the same value, and otherwise every digit. */
export function selectExactFormat(dualFormat: string, { columnType, decimals }: FieldPacket): string {
  const [rounded = '', exact = ''] = dualFormat.split(' ')
  const number = Number(rounded)
  // The server rounds the fraction separately from the integer part, and so stores -0.07 as -0.06999999999999995.
  const [integerPart, scale] = [Math.floor(number), Number(`1e${decimals}`)]
  const storedValues = [number, integerPart + Math.round((number - integerPart) * scale) / scale]
  return (columnType === Types.FLOAT ? storedValues.map(Math.fround) : storedValues).includes(Number(exact))
    ? rounded
    : exact
}
