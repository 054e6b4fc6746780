import * as z from 'zod'
import { formatInteger } from '../../text/format.ts'

const EXPECTED_FORMAT = 'must be a whole number or a percentage, such as `1200` or `0.5%`'

/** The `max` of an `accept` or `tolerate` entry: a count, or a percentage such as `'0.5%'`. */
export const countLimitSchema = z
  .union(
    [z.string().regex(/^(?:\d{1,15}|\d{1,6}(?:\.\d{1,9})?%)$/, EXPECTED_FORMAT), z.int(EXPECTED_FORMAT).nonnegative()],
    { error: ({ input }) => (input === undefined ? undefined : EXPECTED_FORMAT) },
  )
  .transform((limit) => (typeof limit === 'string' && limit.endsWith('%') ? limit : Number(limit)))
export type CountLimit = z.infer<typeof countLimitSchema>

const PERCENTAGE_SCALE = 9

/** Returns `percentage` as an integer, in units of `10 ** -PERCENTAGE_SCALE` percent. */
function parsePercentage(percentage: string): bigint {
  const [integer = '', fraction = ''] = percentage.slice(0, -1).split('.')
  return BigInt(integer + fraction.padEnd(PERCENTAGE_SCALE, '0'))
}

/** Tests `count` against `limit`, exactly. A percentage is of `total`. */
export function isWithinLimit(count: number, limit: CountLimit, total: number): boolean {
  if (typeof limit === 'number') return count <= limit
  return BigInt(count) * parsePercentage('100%') <= BigInt(total) * parsePercentage(limit)
}

/** Tests whether `limit` allows no more than `other` on any data. A count and a percentage are not comparable. */
export function isLimitAtMost(limit: CountLimit, other: CountLimit): boolean {
  if (typeof limit === 'string') return typeof other === 'string' && parsePercentage(limit) <= parsePercentage(other)
  return limit === 0 || (typeof other === 'number' && limit <= other)
}

export function formatLimit(limit: CountLimit): string {
  return typeof limit === 'number' ? formatInteger(limit) : limit
}
