import type { Acceptance } from '../schema/config/acceptance.ts'
import type { Finding } from '../schema/evidence/finding.ts'
import { getOrInsert } from '../schema/maps.ts'
import { normalizeName, type NameNormalizer } from '../text/names.ts'

type Subject = Pick<Finding, 'kind' | 'column'>

/** An index of `accept` entries by kind and column, since a wide table can have thousands. */
export class EntryIndex {
  private readonly entriesBySubject = new Map<string, Acceptance[]>()
  private readonly normalize: NameNormalizer

  constructor(entries: readonly Acceptance[], normalize: NameNormalizer = normalizeName) {
    this.normalize = normalize
    for (const entry of entries) getOrInsert(this.entriesBySubject, this.getKey(entry), () => []).push(entry)
  }

  findEntries(subject: Subject): Acceptance[] {
    return this.entriesBySubject.get(this.getKey(subject)) ?? []
  }

  /** Tests for an entry that equals `entry` in every field except `lasting`. */
  has(entry: Acceptance): boolean {
    return this.findEntries(entry).some(
      (other) => hasSameScope(other, entry) && other.max === entry.max && other.expires === entry.expires,
    )
  }

  private getKey({ kind, column = '' }: Subject): string {
    return `${kind} ${this.normalize(column)}`
  }
}

/** Tests whether two entries for one kind and column select the same differences, for the same reason. */
export function hasSameScope(entry: Acceptance, other: Acceptance): boolean {
  return (['reason', 'digest', 'from', 'to', 'cause'] as const).every((key) => entry[key] === other[key])
}
