import type { IdenticalRows } from '../../../dataset/push-down.ts'
import type { Side } from '../../../schema/side.ts'
import { ChunkWriter } from '../../../text/canonical-csv.ts'
import type { RandomAccessFile } from '../../storage/random-access-file.ts'
import type { Spool } from '../../storage/spool.ts'
import type { Slot } from './join-layout.ts'
import { FIRST_SLOT_INDEX, type JoinRow } from './join-query.ts'
import { createValueDecoder } from './value-formats.ts'

/**
 * Collects one side of the join's result: the rows to compare, as canonical CSV, and the counts and sums of the rest.
 */
export class JoinedRows {
  readonly identical: IdenticalRows
  private readonly spool: Spool
  private readonly summedFields: number[]
  /** The slot index and the decoder of each field. */
  private readonly fields: { slot: number; decode: (value: unknown) => string | null }[] = []
  private readonly writer = new ChunkWriter()

  /** `summedFields` has the field index of each entry of a row's `sums`. */
  constructor(side: Side, spool: Spool, slots: Slot[], summedFields: number[]) {
    this.spool = spool
    this.summedFields = summedFields
    slots.forEach(({ [side]: slotColumn }, slot) => {
      if (slotColumn)
        this.fields[slotColumn.field] = { slot, decode: createValueDecoder(slotColumn.column.typeSignature) }
    })
    this.identical = { count: 0, nulls: this.fields.map(() => 0), groups: [] }
  }

  add(row: JoinRow): void {
    const [, count, nonNullCounts, sums] = row
    const cells = this.fields.map(({ slot, decode }) => decode(row[FIRST_SLOT_INDEX + slot]))
    if (nonNullCounts === null) return this.writeRow(cells, count)
    const { identical } = this
    identical.count += count
    this.fields.forEach(({ slot }, field) => (identical.nulls[field]! += count - nonNullCounts[slot]!))
    identical.groups.push({ cells, sums: cells.map((_, field) => sums?.[this.summedFields.indexOf(field)] ?? null) })
  }

  finish(): RandomAccessFile {
    this.spool.appendChunk(this.writer.flush())
    return this.spool.toFile()
  }

  private writeRow(cells: (string | null)[], rowCount: number): void {
    for (let copy = 0; copy < rowCount; copy++) {
      for (const cell of cells) this.writer.writeField(cell)
      const chunk = this.writer.endRecord()
      if (chunk) this.spool.appendChunk(chunk)
    }
  }
}
