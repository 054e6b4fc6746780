import { readSync } from 'node:fs'

/** Blocks until `descriptor` gives a complete line, which must be its last data. Returns undefined at end of file. */
export function readLine(descriptor) {
  const chunks = []
  while (chunks.at(-1)?.at(-1) !== 0x0a) {
    const chunk = Buffer.allocUnsafe(65_536)
    const length = readSync(descriptor, chunk)
    if (length === 0) return undefined
    chunks.push(chunk.subarray(0, length))
  }
  return Buffer.concat(chunks).toString()
}
