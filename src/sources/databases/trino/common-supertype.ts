import { SIDES, type BySide } from '../../../schema/side.ts'
import { getDecimalDigits, getTypeParameter, isFloat, MAX_DECIMAL_PRECISION, TIMESTAMP_TZ } from './column-types.ts'
import type { TrinoColumn } from './protocol.ts'

/** For these types, `is not distinct from` is true exactly when two values are transferred as the same text. */
const COMPARABLE_TYPES = [
  'boolean',
  'date',
  'uuid',
  'varbinary',
  'varchar',
  'char',
  'real',
  'double',
  'timestamp',
  TIMESTAMP_TZ,
]

export interface SupertypeOptions {
  /** The values must have the same text, so a different scale, precision or length is not allowed. */
  needsSameText: boolean
  /** Timestamps without a zone are in UTC, which the session's casts assume. */
  isInUtc: boolean
}

/**
 * Returns a type to which both columns can be cast losslessly, and whose equality implies equality in the engine.
 * Returns undefined if there is none.
 */
export function findCommonSupertype(
  columns: BySide<TrinoColumn>,
  { needsSameText, isInUtc }: SupertypeOptions,
): string | undefined {
  const types = SIDES.map((side) => columns[side].typeSignature)
  const areAll = (...names: string[]): boolean => types.every(({ rawType }) => names.includes(rawType))
  const maxParameter = Math.max(...types.map((type) => getTypeParameter(type, 0)))
  const digits = types.flatMap((type) => getDecimalDigits(type) ?? [])

  if (columns.baseline.type === columns.candidate.type && (digits.length === 2 || areAll(...COMPARABLE_TYPES)))
    return columns.baseline.type
  if (areAll('varchar')) return 'varchar'
  if (digits.length === 2) {
    const scale = Math.max(...digits.map((entry) => entry.scale))
    const precision = Math.max(...digits.map((entry) => entry.integerDigits)) + scale
    const isUsable =
      precision <= MAX_DECIMAL_PRECISION && (!needsSameText || digits.every((entry) => entry.scale === scale))
    if (!isUsable) return undefined
    return types.some(({ rawType }) => rawType === 'decimal') ? `decimal(${precision}, ${scale})` : 'bigint'
  }
  if (needsSameText) return undefined
  if (areAll('char')) return `char(${maxParameter})`
  if (!areAll('timestamp', TIMESTAMP_TZ) || !(isInUtc || areAll(TIMESTAMP_TZ))) return undefined
  return `timestamp(${maxParameter})${areAll('timestamp') ? '' : ' with time zone'}`
}

export function hasFloat(columns: BySide<TrinoColumn>): boolean {
  return SIDES.some((side) => isFloat(columns[side].typeSignature))
}
