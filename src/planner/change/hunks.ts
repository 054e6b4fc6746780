export const VERSIONS = ['old', 'new'] as const
export type Version = (typeof VERSIONS)[number]

export interface Hunk {
  /** The `@@ … @@` range, without the text after it, which is a fragment of an unknown line. */
  header: string
  /** The first character of each line: a space, `-` or `+`. */
  markers: string[]
  /** `start` is a zero-based line index. */
  old: { start: number; lines: string[] }
  new: { start: number; lines: string[] }
}

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/
/** Blank lines, "No newline at end of file", and the signature separator of `git format-patch`. */
const TRAILER = /^(?:\\.*|-- ?|---|)$/

/** Returns undefined for a combined diff, and if a hunk's line counts differ from its header. */
export function parseHunks(text: string): Hunk[] | undefined {
  const hunks = text.split(/\n(?=@@)/).map(parseHunk)
  return hunks.every((hunk) => hunk !== undefined) ? hunks : undefined
}

function parseHunk(text: string): Hunk | undefined {
  const [firstLine = '', ...lines] = text.split('\n')
  const [header, oldStart, oldCount = '1', newStart, newCount = '1'] = HEADER.exec(firstLine) ?? []
  if (header === undefined) return undefined
  // An empty range names the line before it.
  const createRange = (start: string, count: string): Hunk['old'] => ({
    start: Number(start) - (count === '0' ? 0 : 1),
    lines: [],
  })
  const hunk: Hunk = {
    header,
    markers: [],
    old: createRange(oldStart!, oldCount),
    new: createRange(newStart!, newCount),
  }
  const isComplete = (): boolean =>
    hunk.old.lines.length === Number(oldCount) && hunk.new.lines.length === Number(newCount)
  for (const line of lines) {
    if (isComplete()) {
      if (!TRAILER.test(line)) return undefined
    } else if (!line.startsWith('\\')) {
      const marker = line[0] ?? ' '
      hunk.markers.push(marker)
      if (marker !== '+') hunk.old.lines.push(line.slice(1))
      if (marker !== '-') hunk.new.lines.push(line.slice(1))
    }
  }
  return isComplete() ? hunk : undefined
}

/** Returns the lines of both versions, given the `lines` of one, or undefined if `hunks` do not match those. */
export function reconstructVersions(
  hunks: Hunk[],
  version: Version,
  lines: string[],
): Record<Version, string[]> | undefined {
  const otherVersion = version === 'old' ? 'new' : 'old'
  const otherLines: string[] = []
  let index = 0
  for (const { [version]: range, [otherVersion]: otherRange } of hunks) {
    if (range.start < index || range.start > lines.length) return undefined
    while (index < range.start) otherLines.push(lines[index++]!)
    if (otherRange.start !== otherLines.length || range.lines.some((line) => line !== lines[index++])) return undefined
    for (const line of otherRange.lines) otherLines.push(line)
  }
  const other = otherLines.concat(lines.slice(index))
  return version === 'old' ? { old: lines, new: other } : { old: other, new: lines }
}
