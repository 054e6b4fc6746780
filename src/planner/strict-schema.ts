import { toStrictJsonSchema } from 'openai/lib/transform'

/** The part of JSON Schema that the tools use. */
export interface JsonSchema {
  type?: string | string[]
  description?: string
  enum?: unknown[]
  default?: unknown
  items?: JsonSchema
  anyOf?: JsonSchema[]
  properties?: Record<string, JsonSchema>
  required?: string[]
}

/**
 * Converts `schema` for OpenAI's strict mode, in which every property is required, so an optional one without a default
 * becomes nullable. Patterns and bounds are dropped: the tool validates those, and explains a violation.
 * `overrides` maps a property name to replacement keywords, or to null to remove the property.
 */
export function toStrictSchema(
  schema: JsonSchema,
  overrides: Record<string, JsonSchema | null>,
): Record<string, unknown> {
  function convertSchema({
    type,
    description,
    enum: choices,
    items,
    anyOf,
    properties,
    required = [],
  }: JsonSchema): JsonSchema {
    const members = Object.entries(properties ?? {}).flatMap(([name, property]) => {
      if (overrides[name] === null) return []
      const member = convertSchema({ ...property, ...overrides[name] })
      const isRequired = required.includes(name) || 'default' in property
      return [[name, isRequired ? member : { anyOf: [member, { type: 'null' }] }] as const]
    })
    return {
      // A value with several types is requested as a string, which preserves every digit.
      type: Array.isArray(type) ? 'string' : type,
      description,
      enum: choices,
      items: items && convertSchema(items),
      anyOf: anyOf?.map(convertSchema),
      ...(type === 'object' && { properties: Object.fromEntries(members), required: members.map(([name]) => name) }),
    }
  }
  return { ...toStrictJsonSchema(JSON.parse(JSON.stringify(convertSchema(schema))) as object) }
}

/** A JSON reviver that drops what strict mode makes a model write for an omitted property: null, or `allowed: []`. */
export function omitEmptyProperty(key: string, value: unknown): unknown {
  const isEmpty = value === null || (key === 'allowed' && Array.isArray(value) && value.length === 0)
  return isEmpty && !/^\d*$/.test(key) ? undefined : value
}
