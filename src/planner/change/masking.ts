import { getOrInsert } from '../../schema/maps.ts'
import type { Hunk, Version } from './hunks.ts'
import { classifyCharacters, type Lexer } from './lexer/languages.ts'
import { CLASSES } from './lexer/scanner.ts'

interface ClassifiedLine {
  text: string
  classes: Uint8Array
}

const WITHHELD = '<withheld>'

/** Returns `text` with placeholders for its literals and no comments, or undefined if it cannot be tokenized. */
export function maskSource(text: string, lexer: Lexer): string | undefined {
  return classifyLines(text.split('\n'), lexer)?.map(createLineMasker()).join('\n')
}

/** Like `maskSource`, for a diff. Each of `versions` runs from the first line of the file through all `hunks`. */
export function maskHunks(hunks: Hunk[], versions: Record<Version, string[]>, lexer: Lexer): string | undefined {
  const oldLines = classifyLines(versions.old, lexer)
  const newLines = oldLines && classifyLines(versions.new, lexer)
  if (!oldLines || !newLines) return undefined
  const maskLine = createLineMasker()
  return hunks
    .flatMap((hunk) => {
      let [oldIndex, newIndex] = [hunk.old.start, hunk.new.start]
      const lines = hunk.markers.map((marker) => {
        if (marker === '-') return marker + maskLine(oldLines[oldIndex++]!)
        if (marker === '+') return marker + maskLine(newLines[newIndex++]!)
        return marker + maskLine(mergeClasses(oldLines[oldIndex++]!, newLines[newIndex++]!))
      })
      return [hunk.header, ...lines]
    })
    .join('\n')
}

function classifyLines(lines: string[], lexer: Lexer): ClassifiedLine[] | undefined {
  const classes = classifyCharacters(`${lines.join('\n')}\n`, lexer)
  if (!classes) return undefined
  let offset = 0
  return lines.map((text) => {
    const start = offset
    offset += text.length + 1
    return { text, classes: classes.subarray(start, offset - 1) }
  })
}

/** A character of a context line is code only if it is code in both versions. */
function mergeClasses(oldLine: ClassifiedLine, { text, classes }: ClassifiedLine): ClassifiedLine {
  return {
    text,
    classes: classes.map((newClass, index) => (newClass === oldLine.classes[index] ? newClass : CLASSES.withheld)),
  }
}

/** Equal literals get the same placeholder, so that a model can tell which of them a change edits. */
function createLineMasker(): (line: ClassifiedLine) => string {
  const placeholders = new Map<string, string>()
  function maskToken(token: string, tokenClass: number): string {
    if (tokenClass === CLASSES.code) return token
    if (tokenClass === CLASSES.comment) return ' '
    if (tokenClass === CLASSES.withheld) return WITHHELD
    const type = tokenClass === CLASSES.string ? 'string' : 'number'
    return getOrInsert(placeholders, `${type} ${token}`, () => `<${type}:${placeholders.size + 1}>`)
  }
  return ({ text, classes }) => {
    let masked = ''
    for (let start = 0, end = 1; start < text.length; end++) {
      if (classes[end] === classes[start]) continue
      masked += maskToken(text.slice(start, end), classes[start]!)
      start = end
    }
    return masked.trimEnd()
  }
}
