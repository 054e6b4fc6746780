import mysql, { type FieldPacket } from 'mysql2'
import type { Column } from '../../../dataset/column.ts'
import { formatHex } from '../../../text/canonical-csv.ts'
import { formatFloat32 } from '../../../values/floats.ts'
import { buildDualFormatSql, isFixedFloat, selectExactFormat } from './fixed-floats.ts'
import { BINARY_CHARSET, describeMysqlType, FLAGS } from './native-types.ts'

/** A column's type, and how to select its cells and decode them to text. */
export interface ColumnFormat extends Omit<Column, 'name'> {
  /** Undefined if the bytes are already the canonical text. */
  decode?: (bytes: Buffer) => string
  /** Wraps the cell in SQL, for a type that the server would otherwise send with a loss. */
  toSelectSql?: (cell: string) => string
}

const { Types } = mysql

const INTEGER_FORMAT: ColumnFormat = { type: 'decimal', isInteger: true }
const BINARY_FORMAT: ColumnFormat = { type: 'binary', decode: formatHex }

/** The server converts these to UTF-8 losslessly. In other encodings, an invalid byte becomes `?`. */
const LOSSLESS_ENCODINGS = ['utf8', 'cesu8', 'latin1']

/** Returns SQL for `cell` as UTF-8. If the conversion adds a `?`, it yields an invalid byte, which is then rejected. */
function buildLosslessTextSql(cell: string): string {
  const converted = `convert(${cell} using utf8mb4)`
  const [originalLength, convertedLength] = [cell, converted].map((text) => `char_length(replace(${text}, '?', ''))`)
  return `if(${originalLength} <> ${convertedLength}, x'ff', cast(${converted} as binary))`
}

/** Removes the trailing zeros of the fractional seconds, as other sources do. */
const decodeTime = (bytes: Buffer): string => bytes.toString().replace(/\.?0*$/, '')

const stripZerofill = (bytes: Buffer): string => bytes.toString().replace(/^0+(?=\d)/, '')

export function getColumnFormat(field: FieldPacket, storedCharset: number | undefined): ColumnFormat {
  const nativeType = { engine: 'mysql', ...describeMysqlType(field, storedCharset) }
  if (isFixedFloat(field)) {
    // Even a FLOAT(M,D) is formatted with the digits of a DOUBLE.
    const decode = (bytes: Buffer): string => selectExactFormat(stripZerofill(bytes), field)
    return { type: 'decimal', nativeType, floatBits: 64, toSelectSql: buildDualFormatSql, decode }
  }
  const format = { ...getTypeFormat(field, storedCharset), nativeType }
  const isZerofill = format.type === 'decimal' && (Number(field.flags) & FLAGS.zerofill) !== 0
  return isZerofill && !format.decode ? { ...format, decode: stripZerofill } : format
}

function getTypeFormat(field: FieldPacket, storedCharset: number | undefined): ColumnFormat {
  const { columnType, columnLength, decimals, characterSet, flags, extendedTypeName, extendedFormat } = field
  // MariaDB sends these two as text, and names the type in extended metadata.
  if (extendedFormat === 'json') return { type: 'json' }
  if (extendedTypeName === 'uuid') return { type: 'uuid' }
  switch (Number(columnType)) {
    case Types.NULL:
      return { type: null }
    case Types.TINY:
      // BOOLEAN is another name for TINYINT(1).
      return columnLength === 1 ? { type: 'boolean' } : INTEGER_FORMAT
    case Types.SHORT:
    case Types.INT24:
    case Types.LONG:
    case Types.LONGLONG:
    case Types.YEAR:
      return INTEGER_FORMAT
    case Types.BIT:
      // A BIT column arrives as bytes and a BIT expression as digits, so both are converted to a number.
      return { ...(columnLength === 1 ? { type: 'boolean' } : INTEGER_FORMAT), toSelectSql: (cell) => `${cell} + 0` }
    case Types.DECIMAL:
    case Types.NEWDECIMAL:
      return { type: 'decimal', isInteger: decimals === 0 }
    case Types.FLOAT:
      // FLOAT is formatted with six digits, which can make different values equal. Reading it as DOUBLE is lossless.
      return {
        type: 'decimal',
        floatBits: 32,
        toSelectSql: (cell) => `${cell} + 0e0`,
        decode: (bytes) => formatFloat32(Number(bytes.toString())),
      }
    case Types.DOUBLE:
      return { type: 'decimal', floatBits: 64 }
    case Types.DATE:
    case Types.NEWDATE:
      return { type: 'date' }
    case Types.DATETIME:
      return { type: 'timestamp' }
    case Types.TIMESTAMP:
      // TIMESTAMP is an instant, which the session formats in UTC. The zero date is not an instant.
      return { type: 'timestamp', decode: (bytes) => bytes.toString().replace(/^(?!0000).*/, '$&Z') }
    case Types.TIME:
      return { type: 'text', decode: decimals === 0 ? undefined : decodeTime }
    case Types.JSON:
      return { type: 'json' }
  }
  if (characterSet === BINARY_CHARSET) return BINARY_FORMAT
  return {
    type: 'text',
    isPadded: columnType === Types.STRING && (Number(flags) & (FLAGS.enum | FLAGS.set)) === 0,
    toSelectSql: LOSSLESS_ENCODINGS.includes(mysql.CharsetToEncoding[Number(storedCharset)] ?? '')
      ? undefined
      : buildLosslessTextSql,
  }
}

/** Returns the column that `format` describes, without the functions, which cannot be sent to a worker. */
export function toColumn({ type, nativeType, isInteger, isPadded, floatBits }: ColumnFormat, name: string): Column {
  return { name, type, nativeType, isInteger, isPadded, floatBits }
}
