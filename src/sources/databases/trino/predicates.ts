import Big from 'big.js'
import type { Condition } from '../../../dataset/push-down.ts'
import { getDecimalDigits, isFloat, MAX_DECIMAL_PRECISION, TIMESTAMP_TZ } from './column-types.ts'
import type { TypeSignature } from './protocol.ts'
import { buildInvalidTextPredicate, buildTransferSql, quoteLiteral } from './value-formats.ts'

/** In seconds since 1970. The engine parses Trino's timestamps only in this range. */
const FOUR_DIGIT_YEARS = { min: -62_135_596_800, max: 253_402_300_799 }

/** A sum of fewer than a trillion values has at most this many more digits than one value. */
const SUM_CARRY_DIGITS = 12

/**
 * Returns a predicate that is true only if `value` satisfies `condition`. It may be false for a valid value: that row
 * is transferred, and the engine checks it. Returns undefined if the cluster cannot evaluate the condition.
 */
export function buildConstraintPredicate(
  condition: Condition,
  value: string,
  type: TypeSignature,
  isInUtc: boolean,
): string | undefined {
  const { notNull, allowed } = condition
  const bounds = (['min', 'max'] as const).flatMap((bound) => {
    const limit = condition[bound]
    return limit === undefined ? [] : [buildBoundPredicate(bound, new Big(limit), value, type, isInUtc)]
  })
  const predicates = [...bounds, ...(allowed ? [buildAllowedPredicate(allowed, value, type)] : [])]
  if (predicates.includes(undefined)) return undefined
  return `if(${value} is null, ${!notNull}, ${predicates.join(' and ') || 'true'})`
}

function buildAllowedPredicate(allowed: string[], value: string, type: TypeSignature): string | undefined {
  if (isFloat(type)) return undefined
  const text = type.rawType === 'char' ? `rtrim(cast(${value} as varchar), ' ')` : buildTransferSql(value, type)
  return allowed.length === 0 ? 'false' : `${text} in (${allowed.map(quoteLiteral).join()})`
}

function buildBoundPredicate(
  bound: 'min' | 'max',
  limit: Big,
  value: string,
  type: TypeSignature,
  isInUtc: boolean,
): string | undefined {
  const operator = bound === 'min' ? '>' : '<'
  const roundInward = (scale: number): Big =>
    limit.round(scale, limit.gt(0) === (bound === 'min') ? Big.roundUp : Big.roundDown)
  const scale = getDecimalDigits(type)?.scale
  if (scale !== undefined) {
    const wideType = `decimal(${MAX_DECIMAL_PRECISION}, ${scale})`
    return `cast(${value} as ${wideType}) ${operator}= try_cast('${roundInward(scale).toFixed()}' as ${wideType})`
  }
  if (type.rawType === 'double') {
    // The engine compares a float's shortest representation, which for the nearest float may be on either side of
    // `limit`.
    const nearest = Number(limit.toString())
    const isInclusive = Number.isFinite(nearest) && limit.cmp(nearest) !== (bound === 'min' ? 1 : -1)
    return `(is_finite(${value}) and ${value} ${operator}${isInclusive ? '=' : ''} double '${nearest}')`
  }
  if (type.rawType !== 'date' && type.rawType !== TIMESTAMP_TZ && !(type.rawType === 'timestamp' && isInUtc))
    return undefined
  return buildRangePredicate(value, { ...FOUR_DIGIT_YEARS, [bound]: roundInward(0).toNumber() })
}

/**
 * Returns a predicate that is true if the engine would accept `value`, for a column that is not joined as text. Returns
 * undefined if every value of the type is valid.
 */
export function buildValidityPredicate(
  value: string,
  { rawType }: TypeSignature,
  hasDifferentTypes: boolean,
): string | undefined {
  if (rawType === 'varchar' || rawType === 'char')
    return `coalesce(not (${buildInvalidTextPredicate(`cast(${value} as varchar)`)}), true)`
  // Outside this range a timestamp is compared as text, and two precisions give different texts.
  return hasDifferentTypes && rawType.startsWith('timestamp')
    ? `coalesce(${buildRangePredicate(value, FOUR_DIGIT_YEARS)}, true)`
    : undefined
}

function buildRangePredicate(time: string, { min, max }: typeof FOUR_DIGIT_YEARS): string {
  return `${time} between from_unixtime(${Math.max(min, FOUR_DIGIT_YEARS.min)}) and from_unixtime(${Math.min(max, FOUR_DIGIT_YEARS.max)})`
}

export interface Summand {
  /** The value as an exact decimal. */
  exactSql: string
  /** True if `exactSql` is the number that the engine would read, and is small enough that a sum cannot overflow. */
  predicate: string
}

/** Returns the SQL to sum `value`, or undefined if the cluster cannot sum `type` exactly. */
export function buildSummand(value: string, type: TypeSignature): Summand | undefined {
  const scale = getDecimalDigits(type)?.scale
  if (scale !== undefined && scale + SUM_CARRY_DIGITS < MAX_DECIMAL_PRECISION) {
    const exactSql = `cast(${value} as decimal(${MAX_DECIMAL_PRECISION}, ${scale}))`
    const maxMagnitude = `cast('1${'0'.repeat(MAX_DECIMAL_PRECISION - SUM_CARRY_DIGITS - scale)}' as decimal(${MAX_DECIMAL_PRECISION}, ${scale}))`
    return { exactSql, predicate: `coalesce(abs(${exactSql}) < ${maxMagnitude}, true)` }
  }
  if (type.rawType !== 'double') return undefined
  // A decimal of at most 15 digits that converts back to the same double is that double's shortest representation.
  const micros = `round(${value} * 1e6)`
  return {
    exactSql: `cast(cast(${micros} as bigint) as decimal(19, 0)) * decimal '0.000001'`,
    predicate: `coalesce(abs(${value}) < 1e9 and ${micros} / 1e6 = ${value}, true)`,
  }
}
