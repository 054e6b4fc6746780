import type { Version } from './hunks.ts'

export interface FileContent {
  /** The hunks of a diff, or the source of a complete file. */
  text: string
  isDiff: boolean
  /** From git's `index` header. They may be abbreviated. */
  blobIds?: Record<Version, string>
}

/** One file of a change. Its content is read only if none of its paths is withheld. */
export interface ChangedFile {
  /** POSIX paths: the new path (for a deleted file, the old one), followed by any previous paths. */
  paths: [string, ...string[]]
  /** Its path in the working tree, where it may not exist. */
  location: string
  readContent: () => Promise<FileContent>
}

/** `unavailableReason` is a clause with the cause, followed by any remediation. */
export type Change = { files: ChangedFile[] } | { unavailableReason: string }

const INDEX_HEADER = /^index ([\da-f]{4,64})\.\.([\da-f]{4,64})\b/

/** Extracts the hunks of one file's diff, without the text after them. `header` is the text that has its `index` line. */
export function extractDiffContent(section: string, header: string = section): FileContent {
  const lines = section.split(/\r?\n/)
  const start = lines.findIndex((line) => line.startsWith('@@'))
  if (start === -1) return { text: '', isDiff: true }
  // An editor may have trimmed the leading space of an empty context line.
  const end = lines.findIndex((line, index) => index > start && !/^(?:[ +\\-]|@@|$)/.test(line))
  const ids = INDEX_HEADER.exec(header.split('\n').find((line) => line.startsWith('index ')) ?? '')
  return {
    text: lines.slice(start, end === -1 ? undefined : end).join('\n'),
    isDiff: true,
    blobIds: ids ? { old: ids[1]!, new: ids[2]! } : undefined,
  }
}
