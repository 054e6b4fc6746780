import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { getErrorCode } from '../errors/errors.ts'

const CHUNK_BYTES = 64 * 1024
const RETRY_DELAY_MS = 10

/**
 * Reads a file, pipe or device, given as a path or descriptor. Returns undefined if it has more than `maxBytes`,
 * without reading to its end, since it may be infinite.
 */
export function readAtMost(source: string | number, maxBytes: number): Buffer | undefined {
  const descriptor = typeof source === 'number' ? source : openSync(source, 'r')
  try {
    const stats = fstatSync(descriptor)
    if (stats.isFile() && stats.size > maxBytes) return undefined
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
    const chunks: Buffer[] = []
    for (let totalBytes = 0; totalBytes <= maxBytes;) {
      const bytesRead = readBlocking(descriptor, chunk)
      if (bytesRead === 0) return Buffer.concat(chunks)
      chunks.push(Buffer.from(chunk.subarray(0, bytesRead)))
      totalBytes += bytesRead
    }
    return undefined
  } finally {
    if (descriptor !== source) closeSync(descriptor)
  }
}

/** Like `readSync`, but retries on `EAGAIN`, since an inherited pipe may be in non-blocking mode. */
function readBlocking(descriptor: number, target: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, target)
    } catch (error) {
      if (getErrorCode(error) !== 'EAGAIN') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_DELAY_MS)
    }
  }
}
