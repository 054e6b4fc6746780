import Big from 'big.js'
import { stripTrailing, type Decimal } from './decimal.ts'

export const SECONDS_PER_DAY = 86_400

const ZERO = 0x30

/** A wall-clock date and time, before any time zone is applied. */
export interface WallTime {
  year: number
  month: number
  day: number
  /** Whole seconds since 1970, as if the time were in UTC. */
  seconds: number
  /** All digits of the fraction of a second, without trailing zeros. */
  fraction: string
  hasTimeOfDay: boolean
  /** Seconds east of UTC, if the text has an offset. */
  offset: number | undefined
}

export type TimeFields = Partial<Record<'year' | 'month' | 'day' | 'hour' | 'minute' | 'second', number>>

export const OFFSET = String.raw`Z|UTC|GMT|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d(?::[0-5]\d)?)?`

const ISO = new RegExp(
  String.raw`^(\d{4}|[+-]\d{6})-\d\d-\d\d(?:([T ])\d\d:\d\d(?:(:)\d\d(?:[.,](\d+))?)?(?: ?(${OFFSET}))?)?$`,
  'i',
)

/** The length of the Gregorian calendar's cycle, in years and in days. */
export const CYCLE_YEARS = 400
export const CYCLE_DAYS = 146_097

/** Returns undefined if `fields` are out of range, as in 30 February. */
export function createWallTime(fields: TimeFields, fraction: string = '', offset?: string): WallTime | undefined {
  const { year = NaN, month = NaN, day = 1, hour = 0, minute = 0, second = 0 } = fields
  // Adding one cycle stops `Date.UTC` from reading the years 0 to 99 as 19xx.
  const midnight = Date.UTC(year + CYCLE_YEARS, month - 1, day)
  const isInMonth = day >= 1 && (day <= 28 || midnight < Date.UTC(year + CYCLE_YEARS, month))
  if (!(month >= 1 && month <= 12 && isInMonth && hour < 24 && minute < 60 && second < 60)) return undefined
  if (Number.isNaN(midnight)) return undefined
  return {
    year,
    month,
    day,
    seconds: midnight / 1000 - CYCLE_DAYS * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second,
    fraction: stripTrailing('0', fraction),
    hasTimeOfDay: fields.hour !== undefined,
    offset: offset === undefined ? undefined : parseOffsetSeconds(offset),
  }
}

/** Parses an ISO 8601 date or timestamp. Returns undefined if `text` is invalid. */
export function readIso(text: string): WallTime | undefined {
  const parts = ISO.exec(text)
  if (!parts) return undefined
  // The fields after the year have fixed offsets, and reading their character codes is much faster than `Number`.
  const yearEnd = parts[1]!.length
  const hasTimeOfDay = parts[2] !== undefined
  const fields = {
    year: yearEnd === 4 ? 100 * readTwoDigits(text, 0) + readTwoDigits(text, 2) : Number(parts[1]),
    month: readTwoDigits(text, yearEnd + 1),
    day: readTwoDigits(text, yearEnd + 4),
    hour: hasTimeOfDay ? readTwoDigits(text, yearEnd + 7) : undefined,
    minute: hasTimeOfDay ? readTwoDigits(text, yearEnd + 10) : undefined,
    second: parts[3] === undefined ? undefined : readTwoDigits(text, yearEnd + 13),
  }
  return createWallTime(fields, parts[4], parts[5])
}

function readTwoDigits(text: string, index: number): number {
  return 10 * (text.charCodeAt(index) - ZERO) + text.charCodeAt(index + 1) - ZERO
}

/** Returns the seconds east of UTC for an `offset` that matches `OFFSET`. */
export function parseOffsetSeconds(offset: string): number {
  if (offset[0] !== '+' && offset[0] !== '-') return 0
  let seconds = 0
  for (let index = 1, unit = 3600; index < offset.length; index += offset[index + 2] === ':' ? 3 : 2, unit /= 60)
    seconds += unit * readTwoDigits(offset, index)
  return offset[0] === '-' ? -seconds : seconds
}

export function toDecimalSeconds(seconds: number, fraction: string): Decimal {
  if (fraction === '') return String(seconds)
  return seconds >= 0 ? `${seconds}.${fraction}` : new Big(seconds).plus(`0.${fraction}`).toFixed()
}

/** A database's TIME may also be a duration, which can be negative or hundreds of hours long. */
const TIME_OF_DAY = /^(-?)(\d{1,3}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?: ?([ap])m)?$/i

/** Returns the seconds since midnight, or undefined if `text` is not a time of day. */
export function readTimeOfDay(text: string): Decimal | undefined {
  const [, sign, hourText, minute, second = 0, fraction = '', meridiem] = TIME_OF_DAY.exec(text) ?? []
  if (hourText === undefined || (meridiem !== undefined && (sign || Number(hourText) > 12))) return undefined
  const hour =
    meridiem === undefined ? Number(hourText) : (Number(hourText) % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0)
  const seconds = toDecimalSeconds(3600 * hour + 60 * Number(minute) + Number(second), stripTrailing('0', fraction))
  return seconds === '0' ? seconds : sign + seconds
}
