import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import type { Repository } from '../../git/repository.ts'
import { readAtMost } from '../../platform/bounded-read.ts'
import { MAX_CODE_FILE_BYTES } from '../../schema/limits.ts'
import { decodeLeniently } from '../../text/decoding.ts'
import type { FileContent } from './changed-file.ts'
import { reconstructVersions, VERSIONS, type Hunk, type Version } from './hunks.ts'

interface VersionSources extends Pick<FileContent, 'blobIds'> {
  /** The file's path in the working tree. */
  location: string
  repository: Repository | undefined
}

/** Returns the lines of both complete versions, if git or the working tree has one that matches `hunks`. */
export async function loadVersions(
  hunks: Hunk[],
  { blobIds, location, repository }: VersionSources,
): Promise<Record<Version, string[]> | undefined> {
  const reconstructFrom = (version: Version, bytes: Buffer | undefined): Record<Version, string[]> | undefined =>
    bytes && reconstructVersions(hunks, version, decodeLeniently(bytes).split(/\r?\n/))

  for (const version of VERSIONS) {
    const versions = reconstructFrom(version, blobIds && (await readBlob(blobIds[version], repository)))
    if (versions) return versions
  }
  const bytes = readWorkingFile(location)
  if (!bytes) return undefined
  for (const version of VERSIONS.toReversed()) {
    // A hunk with no text of this version would match any file.
    const isIdentified = blobIds
      ? hasBlobId(bytes, blobIds[version])
      : hunks.every((hunk) => hunk[version].lines.some((line) => line.trim() !== ''))
    const versions = isIdentified ? reconstructFrom(version, bytes) : undefined
    if (versions) return versions
  }
  return undefined
}

async function readBlob(id: string, repository: Repository | undefined): Promise<Buffer | undefined> {
  // The ID of a file that was added or deleted.
  if (/^0+$/.test(id)) return Buffer.alloc(0)
  const size = await repository?.runGitCommand(['cat-file', '-s', id])
  return size && Number(String(size)) <= MAX_CODE_FILE_BYTES
    ? repository?.runGitCommand(['cat-file', 'blob', id])
    : undefined
}

function readWorkingFile(location: string): Buffer | undefined {
  try {
    return statSync(location).isFile() ? readAtMost(location, MAX_CODE_FILE_BYTES) : undefined
  } catch {
    return undefined
  }
}

function hasBlobId(bytes: Buffer, id: string): boolean {
  return ['sha1', 'sha256'].some((algorithm) =>
    createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex').startsWith(id),
  )
}
