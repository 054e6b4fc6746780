import Big from 'big.js'
import type { Comparison, Config } from '../schema/config/config.ts'
import { PATH_SETTINGS, type Source } from '../schema/config/source.ts'
import { isFiniteDecimal, readDecimal } from '../values/decimal.ts'
import { getToleranceBound, getToleranceKind } from '../values/tolerance.ts'

const ISO_DATE = /^\d{4}-\d\d-\d\d$/

/** Returns the comparison `name`, ignoring inherited properties such as `constructor`. */
export function findComparison({ comparisons }: Config, name: string): Comparison | undefined {
  return Object.hasOwn(comparisons, name) ? comparisons[name] : undefined
}

/** Returns the settings that differ between two sources. A leading `./` in a path is ignored. */
export function listSourceDifferences(before: Source, after: Source): (keyof Source)[] {
  return listDifferingKeys(normalizeSourcePaths(before), normalizeSourcePaths(after))
}

function normalizeSourcePaths(source: Source): Source {
  const paths = PATH_SETTINGS.map((key) => [key, source[key]?.replace(/^(?:\.\/)+(?!\/)/, '')] as const)
  return { ...source, ...Object.fromEntries(paths) }
}

/** Returns the keys whose values differ, as JSON, between `before` and `after`. */
export function listDifferingKeys<T extends object>(before: T, after: T): (keyof T & string)[] {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])] as (keyof T & string)[]
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]))
}

/** Returns whether `after` allows no more than `before`. Relative and absolute tolerances are not comparable. */
export function isToleranceNoWider(before: string = '0', after: string = '0'): boolean {
  const bound = getToleranceBound(after)
  return bound.eq(0) || (getToleranceKind(before) === getToleranceKind(after) && bound.lte(getToleranceBound(before)))
}

/** Returns whether `low` ≤ `high`. Bounds other than two decimals or two ISO dates must be identical. */
export function isBoundAtMost(low: string, high: string): boolean {
  const [lowValue, highValue] = [readDecimal(low), readDecimal(high)]
  if (isFiniteDecimal(lowValue) && isFiniteDecimal(highValue)) return new Big(lowValue).lte(highValue)
  return ISO_DATE.test(low) && ISO_DATE.test(high) ? low <= high : low === high
}
