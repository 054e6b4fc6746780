/** The syntax of a timeout. Tolerances have a separate set of units. */
export const TIMEOUT = /^(?=.*[1-9])(\d+(?:\.\d+)?)(ms|s|m|h)$/
export const TIMEOUT_FORMAT_ERROR = 'must be a duration such as `500ms`, `30s`, `10m` or `1h`'

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }
export const MAX_TIMER_MS = 2 ** 31 - 1

/** Returns `timeout` times `multiplier` in whole milliseconds, capped at the maximum timer delay. */
export function parseTimeoutMs(timeout: string, multiplier: number = 1): number {
  const [, amount, unit = ''] = TIMEOUT.exec(timeout) ?? []
  return Math.min(Math.ceil(multiplier * Number(amount) * (UNIT_MS[unit] ?? 0)), MAX_TIMER_MS)
}
