import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { tryStat } from '../../../../platform/paths.ts'
import { ClassifiedError } from '../../common/database-errors.ts'

const HEADER_BYTES = 100
const SIGNATURE = 'SQLite format 3\0'
const OFFSETS = { pageSize: 16, changeCounter: 24, pageCount: 28, versionValidFor: 92 }

/**
 * Throws if the file at `path` is truncated. SQLite reads the missing end of a page as zeros, which can drop rows or
 * alter values without an error. Call this before the database is opened: closing a file descriptor releases the POSIX
 * locks that the process has on the file.
 */
export function rejectTruncatedDatabase(path: string): void {
  const file = readHeader(path)
  if (file?.header.toString('latin1', 0, SIGNATURE.length) !== SIGNATURE) return
  const { header, size } = file
  const storedPageSize = header.readUInt16BE(OFFSETS.pageSize)
  const pageSize = storedPageSize === 1 ? 65_536 : storedPageSize
  // During a commit or a checkpoint, the header can count pages that are not yet in the main file.
  const hasValidPageCount =
    header.readUInt32BE(OFFSETS.changeCounter) === header.readUInt32BE(OFFSETS.versionValidFor) &&
    !['-wal', '-journal'].some((suffix) => tryStat(path + suffix)?.size)
  const pageCount = (hasValidPageCount && header.readUInt32BE(OFFSETS.pageCount)) || Math.ceil(size / pageSize)
  if (size < HEADER_BYTES || size < pageCount * pageSize) throw new ClassifiedError('truncatedFile')
}

/** Returns undefined if the file cannot be read, which SQLite then reports. */
function readHeader(path: string): { header: Buffer; size: number } | undefined {
  let descriptor: number | undefined
  try {
    descriptor = openSync(path, 'r')
    const header = Buffer.alloc(HEADER_BYTES)
    readSync(descriptor, header)
    return { header, size: fstatSync(descriptor).size }
  } catch {
    return undefined
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}
