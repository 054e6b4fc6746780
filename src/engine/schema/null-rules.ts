import type { Dataset } from '../../dataset/dataset.ts'
import type { Comparison } from '../../schema/config/config.ts'
import type { Source, SourceFeatures } from '../../schema/config/source.ts'
import { mapSides, SIDES, type BySide } from '../../schema/side.ts'

/** Whether an unquoted empty field and `""` are NULL. One that is not NULL is empty text. */
export interface EmptyFieldRule {
  /** True if an unquoted empty field is NULL. */
  bareEmpty: boolean
  /** True if `""` is NULL. */
  quotedEmpty: boolean
  /** In a cell comparison, `""` equals any empty field of the other side, quoted or not. */
  isQuotedEmptyWildcard?: boolean
}

/** Which fields of a side are NULL. */
export interface NullRules extends EmptyFieldRule {
  /** The `null_values` as canonical CSV bytes, with each quote doubled. None is empty. */
  texts: Uint8Array[]
  /** By field index: the rules that override the side's default. See `resolveEmptyText`. */
  overrides?: (EmptyFieldRule | undefined)[]
}

/** Returns the rule for the empty fields of the column at index `field`. */
export function getEmptyFieldRule(nullRules: NullRules, field: number): EmptyFieldRule {
  return nullRules.overrides?.[field] ?? nullRules
}

/** Whether a side is a text file without `null_values`, in which only quoting can distinguish NULL from empty text. */
export function hasUndeclaredNulls(datasets: BySide<Dataset>, comparison: Comparison): boolean {
  return SIDES.some((side) => !datasets[side].features.distinguishesNull && comparison[side].null_values === undefined)
}

/** Returns the rules that apply while rows are read. `resolveEmptyText` then refines them by column. */
export function createNullRulesBySide(datasets: BySide<Dataset>, comparison: Comparison): BySide<NullRules> {
  const treatsEmptyAsNull = hasUndeclaredNulls(datasets, comparison)
  return mapSides((side) => createNullRules(comparison[side], datasets[side].features, treatsEmptyAsNull))
}

/** Returns the NULL rules of one source. With `treatsEmptyAsNull`, every empty field is NULL, quoted or not. */
export function createNullRules(
  { null_values: values = [] }: Source,
  features: SourceFeatures,
  treatsEmptyAsNull: boolean,
): NullRules {
  const quotedEmpty = treatsEmptyAsNull || values.includes('')
  return {
    bareEmpty: quotedEmpty || features.distinguishesNull,
    quotedEmpty,
    texts: values.filter(Boolean).map((text) => Buffer.from(text.replaceAll('"', '""'))),
  }
}
