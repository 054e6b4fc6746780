import { describeDecimal, describeFloat, describeInteger, type Column } from '../../../../dataset/column.ts'
import type { ValueType } from '../../../../schema/enums.ts'
import type { StorageClasses } from '../../../../values/storage-class.ts'

const INTEGER = /^(unsigned )?(tiny|small|medium|big ?)?int(eger|\d+)?\b/
const ZERO_SCALE_DECIMAL = /^(numeric|number|dec(imal)?) ?\( ?\d+ ?(, ?0 ?)?\)/
const FLOAT = /^(real|float\d*|double)\b/
const PADDED = /^(native |national )?n?char(acter)?\b(?! varying)/

const VALUE_TYPE_PATTERNS: [RegExp, ValueType][] = [
  [INTEGER, 'decimal'],
  [FLOAT, 'decimal'],
  [/^(numeric|number|dec(imal)?)\b/, 'decimal'],
  [/^(datetime2?|timestamp(tz)?)\b/, 'timestamp'],
  [/^date\b/, 'date'],
  [/^bool(ean)?\b/, 'boolean'],
  [/^uuid\b/, 'uuid'],
  [/^jsonb?\b/, 'json'],
  [/^(blob|(var)?binary|bytea)\b/, 'binary'],
]

/** Maps a declared type to a column type. An expression, or a column that accepts any value, has no type. */
export function parseDeclaredType(declaredType: string | null): Omit<Column, 'name'> {
  const name = declaredType?.toLowerCase() ?? ''
  // `create table … as select` declares NUM for numbers, times and booleans alike.
  if (['', 'any', 'num'].includes(name)) return { type: null }
  const type = VALUE_TYPE_PATTERNS.find(([pattern]) => pattern.test(name))?.[1] ?? 'text'
  if (type !== 'decimal') return { type, isPadded: PADDED.test(name) }
  // SQLite ignores lengths, precisions and widths, so only these three native types are distinguished.
  const engine = 'sqlite'
  if (FLOAT.test(name)) return { type, floatBits: 64, nativeType: { engine, ...describeFloat('real', 64) } }
  if (INTEGER.test(name)) return { type, isInteger: true, nativeType: { engine, ...describeInteger('integer', 64) } }
  return { type, isInteger: ZERO_SCALE_DECIMAL.test(name), nativeType: { engine, ...describeDecimal('numeric') } }
}

/** A column with TEXT affinity converts every number to text. */
export function getStorageClasses(declaredType: string | null): StorageClasses {
  return /^(?!.*int).*(char|clob|text)/is.test(declaredType ?? '') ? 'text-or-blob' : 'any'
}
