import { TracegateError } from '../../../errors/errors.ts'
import { formatMebibytes } from '../../../schema/limits.ts'
import { formatCount } from '../../../text/format.ts'
import { PREFIX_BYTES } from '../../storage/byte-source.ts'
import type { ChunkStream } from '../../../text/canonical-csv.ts'

// Separates the records of a text file from the preamble before them and the footer after them.

const SEP_LINE_PATTERN = /^"?sep=([\t!#-~])"?(?:\r\n?|\n)/i

/** The lines at the top of a file that are never parsed as records. */
interface Preamble {
  byteLength: number
  lineCount: number
  /** The delimiter that a first line such as `sep=;` declares. */
  delimiter: string | undefined
}

/** `skipRows` counts physical lines, including a `sep=` line, and ignores quotes. */
export function readPreamble(prefix: Buffer, label: string, skipRows: number): Preamble {
  const [sepLine = '', delimiter] = SEP_LINE_PATTERN.exec(prefix.toString('latin1', 0, 16)) ?? []
  if (skipRows === 0) return { byteLength: sepLine.length, lineCount: sepLine ? 1 : 0, delimiter }

  const text = prefix.toString('latin1', 0, PREFIX_BYTES)
  const isComplete = prefix.length < PREFIX_BYTES
  const linePattern = isComplete ? /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/y : /[^\r\n]*(?:\r\n?|\n)(?!$)/y
  for (let lineCount = 0; lineCount < skipRows; lineCount++) {
    if (linePattern.test(text)) continue
    const problem = `has ${formatCount(lineCount, 'line')}${isComplete ? '' : ` in its first ${formatMebibytes(PREFIX_BYTES)}`}`
    throw new TracegateError('source-error', `${label} ${problem}, but \`skip_rows\` is ${skipRows}. Reduce it.`)
  }
  return { byteLength: linePattern.lastIndex, lineCount: skipRows, delimiter }
}

/** The row count of psql, or that of sqlcmd, Management Studio or SQL*Plus with the blank line that precedes it. */
const FOOTER_PATTERN =
  /(?<=\n|\r(?!\n))(?:\(\d+ rows?\)|(?:\r\n?|\n)?(?:\(\d+ rows? affected\)|\d+ rows? selected\.))\s*(?:Completion time: \S+\s*)?$/
const TAIL_BYTES = 128

/** Yields a file's bytes from `start` on, without its footer. `onFooter` receives the row count that it declares. */
export async function* readBody(
  file: ChunkStream,
  start: number,
  onFooter: (rowCount: number) => void,
): AsyncGenerator<Buffer> {
  let offset = 0
  for await (const chunk of removeFooter(file, onFooter)) {
    if (offset + chunk.length > start) yield chunk.subarray(Math.max(start - offset, 0))
    offset += chunk.length
  }
}

async function* removeFooter(file: ChunkStream, onFooter: (rowCount: number) => void): AsyncGenerator<Buffer> {
  let tail = Buffer.alloc(0)
  for await (const chunk of file) {
    const isShort = chunk.length < TAIL_BYTES
    if (!isShort) yield tail
    const bytes = isShort ? Buffer.concat([tail, chunk]) : chunk
    yield bytes.subarray(0, -TAIL_BYTES)
    tail = Buffer.from(bytes.subarray(-TAIL_BYTES))
  }
  const [footer = ''] = FOOTER_PATTERN.exec(tail.toString('latin1')) ?? []
  if (footer) onFooter(Number(/\d+/.exec(footer)![0]))
  yield tail.subarray(0, tail.length - footer.length)
}
