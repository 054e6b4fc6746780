import { randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describeFileError, TracegateError } from '../errors/errors.ts'

const OWNER_ONLY_MODE = 0o600

/**
 * A temporary file for users' data, created on the first write. It is unlinked as soon as it is open, so no other
 * process can open it, and the system frees it however this process ends.
 */
export class TemporaryFile {
  /** Valid in every thread of the process. */
  descriptor: number | undefined
  size = 0

  append(bytes: Uint8Array): void {
    try {
      if (this.descriptor === undefined) {
        const path = join(tmpdir(), `tracegate-${randomUUID()}`)
        this.descriptor = openSync(path, 'wx+', OWNER_ONLY_MODE)
        unlinkSync(path)
      }
      writeFileSync(this.descriptor, bytes)
    } catch (error) {
      throw createTemporaryFileError(error)
    }
    this.size += bytes.length
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor)
    this.descriptor = undefined
  }
}

export function createTemporaryFileError(error: unknown): TracegateError {
  const remediation = 'Set `TMPDIR`, or on Windows `TEMP`, to a writable directory with free space for both sides.'
  return new TracegateError(
    'source-error',
    `Cannot use the temporary directory: ${describeFileError(error)}. ${remediation}`,
  )
}

/** Fills `target` from the file offset `position`. Throws `EIO` if the file ends first. */
export function readExactly(descriptor: number, target: Uint8Array, position: number): void {
  for (let offset = 0, bytesRead: number; offset < target.length; offset += bytesRead) {
    bytesRead = readSync(descriptor, target, offset, target.length - offset, position + offset)
    if (bytesRead === 0) throw Object.assign(new Error(), { code: 'EIO' })
  }
}
