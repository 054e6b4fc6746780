import {
  describeArray,
  describeDecimal,
  describeFloat,
  describeInteger,
  describeMap,
  describeString,
  describeStruct,
  describeTemporal,
  type Column,
  type FloatBits,
  type TypeDescriptor,
} from '../../../dataset/column.ts'
import type { ValueType } from '../../../schema/enums.ts'
import type { TrinoColumn, TypeSignature } from './protocol.ts'

export const TIMESTAMP_TZ = 'timestamp with time zone'

export const MAX_DECIMAL_PRECISION = 38

const INTEGER_DIGITS: Record<string, number> = { tinyint: 3, smallint: 5, integer: 10, bigint: 19 }

const INTEGER_BITS: Record<string, number> = { tinyint: 8, smallint: 16, integer: 32, bigint: 64 }
const FLOAT_BITS: Record<string, FloatBits> = { real: 32, double: 64 }

/** The length that the protocol reports for an unbounded VARCHAR. */
const UNBOUNDED_LENGTH = 2 ** 31 - 1

const VALUE_TYPES: Record<string, ValueType | null> = {
  unknown: null,
  real: 'decimal',
  double: 'decimal',
  number: 'decimal',
  timestamp: 'timestamp',
  [TIMESTAMP_TZ]: 'timestamp',
  date: 'date',
  boolean: 'boolean',
  uuid: 'uuid',
  varbinary: 'binary',
  json: 'json',
  variant: 'json',
  array: 'json',
  map: 'json',
  row: 'json',
}

/** Returns the length, precision or scale at `index` of a type's arguments. */
export function getTypeParameter({ arguments: typeArguments }: TypeSignature, index: number): number {
  return Number(typeArguments[index]?.value)
}

export function isFloat({ rawType }: TypeSignature): boolean {
  return rawType in FLOAT_BITS
}

/**
 * Returns the digit counts before and after the decimal point, or undefined unless `type` is an integer or a decimal.
 */
export function getDecimalDigits(type: TypeSignature): { integerDigits: number; scale: number } | undefined {
  const integerDigits = INTEGER_DIGITS[type.rawType]
  if (integerDigits !== undefined) return { integerDigits, scale: 0 }
  if (type.rawType !== 'decimal') return undefined
  return { integerDigits: getTypeParameter(type, 0) - getTypeParameter(type, 1), scale: getTypeParameter(type, 1) }
}

export function toColumn({ name, typeSignature: type }: TrinoColumn): Column {
  const column = { name, nativeType: { engine: 'trino', ...describeTrinoType(type) } }
  const digits = getDecimalDigits(type)
  if (digits) return { ...column, type: 'decimal', isInteger: digits.scale === 0 }
  const valueType = VALUE_TYPES[type.rawType]
  if (valueType === undefined) return { ...column, type: 'text', isPadded: type.rawType === 'char' }
  return { ...column, type: valueType, floatBits: FLOAT_BITS[type.rawType] }
}

function describeTrinoType(type: TypeSignature): TypeDescriptor {
  const { rawType } = type
  if (rawType in INTEGER_BITS) return describeInteger(rawType, INTEGER_BITS[rawType]!)
  if (isFloat(type)) return describeFloat(rawType, FLOAT_BITS[rawType]!)
  const size = getTypeParameter(type, 0)
  const children = getChildTypes(type).map(({ name, type: child }): [string, TypeDescriptor] => [
    name,
    describeTrinoType(child),
  ])
  switch (rawType) {
    case 'decimal':
      return describeDecimal(`decimal(${size},${getTypeParameter(type, 1)})`, size, getTypeParameter(type, 1))
    case 'number':
      return describeDecimal(rawType)
    case 'char':
    case 'varchar':
      if (!(size < UNBOUNDED_LENGTH)) return describeString(rawType, 'text')
      return describeString(`${rawType}(${size})`, 'text', size, rawType === 'varchar')
    case 'time':
    case 'time with time zone':
    case 'timestamp':
    case TIMESTAMP_TZ: {
      const kind = rawType.startsWith('timestamp') ? 'timestamp' : 'time'
      const scale = Number.isNaN(size) ? undefined : size
      const name = scale === undefined ? rawType : rawType.replace(kind, `${kind}(${scale})`)
      return describeTemporal(name, kind, scale, rawType !== kind)
    }
    case 'array':
      return describeArray(children[0]![1])
    case 'map':
      return describeMap(children[0]![1], children[1]![1])
    case 'row':
      return describeStruct(children)
    default:
      return { name: rawType, kind: rawType }
  }
}

/** Returns the element types of an array, map or row. An unnamed one is named by its 1-based index. */
export function getChildTypes(type: TypeSignature): { name: string; type: TypeSignature }[] {
  return type.arguments.flatMap((part, index) => {
    if (part.kind === 'LONG') return []
    const name = part.kind === 'NAMED_TYPE' ? part.value.fieldName?.name : undefined
    return { name: name ?? String(index + 1), type: part.kind === 'TYPE' ? part.value : part.value.typeSignature }
  })
}
