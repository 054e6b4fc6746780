import { GO, JAVA, JAVASCRIPT, KOTLIN, PYTHON, R, SCALA } from './grammars.ts'
import { rejectSyntax, Scanner, UnsupportedSyntaxError, type Grammar } from './scanner.ts'
import { classifySql } from './sql.ts'

/** Returns one of `CLASSES` for each character of `text`, or throws `UnsupportedSyntaxError`. */
export type Lexer = (text: string) => Uint8Array

/** Line terminators on which languages disagree, and a backslash that may be a byte of an undecoded character. */
const UNSUPPORTED_TEXT = /[\r\0\x85\u2028\u2029]|\ufffd\\/
/** Java and Scala 2 decode Unicode escapes before they tokenize, so these can be delimiters. */
const ESCAPED_DELIMITER = /\\u+00(?:0a|0d|22|27|2a|2f|5c)/i

function createLexer(grammar: Grammar, unsupported?: RegExp): Lexer {
  return (text) => {
    if (unsupported?.test(text)) rejectSyntax()
    const scanner = new Scanner(text, grammar)
    scanner.scanCode(0)
    return scanner.classes
  }
}

const LANGUAGES: [extensions: string, lexer: Lexer][] = [
  ['sql hql psql pgsql plsql tsql ddl pks pkb', classifySql],
  ['py', createLexer(PYTHON)],
  ['r', createLexer(R)],
  ['scala sc', createLexer(SCALA, ESCAPED_DELIMITER)],
  ['java', createLexer(JAVA, ESCAPED_DELIMITER)],
  ['kt', createLexer(KOTLIN)],
  ['go', createLexer(GO)],
  ['js jsx mjs cjs ts tsx mts cts', createLexer(JAVASCRIPT)],
]

export const LEXERS = new Map(
  LANGUAGES.flatMap(([extensions, lexer]) => extensions.split(' ').map((extension) => [extension, lexer] as const)),
)

/** Returns undefined if `text` cannot be tokenized reliably. */
export function classifyCharacters(text: string, lexer: Lexer): Uint8Array | undefined {
  try {
    return UNSUPPORTED_TEXT.test(text) ? undefined : lexer(text)
  } catch (error) {
    if (error instanceof UnsupportedSyntaxError) return undefined
    throw error
  }
}
