import { isDeepStrictEqual } from 'node:util'

// The requests that the Responses API rejects with HTTP 400, according to its reference and reported errors.

const PARAMETERS = 'model instructions input tools tool_choice text store include max_output_tokens'.split(' ')
const KEYWORDS = 'type description enum items anyOf properties required additionalProperties'.split(' ')
const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']
const NAME = /^[\w-]{1,64}$/

/** Returns the rules that `request` violates. `history` is the previous request's input, followed by its output. */
export function findRuleViolations(request, history) {
  const { model, input, tools = [], text, store, tool_choice: choice } = request
  const formats = [...tools.map((tool) => ({ ...tool, schema: tool.parameters })), text.format]
  return [
    ...Object.keys(request).map((name) => !PARAMETERS.includes(name) && `unknown parameter ${name}`),
    !model && 'no model',
    store !== false && 'the response would be stored',
    !['auto', 'none', 'required', undefined].includes(choice) && 'bad tool_choice',
    tools.some(({ type }) => type !== 'function') && 'a tool is not a function',
    text.format.type !== 'json_schema' && 'the output is not structured',
    ...formats.flatMap(({ name, strict, schema }) => [
      !NAME.test(name) && `bad name ${name}`,
      strict !== true && `${name} is not strict`,
      (schema.type !== 'object' || schema.anyOf) && `the root of ${name} is not an object`,
      ...findSchemaViolations(schema, name, 0),
    ]),
    !isDeepStrictEqual(input.slice(0, history.length), history) && 'earlier items are not replayed as they were',
    ...input.flatMap(findItemViolations),
  ].filter(Boolean)
}

function findSchemaViolations(schema, path, depth) {
  const { type, properties = {}, required = [], items, anyOf = [] } = schema
  const isObject = type === 'object'
  const children = [...Object.entries(properties), ...(items ? [['[]', items]] : []), ...anyOf.entries()]
  return [
    ...Object.keys(schema).map((keyword) => !KEYWORDS.includes(keyword) && `${path} has ${keyword}`),
    anyOf.length === 0 && ![type].flat().every((name) => TYPES.includes(name)) && `${path} has no type`,
    type === 'array' && !items && `${path} has no items`,
    isObject && schema.additionalProperties !== false && `${path} allows more properties`,
    isObject &&
      !isDeepStrictEqual(required.toSorted(), Object.keys(properties).sort()) &&
      `${path} has an optional property`,
    depth > 10 && `${path} is nested too deeply`,
    ...children.flatMap(([name, child]) => findSchemaViolations(child, `${path}.${name}`, depth + Number(isObject))),
  ]
}

function findItemViolations(item, index, input) {
  const filterByCallId = (type, items) => items.filter((other) => other.type === type && other.call_id === item.call_id)
  switch (item.type) {
    case 'function_call':
      return (
        filterByCallId('function_call_output', input.slice(index)).length !== 1 &&
        `not exactly one output for ${item.call_id}`
      )
    case 'function_call_output':
      return [
        filterByCallId('function_call', input.slice(0, index)).length !== 1 && `no call for ${item.call_id}`,
        typeof item.output !== 'string' && 'an output is not a string',
      ]
    case 'reasoning':
      return [
        !item.encrypted_content && `item ${item.id} is not found, as nothing is stored`,
        !['function_call', 'message'].includes(input[index + 1]?.type) && `${item.id} is missing its following item`,
      ]
    default:
      return !['user', 'assistant', 'developer', 'system'].includes(item.role) && 'a message has no role'
  }
}
