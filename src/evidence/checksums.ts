import { lstatSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createUsageError, describeFileError } from '../errors/errors.ts'
import { quoteName } from '../text/format.ts'
import { computeSha256 } from '../text/sha256.ts'
import { BUNDLE_FILES, CHECKSUMS_FILE, PLAN_FILE } from './bundle-files.ts'

interface ChecksummedFiles {
  /** The text of each file that matches its checksum, by name. */
  texts: Map<string, string>
  /** One clause for each integrity error. */
  errors: string[]
  /** The files that `SHA256SUMS` does not list. */
  uncheckedFiles: string[]
}

/**
 * Reads and checks the files that `SHA256SUMS` in `directory` lists. It opens only files with a bundle file's name, and
 * follows no symbolic link.
 */
export function readChecksummedFiles(directory: string): ChecksummedFiles {
  const texts = new Map<string, string>()
  const existingFiles = withReadErrors(directory, () => readdirSync(directory))
  const readFile = (name: string): Buffer | undefined =>
    withReadErrors(directory, () =>
      existingFiles.includes(name) && lstatSync(join(directory, name)).isFile()
        ? readFileSync(join(directory, name))
        : undefined,
    )

  const checksums = readFile(CHECKSUMS_FILE)
  if (!checksums) {
    return {
      texts,
      uncheckedFiles: [],
      errors: [`it has no \`${CHECKSUMS_FILE}\`, so it is not a bundle, or its run did not finish`],
    }
  }
  const listedFiles = new Set([CHECKSUMS_FILE])
  const errors = String(checksums)
    .trimEnd()
    .split(/\r?\n/)
    .flatMap((line, index) => {
      const [, checksum, name = ''] = /^([\da-f]{64}) [ *](.+)$/.exec(line) ?? []
      if (!BUNDLE_FILES.includes(name) || listedFiles.has(name))
        return `line ${index + 1} of \`${CHECKSUMS_FILE}\` is malformed, repeated, or names a file that is not part of a bundle`
      listedFiles.add(name)
      const bytes = readFile(name)
      if (!bytes) return `${quoteName(name)} is missing`
      if (computeSha256(bytes) !== checksum) return `${quoteName(name)} does not match its checksum`
      texts.set(name, String(bytes))
      return []
    })
  const unlistedFiles = existingFiles.filter((name) => !listedFiles.has(name))
  // A run without a plan keeps an edited plan file, which then has no checksum.
  const unlistedBundleFiles = unlistedFiles.filter((name) => BUNDLE_FILES.includes(name) && name !== PLAN_FILE)
  return {
    texts,
    uncheckedFiles: unlistedFiles,
    errors: [...errors, ...unlistedBundleFiles.map((name) => `${quoteName(name)} has no checksum`)],
  }
}

function withReadErrors<T>(directory: string, operation: () => T): T {
  try {
    return operation()
  } catch (error) {
    throw createUsageError(
      `Cannot read the bundle ${quoteName(directory)}: ${describeFileError(error)}. Give the directory that a run wrote.`,
    )
  }
}
