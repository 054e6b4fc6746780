import { getClosingDelimiter } from './grammars.ts'
import { scanJinja } from './jinja.ts'
import { BACKTICK_RULES, createStringRule, findNestedCommentEnd, findStringEnd } from './rules.ts'
import { CLASSES, rejectSyntax, Scanner, type Grammar } from './scanner.ts'

// The dialect is unknown. A token that any dialect reads as a literal or comment is masked, and the file is rejected
// where dialects disagree on the end of a token.

const DOUBLED_QUOTES = { "'": /''/y, '"': /""/y }
const ESCAPES = { "'": /''|\\[^]/y, '"': /""|\\[^]/y }

function findQuotedEnd(scanner: Scanner, start: number, match: RegExpExecArray): number {
  const quote = match[1] as "'" | '"'
  const end = findStringEnd(scanner, start, quote, { isMultiline: true, escape: DOUBLED_QUOTES[quote] })
  if (end !== findStringEnd(scanner, start, quote, { isMultiline: true, escape: ESCAPES[quote] })) rejectSyntax()
  // Three quotes open a multi-line string in BigQuery. Exactly four are the standard literal for one quote.
  const triple = quote.repeat(3)
  if (!scanner.text.startsWith(triple, start - 1)) return end
  const isOneQuote = end === start + 3 && scanner.matchAt(/[\s,)|;]/y, end) !== null
  return isOneQuote || end === findStringEnd(scanner, start + 2, triple, { isMultiline: true }) ? end : rejectSyntax()
}

function findCommentEnd(scanner: Scanner, start: number): number {
  const end = scanner.findDelimiterEnd('*/', start)
  if (end !== findNestedCommentEnd(scanner, start)) rejectSyntax()
  // MySQL executes `/*! … */` and Oracle parses `/*+ … */`, so a string in one can contain the closing delimiter.
  const content = scanner.text.slice(start, end - 2)
  return /^(?:M?!|\+)/.test(content) && !hasBalancedDelimiters(content) ? rejectSyntax() : end
}

/** Whether `text`, read as code, ends outside every string and block comment in every dialect. */
function hasBalancedDelimiters(text: string): boolean {
  const unquoted = text.replace(/'[^'\\]*'|"[^"\\]*"|`[^`\\]*`/g, ' ')
  return !/'''|"""|q'/i.test(text) && !/['"`]|\/\*|\$\w*\$/.test(unquoted)
}

function findAmbiguousLineEnd(_: Scanner, end: number, [line]: RegExpExecArray): number {
  return hasBalancedDelimiters(line) ? end : rejectSyntax()
}

function createPreviousTokenTest(pattern: RegExp): (scanner: Scanner) => boolean {
  return ({ previousToken }) => pattern.test(previousToken)
}

/** A `/` on its own line ends a statement. So may a token that is withheld to the end of its line. */
const isStatementStart = createPreviousTokenTest(/^(?:;|go|)$|^(?:#|\/[/\s]|(?:set|use|whenever)\s)/i)

const SQL: Grammar = {
  operator: /[-+*/%&|^~!=<>?:;,.@$()[\]{}]/y,
  identifier: /[\p{L}_][\p{L}\p{M}\p{N}_$]*/uy,
  rules: [
    // MySQL reads `a--1` as a subtraction.
    { pattern: /(?:(?<=[\w)])--(?=\S)|--(?=[\d(])).*/y, kind: 'comment', findEnd: findAmbiguousLineEnd },
    { pattern: /--.*/y, kind: 'comment' },
    // A comment in some dialects, and an operator or a temporary table in others.
    { pattern: /(?:#|\/\/).*/y, kind: 'withheld', findEnd: findAmbiguousLineEnd },
    { pattern: /\/\*/y, kind: 'comment', findEnd: findCommentEnd },
    // After a qualifier, double quotes delimit an identifier in every dialect.
    { pattern: /(?<=\.)"[\p{L}_][\p{L}\p{N}_]*"(?!")/uy, kind: 'code' },
    {
      pattern: /n?q'(\S)/iy,
      kind: 'string',
      findEnd: (scanner, start, [, delimiter]) =>
        scanner.findDelimiterEnd(`${getClosingDelimiter(delimiter!)}'`, start),
    },
    createStringRule(/e(')/iy, { isMultiline: true, escape: ESCAPES["'"] }),
    {
      pattern: /(?:[bnrx]|br|rb|u&|_[a-z\d]+|date|time|timestamp|interval)?(['"])/iy,
      kind: 'string',
      findEnd: findQuotedEnd,
    },
    {
      pattern: /\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/uy,
      kind: 'string',
      findEnd: (scanner, start, [tag]) => scanner.findDelimiterEnd(tag, start),
    },
    ...BACKTICK_RULES,
    // Either an identifier, or a keyword before a dollar quote.
    { pattern: /\w+\$\w*\$/y, kind: 'unsupported' },
    // Unquoted data or passwords follow: COPY, SQL*Loader, ClickHouse's INSERT … FORMAT, and Oracle's IDENTIFIED BY.
    { pattern: /p?stdin\b/iy, kind: 'unsupported', appliesTo: createPreviousTokenTest(/^from$/i) },
    { pattern: /begindata\b/iy, kind: 'unsupported' },
    {
      pattern: /(?:csv|tsv|tskv|tab|json|custom|lineas|raw|regexp|template)/iy,
      kind: 'unsupported',
      appliesTo: createPreviousTokenTest(/^format$/i),
    },
    {
      pattern: /(?:identified\s+by\s+(?:"[^"]*"\s+replace\s+)?|as\s+password\s*=\s*)(?!['"])\S/iy,
      kind: 'unsupported',
    },
    // A script's statement terminator. The token includes the line end, which distinguishes it from a division.
    { pattern: /(?<=^[ \t]*)\/[ \t]*\n/my, kind: 'code' },
    // Commands of SQL clients, whose arguments are unquoted text. A backslash command matches no rule.
    {
      pattern: /(?<=^[ \t]*)(?:(?:rem|prompt|delimiter|:setvar|:connect)\s|[!.][a-z!]+\s+[\w/-])/imy,
      kind: 'unsupported',
    },
    {
      pattern: /(?:remark|pro|conn|connect|def|define|accept|host|spool|system|source|dfs|add|put|get)\b|[!.@]/iy,
      kind: 'unsupported',
      appliesTo: isStatementStart,
    },
    // Hive and Spark take the rest of a SET statement as an unquoted value. A client's SET, USE or WHENEVER command
    // needs no `;`, so the next line starts a statement.
    {
      pattern: /set\s+[\w.:-]+\s*=.*|(?:set|use|whenever)[ \t][^;\n]*(?=\n)/iy,
      kind: 'withheld',
      appliesTo: isStatementStart,
      findEnd: findAmbiguousLineEnd,
    },
  ],
}

export function classifySql(text: string): Uint8Array {
  const { sql, classes, statementOffsets } = scanJinja(text)
  new Scanner(sql, SQL, classes).scanCode(0)
  // The branches of a statement inside a string or comment can end that token at different offsets.
  if (statementOffsets.some((offset) => classes[offset] !== CLASSES.code)) rejectSyntax()
  return classes
}
