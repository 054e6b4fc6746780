import { stringify } from 'yaml'
import { escapeCharacters } from '../text/format.ts'

/** These are escaped, which is lossless inside double quotes. A backtick would end the enclosing code span. */
const UNSAFE_CHARACTERS = /[`\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\ufeff]/gu

/** Serializes `value` as one line of YAML. The result is also JSON if `asJson` is set or a string needs escapes. */
export function toFlowYaml(value: unknown, asJson: boolean = false): string {
  const json = JSON.stringify(value, null, 1).replace(/\n */g, ' ')
  const escaped = escapeCharacters(json, UNSAFE_CHARACTERS)
  if (asJson || escaped !== json || /\\[^"]/.test(json)) return escaped
  return stringify(value, { collectionStyle: 'flow', lineWidth: 0, blockQuote: false }).trim()
}

/** Serializes `value` with `##[` escaped, since that starts a workflow command anywhere in a line of a job's log. */
export function toJson(value: object): string {
  return `${JSON.stringify(value, null, 2).replaceAll('##[', '#\\u0023[')}\n`
}
