import { quoteText } from '../../../text/canonical-csv.ts'

export const COMMENT = String.raw`--[^\n]*|/\*[^]*?(?:\*/|$)`

/** Matches the tokens that may contain a semicolon: strings, quoted identifiers and comments. */
export const QUOTED_OR_COMMENT = String.raw`'[^']*'|"[^"]*"|\x60[^\x60]*\x60|${COMMENT}`

export interface SqlDialect {
  identifierQuote: string
  tokenPattern: RegExp
  commentPattern: RegExp
  /** The letter case of an unquoted identifier is never significant. */
  foldsCase: boolean
  /** A dot in the `table` setting separates a schema from a table. */
  hasSchemas: boolean
}

function createTokenPattern(quotedOrComment: string): RegExp {
  return new RegExp(String.raw`${quotedOrComment}|\w+|\S`, 'g')
}

export const STANDARD_DIALECT: SqlDialect = {
  identifierQuote: '"',
  tokenPattern: createTokenPattern(QUOTED_OR_COMMENT),
  commentPattern: /^(?:--|\/\*)/,
  foldsCase: true,
  hasSchemas: true,
}

export const MYSQL_DIALECT: SqlDialect = {
  identifierQuote: '`',
  tokenPattern: createTokenPattern(String.raw`'(?:\\[^]|[^'\\])*'|#[^\n]*|${QUOTED_OR_COMMENT}`),
  commentPattern: /^(?:--|\/\*|#)/,
  foldsCase: false,
  hasSchemas: true,
}

const TABLE_PART = /(?:^|\.)(?:"((?:[^"]|"")+)"(?=\.|$)|`((?:[^`]|``)+)`(?=\.|$)|([^.]*))/g

/**
 * Removes the final semicolon of `query`, so that it can be a subquery. This is not a security check: if the database
 * uses other quoting rules, the cut leaves a string unterminated, and the database rejects the statement.
 */
export function stripTerminator(query: string, dialect: SqlDialect = STANDARD_DIALECT): string {
  let terminatorIndex: number | undefined
  for (const { 0: token, index } of query.matchAll(dialect.tokenPattern)) {
    if (token === ';') terminatorIndex ??= index
    else if (!dialect.commentPattern.test(token)) terminatorIndex = undefined
  }
  return query.slice(0, terminatorIndex)
}

/** Splits a name such as `billing.invoices` at the dots outside quotes, and unquotes each part. */
export function splitTableName(table: string): string[] {
  return Array.from(
    table.matchAll(TABLE_PART),
    ([, doubleQuoted, backquoted, unquoted = '']) =>
      doubleQuoted?.replaceAll('""', '"') ?? backquoted?.replaceAll('``', '`') ?? unquoted,
  )
}

export function quoteTable(parts: string[], { identifierQuote }: SqlDialect): string {
  return parts.map((part) => quoteText(part, identifierQuote)).join('.')
}

/** Completes a table's name with the defaults in `scope`, which lists the outermost first. */
export function qualifyTable<Part>(parts: Part[], scope: Part[]): Part[] {
  return [...scope.slice(0, Math.max(scope.length + 1 - parts.length, 0)), ...parts]
}

/** Returns the alias of the result column at `index`. The query's column names may be duplicated or missing. */
export function getColumnAlias(index: number): string {
  return `c${index}`
}

/** Puts each parenthesis on a separate line, since `sql` may end in a line comment. */
export function wrapInParentheses(sql: string): string {
  return `(\n${sql}\n)`
}

/** The settings from which a source's statement is built. */
export interface Selection {
  /** Already quoted. */
  table: string | undefined
  query: string | undefined
  where: string | undefined
}

/** Builds the statement that reads a source. `hiddenColumns` are the columns of `table` that `*` omits. */
export function buildStatement(
  { table, query = '', where }: Selection,
  dialect: SqlDialect,
  hiddenColumns: string[] = [],
): string {
  const subquery = stripTerminator(query, dialect)
  if (table === undefined && where === undefined) return subquery
  const selectList = ['*', ...hiddenColumns.map((name) => quoteText(name, dialect.identifierQuote))].join()
  const unfiltered = `select ${selectList} from ${table ?? `${wrapInParentheses(subquery)} as filtered`}`
  return where === undefined ? unfiltered : `${unfiltered} where ${wrapInParentheses(stripTerminator(where, dialect))}`
}

/** Counts lines as servers do, by line feeds only. */
export function countLines(text: string): number {
  return text.split('\n').length
}

/** Maps `line` of `buildStatement`'s result to a line of `query` or `where`. A closing parenthesis maps to the last. */
export function locateStatementLine(
  { table, query = '', where }: Selection,
  line: number,
  dialect: SqlDialect,
): string | undefined {
  const [querySql, whereSql] = [query, where ?? ''].map((sql) => stripTerminator(sql, dialect)) as [string, string]
  const formatLine = (sql: string, lineNumber: number): string =>
    `line ${Math.max(Math.min(lineNumber, countLines(sql.trimEnd())), 1)}`
  if (where === undefined) return table === undefined ? formatLine(querySql, line) : undefined
  const linesBeforeWhere = countLines(table ?? wrapInParentheses(querySql))
  if (line > linesBeforeWhere) return `${formatLine(whereSql, line - linesBeforeWhere)} of \`where\``
  return table === undefined ? formatLine(querySql, line - 1) : undefined
}
