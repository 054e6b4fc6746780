import { hashText } from './hash-table.ts'
import { addJsonRecord, readJsonRecords } from './record-cursor.ts'
import { getPartition, RecordStore } from './record-store.ts'

/** The approximate memory of a map entry, apart from its text. */
const ENTRY_BYTES = 80

/** Sums a signed count for each distinct text, exactly. Past the size of its arena it spills to hash partitions. */
export class MultisetCounter {
  private readonly counts = new Map<string, number>()
  private readonly arena: SharedArrayBuffer
  private byteCount = 0
  private store: RecordStore | undefined

  constructor(arena: SharedArrayBuffer) {
    this.arena = arena
  }

  add(text: string, increment: number): void {
    const count = this.counts.get(text)
    this.counts.set(text, (count ?? 0) + increment)
    if (count === undefined && (this.byteCount += ENTRY_BYTES + text.length) > this.arena.byteLength) this.spill()
  }

  /** Yields each text whose count is not zero. */
  *listUnbalanced(): Generator<string> {
    if (!this.store) {
      yield* listNonZeroKeys(this.counts)
      return
    }
    this.spill()
    const snapshots = [this.store.getSnapshot()]
    for (let partition = 0; partition < this.store.partitionCount; partition++) {
      const sums = new Map<string, number>()
      for (const [text, count] of readJsonRecords<[string, number]>(snapshots, partition))
        sums.set(text, (sums.get(text) ?? 0) + count)
      yield* listNonZeroKeys(sums)
    }
  }

  close(): void {
    this.store?.close()
  }

  private spill(): void {
    this.store ??= new RecordStore(this.arena)
    for (const entry of this.counts) addJsonRecord(this.store, getPartition(hashText(0, entry[0])), entry)
    this.counts.clear()
    this.byteCount = 0
  }
}

function* listNonZeroKeys(counts: Map<string, number>): Generator<string> {
  for (const [text, count] of counts) if (count !== 0) yield text
}
