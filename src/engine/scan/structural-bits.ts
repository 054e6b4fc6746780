import { getOrInsert } from '../../schema/maps.ts'
import { CR, LF } from '../../text/canonical-csv.ts'

// A structural character is a quote, a line end or the delimiter. They are found in blocks of 32 bytes, as a bitmask
// with one bit per byte. The search has no branches, because the CPU cannot predict where a field ends.

export const QUOTE = 0x22

const TABLES_BY_DELIMITER = new Map<number, Uint8Array>()

/** Returns the lookup table from each pair of bytes to its two structural bits. */
export function getStructuralTable(delimiter: number): Uint8Array {
  return getOrInsert(TABLES_BY_DELIMITER, delimiter, () => {
    const rowIfOrdinary = new Uint8Array(256)
    for (const character of [QUOTE, LF, CR, delimiter]) rowIfOrdinary[character] = 1
    const rowIfStructural = rowIfOrdinary.map((bit) => bit | 2)
    const table = new Uint8Array(256 * 256)
    for (let byte = 0; byte < 256; byte++) table.set(rowIfOrdinary[byte] ? rowIfStructural : rowIfOrdinary, 256 * byte)
    return table
  })
}

/** Returns the bitmask of the structural characters in the 32-byte block at index `block` of `view`. */
export function findStructuralBits(table: Uint8Array, view: DataView, block: number): number {
  let bits = 0
  for (let offset = 0; offset < 32; offset += 16) {
    const start = (block << 5) + offset
    const a = view.getInt32(start, true)
    const b = view.getInt32(start + 4, true)
    const c = view.getInt32(start + 8, true)
    const d = view.getInt32(start + 12, true)
    const low = table[a & 0xffff]! | (table[a >>> 16]! << 2) | (table[b & 0xffff]! << 4) | (table[b >>> 16]! << 6)
    const high = table[c & 0xffff]! | (table[c >>> 16]! << 2) | (table[d & 0xffff]! << 4) | (table[d >>> 16]! << 6)
    bits |= (low | (high << 8)) << offset
  }
  return bits
}
