import { isAlias, isMap, isNode, isSeq, type Node, type Pair, type YAMLMap, type YAMLSeq } from 'yaml'
import { toFlowYaml } from '../report/serialization.ts'
import type { Acceptance } from '../schema/config/acceptance.ts'
import { findPair, parseYaml } from './document.ts'
import type { Origin } from './expand-config.ts'
import { restoreSourceText } from './yaml-validation.ts'

// Edits are splices of the source text, because serializing the document would change the user's formatting.

const INDENT = '  '

export interface EntryInsertion {
  origin: Origin
  /**
   * The comparison's resolved `accept` list. Entries from the defaults or an alias are written out again, because a
   * list in the comparison replaces them.
   */
  existingEntries: Acceptance[]
  newEntries: Acceptance[]
}

interface Splice {
  start: number
  end: number
  replacement: string
}

/** Returns `text`, a config with LF line ends, with each of `insertions` appended to its comparison's `accept`. */
export function insertEntries(text: string, insertions: EntryInsertion[]): string {
  const document = parseYaml(text)
  restoreSourceText(document)
  return insertions
    .flatMap((insertion) => createSplice(text, document.contents, insertion) ?? [])
    .sort((a, b) => b.start - a.start)
    .reduce((edited, { start, end, replacement }) => edited.slice(0, start) + replacement + edited.slice(end), text)
}

function createSplice(
  text: string,
  root: unknown,
  { origin, existingEntries, newEntries }: EntryInsertion,
): Splice | undefined {
  const key = origin.at(-1)!
  const parent = origin.slice(0, -1).reduce((node, parentKey) => findPair(node, parentKey)?.value, root)
  const pair = findPair(parent, key)
  if (!isMap(parent) || !pair || !isNode(pair.key)) return undefined
  const isJson = /^\s*\{\s*"/.test(text)
  const serialize = (value: unknown): string => toFlowYaml(value, isJson)
  const allEntries = [...existingEntries, ...newEntries]
  const settings = pair.value
  const list = findPair(settings, 'accept')?.value

  if (isSeq(list)) {
    if (list.flow) return appendToFlow(text, list, newEntries.map(serialize))
    return appendToBlock(
      text,
      list,
      newEntries.map((entry) => `- ${serialize(entry)}`),
    )
  }
  if (isAlias(list)) return replaceNode(list, serialize(allEntries))

  const inline = `${isJson ? '"accept"' : 'accept'}: ${serialize(allEntries)}`
  const block =
    allEntries.length === 0 ? [inline] : ['accept:', ...allEntries.map((entry) => `${INDENT}- ${serialize(entry)}`)]
  if (isMap(settings))
    return settings.flow ? appendToFlow(text, settings, [inline]) : appendToBlock(text, settings, block)
  if (isAlias(settings)) return replaceNode(settings, `{ <<: *${settings.source}, ${inline} }`)
  if (!isNode(settings)) return replaceNode(pair.key, `${serialize(key)}: { ${inline} }`)
  if (parent.flow || getStart(settings) < getEnd(settings)) return replaceNode(settings, ` { ${inline} }`)
  return insertAfterLine(text, getEnd(pair.key), block, getIndent(text, getStart(pair.key)) + INDENT)
}

const getStart = (node: Node): number => node.range?.[0] ?? 0
const getEnd = (node: Node): number => node.range?.[1] ?? 0

function insertAt(offset: number, replacement: string): Splice {
  return { start: offset, end: offset, replacement }
}

function replaceNode(node: Node, replacement: string): Splice {
  return { start: getStart(node), end: getEnd(node), replacement }
}

function getIndent(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset - 1) + 1))?.[0] ?? ''
}

function findLastNode({ items }: YAMLMap | YAMLSeq): Node | undefined {
  const last: unknown = items.at(-1)
  return [last, (last as Pair | undefined)?.value, (last as Pair | undefined)?.key].find((node) => isNode(node))
}

function appendToFlow(text: string, collection: YAMLMap | YAMLSeq, items: string[]): Splice {
  const last = findLastNode(collection)
  const offset = last ? getEnd(last) : getStart(collection) + 1
  if (!last) return insertAt(offset, ` ${items.join(', ')} `)
  const isOnOneLine = !text.slice(getStart(collection), getStart(last)).includes('\n')
  const separator = isOnOneLine ? ' ' : `\n${getIndent(text, getStart(last))}`
  return insertAt(offset, items.map((item) => `,${separator}${item}`).join(''))
}

/** Inserts `lines` before any comments that follow `collection`, since those describe what comes next. */
function appendToBlock(text: string, collection: YAMLMap | YAMLSeq, lines: string[]): Splice {
  let last: Node = collection
  while ((isMap(last) || isSeq(last)) && !last.flow) last = findLastNode(last)!
  return insertAfterLine(text, getEnd(last) - 1, lines, getIndent(text, getStart(collection)))
}

function insertAfterLine(text: string, offset: number, lines: string[], indent: string): Splice {
  const end = `${text}\n`.indexOf('\n', offset)
  return insertAt(end, lines.map((line) => `\n${indent}${line}`).join(''))
}
