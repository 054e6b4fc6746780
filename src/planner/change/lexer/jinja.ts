import { findStringEnd } from './rules.ts'
import { CLASSES, rejectSyntax, Scanner, type Grammar } from './scanner.ts'

const NAME_ARGUMENT = String.raw`\s*(?:'[A-Za-z_]\w*'|"[A-Za-z_]\w*")\s*`

const JINJA: Grammar = {
  operator: /\/(?!\*)|[-+*%|~!=<>:,.()[\]{}]/y,
  rules: [
    // The arguments of dbt's `ref` and `source` are the names of relations.
    {
      pattern: new RegExp(String.raw`(?<!\.)(?:ref|source)\(${NAME_ARGUMENT}(?:,${NAME_ARGUMENT})?\)`, 'y'),
      kind: 'code',
    },
    { pattern: /['"]/y, kind: 'string', findEnd: findJinjaStringEnd },
  ],
}

const TAG_START = /\{[{%#]/g
const EXPRESSION_END = /\}\}/y
const STATEMENT_END = /%\}/y
/** The statements whose bodies are SQL. `raw`, `docs` and `filter` are among those that are not. */
const SUPPORTED_STATEMENT =
  /[-+]?\s*(?:(?:end)?(?:if|for|macro|call|snapshot|test|materialization)|elif|else|set|do)\b/y
const BLOCK_ASSIGNMENT = /[-+]?\s*set\s[^=|%]*[|%]/y
const BLOCK_ASSIGNMENT_END = /\{%[-+]?\s*endset\s*[-+]?%\}/g

/** Rejects a string that would open an SQL string or comment when it is rendered, as in `{{ "'" }}`. */
function findJinjaStringEnd(scanner: Scanner, start: number, [quote]: RegExpExecArray): number {
  const end = findStringEnd(scanner, start, quote, { isMultiline: true })
  const content = scanner.text.slice(start, end - 1)
  const isUnbalanced = ["'", '"', '$$'].some((delimiter) => content.split(delimiter).length % 2 === 0)
  return isUnbalanced || /^\s*(?:--|\/\*)/.test(content) ? rejectSyntax() : end
}

interface Template {
  /** The text with spaces in place of each tag. */
  sql: string
  /** The class of each character. Only those inside tags are set. */
  classes: Uint8Array
  statementOffsets: number[]
}

/** Classifies the Jinja tags of `text`, including those in SQL strings and comments, since Jinja is rendered first. */
export function scanJinja(text: string): Template {
  const scanner = new Scanner(text, JINJA)
  const statementOffsets: number[] = []
  let sql = ''
  for (let tag; (tag = scanner.matchAt(TAG_START, sql.length));) {
    if (tag[0] === '{%') statementOffsets.push(tag.index)
    const end = scanTag(scanner, tag[0], tag.index)
    sql += text.slice(sql.length, tag.index) + ' '.repeat(end - tag.index)
  }
  return { sql: sql + text.slice(sql.length), classes: scanner.classes, statementOffsets }
}

function scanTag(scanner: Scanner, opening: string, start: number): number {
  const contentStart = start + opening.length
  if (opening === '{{') return scanner.scanCode(contentStart, EXPRESSION_END)
  if (opening === '{#') {
    const end = scanner.findDelimiterEnd('#}', contentStart)
    scanner.classes.fill(CLASSES.comment, start, end)
    return end
  }
  if (!scanner.matchAt(SUPPORTED_STATEMENT, contentStart)) rejectSyntax()
  const end = scanner.scanCode(contentStart, STATEMENT_END)
  if (!scanner.matchAt(BLOCK_ASSIGNMENT, contentStart)) return end
  // The body of `{% set name %}` is a string.
  const closing = scanner.matchAt(BLOCK_ASSIGNMENT_END, end) ?? rejectSyntax()
  scanner.classes.fill(CLASSES.string, end, closing.index)
  return closing.index + closing[0].length
}
