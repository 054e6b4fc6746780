import { quoteText } from '../../../text/canonical-csv.ts'
import { formatFloat32 } from '../../../values/floats.ts'
import { getChildTypes, getDecimalDigits, isFloat, TIMESTAMP_TZ } from './column-types.ts'
import type { TypeSignature } from './protocol.ts'

/** The message of the `fail` call for invalid text, which the protocol would silently replace with U+FFFD. */
export const INVALID_UTF8_MESSAGE = 'tracegate: text is not valid UTF-8'

/** Stays below Trino's limit on the arguments of one call. */
const MAX_ARGUMENT_COUNT = 100

export function quoteLiteral(text: string): string {
  return quoteText(text, "'")
}

export function buildArraySql(items: string[]): string {
  const rest = items.slice(MAX_ARGUMENT_COUNT)
  return `array[${items.slice(0, MAX_ARGUMENT_COUNT).join()}]${rest.length > 0 ? ` || ${buildArraySql(rest)}` : ''}`
}

/**
 * Returns SQL that converts `value` to text for transfer. A float is left as it is, since its cast loses digits and its
 * JSON does not.
 */
export function buildTransferSql(value: string, type: TypeSignature): string {
  if (isFloat(type)) return value
  switch (type.rawType) {
    // A server may report a type that the client did not declare as VARCHAR or JSON, so those are cast too.
    case 'char':
    case 'varchar':
      return buildValidatedTextSql(`cast(${value} as varchar)`)
    case 'varbinary':
      return `'\\x' || lower(to_hex(${value}))`
    case TIMESTAMP_TZ:
      return `cast(at_timezone(${value}, 'UTC') as varchar)`
    case 'time':
      return `regexp_replace(cast(${value} as varchar), '(\\.\\d*[1-9])0*$|\\.0*$', '$1')`
    case 'json':
    case 'variant':
      return `json_format(${buildJsonElementSql(value, type, 0)})`
    case 'array':
    case 'map':
    case 'row':
      return `json_format(cast(${buildJsonElementSql(value, type, 0)} as json))`
    default:
      return `cast(${value} as varchar)`
  }
}

/** Returns a function from a result of `buildTransferSql` to canonical text. NaN and infinities arrive as strings. */
export function createValueDecoder({ rawType }: TypeSignature): (value: unknown) => string | null {
  if (rawType === 'double') return (value) => (value === null ? null : String(Number(value)))
  if (rawType === 'real') return (value) => (value === null ? null : formatFloat32(Number(value)))
  return (value) => value as string | null
}

export function buildInvalidTextPredicate(text: string): string {
  return `from_utf8(to_utf8(${text})) <> ${text}`
}

function buildValidatedTextSql(text: string): string {
  return `if(${buildInvalidTextPredicate(text)}, fail(${quoteLiteral(INVALID_UTF8_MESSAGE)}), ${text})`
}

/** Returns SQL for `value` that can be cast to JSON. Trino casts only some types, so the others become text first. */
function buildJsonElementSql(value: string, type: TypeSignature, depth: number): string {
  const parts = getChildTypes(type)
  const [key, item] = [`k${depth}`, `v${depth}`]
  const buildChildSql = (child: string, index: number): string =>
    buildJsonElementSql(child, parts[index]!.type, depth + 1)
  switch (type.rawType) {
    case 'array':
      return `transform(${value}, ${item} -> ${buildChildSql(item, 0)})`
    case 'map': {
      const withTextKeys = `transform_keys(${value}, (${key}, ${item}) -> ${buildTransferSql(key, parts[0]!.type)})`
      return `transform_values(${withTextKeys}, (${key}, ${item}) -> ${buildChildSql(item, 1)})`
    }
    case 'row': {
      const members = parts.map((_, index) => `cast(${buildChildSql(`${value}[${index + 1}]`, index)} as json)`)
      const names = parts.map(({ name }) => quoteLiteral(name))
      return `if(${value} is not null, map(${buildArraySql(names)}, ${buildArraySql(members)}))`
    }
    case 'json':
    case 'variant':
      return `cast(${value} as json)`
    case 'boolean':
      return value
    default:
      return getDecimalDigits(type) ? value : buildTransferSql(value, type)
  }
}
