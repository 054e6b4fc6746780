import { splitTableName, STANDARD_DIALECT, stripTerminator, type SqlDialect } from './statement.ts'

/** PostgreSQL's dollar-quoted and escape strings, and an identifier with `$` or non-ASCII letters. */
const EXTRA_TOKENS = String.raw`\$(\w*)\$[^]*?\$\1\$|[eE]'(?:\\[^]|[^'\\])*'|[\w$\u00a1-\uffff]+`

const IDENTIFIER = /^[a-zA-Z_\u00a1-\uffff][\w$\u00a1-\uffff]*$/

/** MySQL executes these comments. */
const EXECUTABLE_COMMENT = /^\/\*(?:M?!|\+)/

/** An identifier or keyword in a statement, without its quotes. */
export interface SqlName {
  name: string
  /** A dot precedes or follows it. */
  isDotted: boolean
  /** An opening parenthesis follows it. */
  isCall: boolean
}

/** Splits `query` into tokens, dropping whitespace, comments, the final semicolon and insignificant letter case. */
export function tokenizeQuery(query: string, dialect: SqlDialect = STANDARD_DIALECT): string[] {
  const pattern = new RegExp(`${EXTRA_TOKENS}|${dialect.tokenPattern.source}`, 'g')
  return Array.from(stripTerminator(query, dialect).matchAll(pattern), ([token]) => token)
    .filter((token) => !dialect.commentPattern.test(token) || EXECUTABLE_COMMENT.test(token))
    .map((token) =>
      dialect.foldsCase && IDENTIFIER.test(token)
        ? token.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())
        : token,
    )
}

/** Returns the identifiers and keywords of `sql`, in order. */
export function findNames(sql: string, dialect: SqlDialect): SqlName[] {
  return tokenizeQuery(sql, dialect).flatMap((token, index, tokens) => {
    if (!token.startsWith(dialect.identifierQuote) && !IDENTIFIER.test(token)) return []
    const next = tokens[index + 1]
    return {
      name: splitTableName(token)[0]!,
      isDotted: tokens[index - 1] === '.' || next === '.',
      isCall: next === '(',
    }
  })
}
