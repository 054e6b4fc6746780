import type { ColumnSettings } from '../schema/config/column-settings.ts'
import type { ValueType } from '../schema/enums.ts'
import type { CompletedResult } from '../schema/evidence/differential.ts'
import { canBeIdentifier } from '../values/decimal.ts'
import { TYPE_DEFINITIONS } from '../values/value-readers.ts'
import type { ColumnMatch } from './column-matches.ts'

/** A type is suggested only if some cell matches its pattern. Integers are omitted: they have one format, and may be codes. */
const TYPE_PATTERNS: [ValueType, RegExp][] = [
  ['decimal', /\.\d/],
  ['date', /^\d{4}-\d\d-\d\d$/],
  ['timestamp', /\d:\d\d/],
  ['time', /^\d\d?:\d\d:\d\d/],
  ['boolean', /^(?:true|false)$/i],
  ['uuid', /-/],
  ['json', /^[[{]/],
]

export interface TypeSuggestion {
  column: string
  settings: ColumnSettings
  /** The number of differences in the finding that `settings` address. */
  differenceCount?: number
}

/** Suggests settings for columns whose formats differ and, unless `hasColumnTypes`, an inferred type for the others. */
export function suggestTypes(
  matches: ColumnMatch[],
  { findings }: CompletedResult,
  hasColumnTypes: boolean,
): TypeSuggestion[] {
  const remedies = new Map(findings.flatMap(({ remedy, count }) => (remedy ? [[remedy.for, { remedy, count }]] : [])))
  return matches.flatMap(({ baseline, candidate }) => {
    const finding = remedies.get(baseline.name)
    // The remedy consists only of format options of the source.
    if (finding && Object.keys(finding.remedy.column).length === 0) return []
    if (finding) return { column: baseline.name, settings: finding.remedy.column, differenceCount: finding.count }
    const type = hasColumnTypes
      ? undefined
      : inferType([...baseline.sample, ...candidate.sample].filter((cell) => cell !== null))
    return type ? { column: baseline.name, settings: { type } } : []
  })
}

function inferType(cells: string[]): ValueType | undefined {
  return TYPE_PATTERNS.find(([type, pattern]) => {
    const readValue = TYPE_DEFINITIONS[type].createReader({})
    const isValid = (cell: string): boolean =>
      readValue(cell) !== undefined && !(type === 'decimal' && canBeIdentifier(cell, false))
    return cells.some((cell) => pattern.test(cell)) && cells.every(isValid)
  })?.[0]
}
