import { closest } from 'fastest-levenshtein'
import * as z from 'zod'
import { quoteName } from '../../text/format.ts'
import { containsConnectionUrl, USE_URL_ENV } from './connection-text.ts'

export const LEVELS = ['LOW', 'MEDIUM', 'HIGH', 'CRITICAL'] as const
export const levelSchema = z.enum(LEVELS)
export type Level = z.infer<typeof levelSchema>

export function isHigh(level: Level): boolean {
  return level === 'HIGH' || level === 'CRITICAL'
}

export const nameSchema = z.string().regex(/\S/, 'must not be blank')

/**
 * JSON Schema metadata for a string setting that also accepts a number. The config loader keeps numbers as their source
 * text.
 */
export const STRING_OR_NUMBER = { type: ['string', 'number'] }

/** A list of cell values. Each is read as its source text, even if YAML would parse it as a number, boolean or null. */
export const cellValuesSchema = z.array(z.string().meta({ type: ['string', 'number', 'boolean', 'null'] }))

export const namesSchema = z
  .union([nameSchema, z.array(nameSchema)])
  .transform((names): string[] => (typeof names === 'string' ? [names] : names))

/**
 * Runs a cross-field refinement only if each field is valid, since it would otherwise repeat or misreport that error.
 */
export const whenValid = { when: ({ issues }: z.core.ParsePayload): boolean => issues.length === 0 }

export const pathSchema = nameSchema
  .refine((path) => !containsConnectionUrl(path), {
    abort: true,
    error: `must be a path, not a URL of a database. ${USE_URL_ENV}`,
  })
  .refine(
    (path) => !/[\w+.-]{2}:\/\//.test(path),
    'must be a path, not a URL: a URL can contain a password. Save it to a file in an earlier step',
  )

/** Returns an object schema that rejects unknown keys, so that a misspelled setting is not silently ignored. */
export function createSettingsSchema<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const describeUnknownKey = ([key = '']: string[], mapping: Record<string, unknown> = {}): string => {
    // In a flow mapping, YAML parses text after a comma as a key without a value. That text may be part of a query, so
    // the message does not quote it.
    const sqlKey = ['query', 'where'].find((name) => name in mapping)
    if (mapping[key] === null && sqlKey)
      return `has text after a comma that YAML takes for a key. Put the ${sqlKey} in quotes`
    if (containsConnectionUrl(key)) return `has a URL for a key. ${USE_URL_ENV}`
    const keys = Object.keys(shape)
    const nearest = keys.find((name) => name.endsWith(`_${key}`) || name === `${key}_env`) ?? closest(key, keys)
    return `has the unknown key ${quoteName(key)}. The nearest valid key is ${quoteName(nearest)}`
  }
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? describeUnknownKey(issue.keys, issue.input) : undefined),
  })
}
