import { parsePatch } from 'diff'
import { existsSync } from 'node:fs'
import { basename, isAbsolute, resolve } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { createUsageError, describeFileError } from '../../errors/errors.ts'
import { readAtMost } from '../../platform/bounded-read.ts'
import { getPathInside, resolveRealPath, toPosixPath } from '../../platform/paths.ts'
import { formatMebibytes, MAX_CHANGE_BYTES } from '../../schema/limits.ts'
import { decodeLeniently } from '../../text/decoding.ts'
import { quoteName } from '../../text/format.ts'
import { extractDiffContent, type ChangedFile, type FileContent } from './changed-file.ts'
import { isCodeFile } from './file-names.ts'

const STDIN = 0

// Only LF ends a line of a diff. A cell may contain a CR, after which a multiline `^` would match.
const GIT_HEADER = /(?<=^|\n)(?=diff --(?:git|cc|combined) )/
const UNIFIED_HEADER = /(?<=\n)(?=--- .*\n\+\+\+ )/

/** Reads `path` as a unified diff, or else as one complete source file. The path `-` is the standard input. */
export function readChangeFile(path: string, repositoryRoot: string | undefined): ChangedFile[] {
  const text = readChangeText(path)
  const subject = path === '-' ? 'The change on stdin' : `The change ${quoteName(path)}`
  if (text.trim() === '')
    throw createUsageError(`${subject} is empty. Check the command that produced it, or omit \`--change\`.`)
  const files = text.split(GIT_HEADER).flatMap((section) => parseDiffSection(section, repositoryRoot))
  if (files.length > 0) return files
  if (isCodeFile(path)) {
    const paths: ChangedFile['paths'] = [
      toDisplayPath(path, repositoryRoot),
      toDisplayPath(resolveRealPath(path), repositoryRoot),
    ]
    return [{ paths, location: path, readContent: () => Promise.resolve({ text, isDiff: false }) }]
  }
  throw createUsageError(
    `${subject} is not a unified diff. Pass the output of \`git diff\`, or a file of SQL or source code.`,
  )
}

function readChangeText(path: string): string {
  let reason = `it exceeds the limit of ${formatMebibytes(MAX_CHANGE_BYTES)}. Exclude data files from the diff`
  try {
    const bytes = readAtMost(path === '-' ? STDIN : path, MAX_CHANGE_BYTES)
    // A diff contains each file's lines in that file's encoding, so invalid bytes are not an error.
    if (bytes) return stripVTControlCharacters(decodeLeniently(bytes)).replaceAll('\r\n', '\n')
  } catch (error) {
    reason = `${describeFileError(error)}. Name a file, or pipe \`git diff\` to \`--change -\``
  }
  throw createUsageError(`Cannot read the change ${quoteName(path)}: ${reason}.`)
}

/**
 * Splits `section`, the text from one git header to the next, into files. Lines of data can look like a `---`/`+++`
 * header, so every file in the section also gets the paths of the git header.
 */
function parseDiffSection(section: string, repositoryRoot: string | undefined): ChangedFile[] {
  const [preamble = '', ...parts] = `\n${section}`.split(UNIFIED_HEADER)
  const gitPaths = GIT_HEADER.test(preamble) ? parseHeaderPaths(preamble + (parts[0] ?? '')) : []
  return (parts.length > 0 ? parts : gitPaths.length > 0 ? [preamble] : []).map((part, index) => {
    const [headerPath = '', ...otherHeaderPaths] = new Set([...parseHeaderPaths(part), ...gitPaths])
    // Git's paths start with `a/` or `b/`, and those of `diff -r` with a directory.
    const possibleLocations = [headerPath, headerPath.replace(/^[^/]*\//, '')].flatMap((path) => [
      resolve(repositoryRoot ?? '.', path),
      resolve(path),
    ])
    const [newPath = '', ...oldPaths] = [headerPath, ...otherHeaderPaths].map((path) => path.replace(/^[abciow]\//, ''))
    const location = possibleLocations.find((path) => existsSync(path)) ?? resolve(repositoryRoot ?? '.', newPath)
    // Only the first path is sent to the model, but any of them can cause the file to be withheld.
    const paths: ChangedFile['paths'] = isAbsolute(newPath)
      ? [toDisplayPath(newPath, repositoryRoot), newPath, ...oldPaths]
      : [newPath, ...oldPaths]
    const readContent = (): Promise<FileContent> =>
      Promise.resolve(extractDiffContent(part, index === 0 ? preamble : ''))
    return { paths, location, readContent }
  })
}

/** Returns the new and the old path. `parsePatch` gets no hunks, as it rejects the line counts of an edited diff. */
function parseHeaderPaths(section: string): string[] {
  try {
    const [file] = parsePatch(section.split(/^@@/m, 1)[0]!.trim())
    return [file?.newFileName, file?.oldFileName].flatMap((name) =>
      name && name !== '/dev/null' ? name.replaceAll('\\', '/') : [],
    )
  } catch {
    // A file without a path is withheld as `not-code`.
    return []
  }
}

/** Returns `path` relative to the repository, or its base name. Parent directories are private to the machine. */
function toDisplayPath(path: string, repositoryRoot: string | undefined): string {
  return toPosixPath(getPathInside(repositoryRoot ?? '.', path) ?? basename(path))
}
