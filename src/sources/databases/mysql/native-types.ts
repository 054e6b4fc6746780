import mysql, { type FieldPacket } from 'mysql2'
import {
  describeDecimal,
  describeFloat,
  describeInteger,
  describeString,
  describeTemporal,
  type TypeDescriptor,
} from '../../../dataset/column.ts'
import { isFixedFloat } from './fixed-floats.ts'

const { Types } = mysql

export const BINARY_CHARSET = 63
export const FLAGS = { unsigned: 0x20, zerofill: 0x40, enum: 0x100, set: 0x800 }

/** The server reports lengths in bytes of the session's character set, utf8mb4. */
const BYTES_PER_CHARACTER = 4
const MAX_SECOND_DIGITS = 6

const INTEGERS = new Map<number, [name: string, width: number]>([
  [Types.TINY, ['tinyint', 8]],
  [Types.SHORT, ['smallint', 16]],
  [Types.INT24, ['mediumint', 24]],
  [Types.LONG, ['int', 32]],
  [Types.LONGLONG, ['bigint', 64]],
])

const UNPARAMETERIZED = new Map<number, string>([
  [Types.YEAR, 'year'],
  [Types.DATE, 'date'],
  [Types.NEWDATE, 'date'],
  [Types.JSON, 'json'],
  [Types.GEOMETRY, 'geometry'],
])

/** By the encoding name of `mysql2`. Any other character set is assumed to cover 256 code points. */
const MAX_CODE_POINTS: Record<string, number> = {
  utf8: 0x10ffff,
  utf16: 0x10ffff,
  utf16le: 0x10ffff,
  utf32: 0x10ffff,
  gb18030: 0x10ffff,
  cesu8: 0xffff,
  ucs2: 0xffff,
  ascii: 0x7f,
}

/**
 * Returns the native type of `field`. For an expression it has only the kind and the scale, since the server derives
 * the length, width and sign from the operands, and turns a TIMESTAMP into a DATETIME.
 */
export function describeMysqlType(field: FieldPacket, storedCharset: number | undefined): TypeDescriptor {
  const type = describeField(field, storedCharset)
  if (field.orgTable !== '' && field.schema !== '') return type
  const { name, kind, limits } = type
  if (kind === 'boolean' || kind === 'bit' || kind === 'year') return { name, kind: 'unknown' }
  return { name, kind, limits: { scale: limits?.scale, bits: kind === 'float' ? limits?.bits : undefined } }
}

function describeField(field: FieldPacket, storedCharset: number | undefined): TypeDescriptor {
  const { columnLength = 0, decimals, extendedTypeName, extendedFormat } = field
  const columnType = Number(field.columnType)
  const simpleName = extendedFormat === 'json' ? 'json' : (extendedTypeName ?? UNPARAMETERIZED.get(columnType))
  if (simpleName !== undefined) return { name: simpleName, kind: simpleName }
  if (columnType === Types.TINY && columnLength === 1) return { name: 'boolean', kind: 'boolean' }

  const isSigned = !hasFlag(field, FLAGS.unsigned)
  const signSuffix = isSigned ? '' : ' unsigned'
  const integer = INTEGERS.get(columnType)
  if (integer) return describeInteger(integer[0] + signSuffix, integer[1], isSigned)
  const scale = decimals > MAX_SECOND_DIGITS ? undefined : decimals
  const scaleSuffix = scale ? `(${scale})` : ''
  switch (columnType) {
    case Types.DECIMAL:
    case Types.NEWDECIMAL: {
      // The length includes the sign and the decimal point.
      const precision = columnLength - Number(isSigned) - Number(decimals > 0)
      const type = describeDecimal(`decimal(${precision},${decimals})${signSuffix}`, precision, decimals)
      return { ...type, limits: { ...type.limits, isSigned } }
    }
    case Types.FLOAT:
    case Types.DOUBLE: {
      const [name, bits] = columnType === Types.FLOAT ? ['float', 32] : ['double', 64]
      const isFixed = isFixedFloat(field)
      const type = describeFloat(`${name}${isFixed ? `(${columnLength},${decimals})` : ''}${signSuffix}`, bits)
      const digits = isFixed
        ? { scale: decimals, length: columnLength - decimals }
        : { scale: Infinity, length: Infinity }
      return { ...type, limits: { ...type.limits, ...digits, isSigned } }
    }
    case Types.BIT:
      // BIT(n) is read as an unsigned integer.
      return columnLength === 1
        ? { name: 'bit(1)', kind: 'bit' }
        : describeInteger(`bit(${columnLength})`, columnLength, false)
    case Types.DATETIME:
      return describeTemporal(`datetime${scaleSuffix}`, 'timestamp', scale, false)
    case Types.TIMESTAMP:
      return describeTemporal(`timestamp${scaleSuffix}`, 'timestamp', scale, true)
    case Types.TIME:
      return describeTemporal(`time${scaleSuffix}`, 'time', scale)
    default:
      return describeStringField(field, storedCharset)
  }
}

function describeStringField(field: FieldPacket, storedCharset: number | undefined): TypeDescriptor {
  const { columnType, columnLength = 0, characterSet } = field
  // The protocol does not send the members.
  const enumeration = (['enum', 'set'] as const).find((name) => hasFlag(field, FLAGS[name]))
  if (enumeration) return { name: enumeration, kind: enumeration }

  const isBinary = characterSet === BINARY_CHARSET
  const length = isBinary ? columnLength : Math.floor(columnLength / BYTES_PER_CHARACTER)
  const isFixed = columnType === Types.STRING
  const isLargeObject = !isFixed && columnType !== Types.VAR_STRING && columnType !== Types.VARCHAR
  const name = isLargeObject
    ? getSizePrefix(length) + (isBinary ? 'blob' : 'text')
    : `${isFixed ? '' : 'var'}${isBinary ? 'binary' : 'char'}(${length})`
  if (isBinary) return describeString(name, 'binary', length, !isFixed)

  const encoding = mysql.CharsetToEncoding[Number(storedCharset)] ?? 'utf8'
  const charsetSuffix = encoding === 'utf8' ? '' : ` character set ${encoding === 'cesu8' ? 'utf8mb3' : encoding}`
  const type = describeString(name + charsetSuffix, 'text', length, !isFixed)
  return { ...type, limits: { ...type.limits, maxCodePoint: MAX_CODE_POINTS[encoding] ?? 0xff } }
}

function getSizePrefix(length: number): string {
  return length < 2 ** 8 ? 'tiny' : length < 2 ** 16 ? '' : length < 2 ** 24 ? 'medium' : 'long'
}

function hasFlag({ flags }: FieldPacket, flag: number): boolean {
  return (Number(flags) & flag) !== 0
}
