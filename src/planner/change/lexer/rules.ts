import { rejectSyntax, type Rule, type Scanner } from './scanner.ts'

export interface StringSyntax {
  isMultiline?: boolean
  /** Sticky. Matches a sequence that cannot end the string. Default: a backslash and the next character. */
  escape?: RegExp | null
  /** Sticky patterns for the delimiters of an embedded expression, which is classified as part of the string. */
  interpolation?: { start: RegExp; end: RegExp }
}

const BACKSLASH_ESCAPE = /\\[^]/y

/** Returns the index after the closing `quote` of a string whose content begins at `start`. */
export function findStringEnd(scanner: Scanner, start: number, quote: string, syntax: StringSyntax): number {
  const { isMultiline = false, escape = BACKSLASH_ESCAPE, interpolation } = syntax
  const { text } = scanner
  for (let index = start; index < text.length;) {
    const escaped = escape && scanner.matchAt(escape, index)
    const opening = interpolation && scanner.matchAt(interpolation.start, index)
    if (escaped) index += escaped[0].length
    else if (opening) index = scanner.scanCode(index + opening[0].length, interpolation.end)
    else if (text.startsWith(quote, index)) return index + quote.length
    else if (text[index++] === '\n' && !isMultiline) break
  }
  return rejectSyntax()
}

/** `pattern` matches the opening delimiter, and captures the closing one in group 1. */
export function createStringRule(pattern: RegExp, syntax: StringSyntax = {}): Rule {
  return {
    pattern,
    kind: 'string',
    findEnd: (scanner, start, [, quote]) => findStringEnd(scanner, start, quote!, syntax),
  }
}

export const HASH_COMMENT: Rule = { pattern: /#.*/y, kind: 'comment' }
export const SLASH_COMMENT: Rule = { pattern: /\/\/.*/y, kind: 'comment' }

export const BLOCK_COMMENT: Rule = {
  pattern: /\/\*/y,
  kind: 'comment',
  findEnd: (scanner, start) => scanner.findDelimiterEnd('*/', start),
}

const COMMENT_DELIMITER = /\/\*|\*\//g

export function findNestedCommentEnd(scanner: Scanner, start: number): number {
  let index = start
  for (let depth = 1; depth > 0; index = COMMENT_DELIMITER.lastIndex) {
    const [delimiter] = scanner.matchAt(COMMENT_DELIMITER, index) ?? rejectSyntax()
    depth += delimiter === '/*' ? 1 : -1
  }
  return index
}

export const NESTED_COMMENT: Rule = { ...BLOCK_COMMENT, findEnd: findNestedCommentEnd }

/** A name in backticks is code if it would be valid without them. Any other may be a path or a pivoted value. */
export const BACKTICK_RULES: Rule[] = [
  { pattern: /`[\p{L}_][\p{L}\p{N}_.]*`/uy, kind: 'code' },
  { pattern: /`[^`\\\n]*`/y, kind: 'withheld' },
]
