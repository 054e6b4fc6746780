import { toSingleLine } from '../../text/format.ts'

/** Matches a prefix that would start a heading, a list or a thematic break. */
const BLOCK_START = /^(\d+(?=[.)](?: |$))|(?=[#+=-]))(.)/

/**
 * Renders `message` as inline Markdown. User input is always between backticks, and GitHub creates no markup, link,
 * mention or emoji in a code span. The other text is escaped too, so that a malformed message is still safe.
 */
export function renderInline(message: string): string {
  return toSingleLine(message)
    .trimStart()
    .split(/(`[^`]+`)/)
    .map((piece, index) =>
      index % 2 === 1 ? piece : disableAutolinks(piece.replace(/[\\`*_[\]<>&~$]/g, escapeUnlessInWord)),
    )
    .join('')
    .replace(BLOCK_START, '$1\\$2')
}

/** An underscore inside a word is not markup, so `NO_GO` stays readable in the Markdown source. */
function escapeUnlessInWord(char: string, index: number, text: string): string {
  return char === '_' && /^[a-z]_[a-z]$/i.test(text.slice(index - 1, index + 2)) ? char : `\\${char}`
}

/** Inserts word joiners, since backslash escapes do not stop GitHub from creating a mention, a link or an emoji. */
function disableAutolinks(text: string): string {
  return text.replace(/[@#](?=\w)|:(?=\/\/|[\w+-]+:)|\bwww(?=\.)|\bGH(?=-\d)/gi, '$&\u2060')
}

/** Renders a fenced block. No element of `lines` may start with a backtick, which could end the block. */
export function renderCodeBlock(language: string, lines: string[]): string {
  return [`\`\`\`${language}`, ...lines.map(toSingleLine), '```'].join('\n')
}

export function renderList(messages: string[]): string {
  return messages.map((message) => `- ${renderInline(message)}`).join('\n')
}

export function renderTable(header: string[], rows: string[][], firstNumericColumn: number = header.length): string {
  const renderRow = (cells: string[]): string => `| ${cells.join(' | ')} |`
  const delimiterRow = header.map((_, index) => (index < firstNumericColumn ? '---' : '--:'))
  return [renderRow(header), renderRow(delimiterRow), ...rows.map((row) => renderRow(row.map(renderCell)))].join('\n')
}

/**
 * Escapes pipes, which end a cell even in a code span. A word joiner stops a preceding backslash from cancelling the
 * escape.
 */
function renderCell(message: string): string {
  return renderInline(message).replace(/(\\?)\|/g, (_, backslash: string) => `${backslash && '\\\u2060'}\\|`)
}

export function renderDetails(title: string, blocks: string[]): string {
  return ['<details>\n<summary>' + title + '</summary>', ...blocks, '</details>'].join('\n\n')
}
