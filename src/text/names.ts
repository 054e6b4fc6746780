import { closest, distance } from 'fastest-levenshtein'
import { quoteName } from './format.ts'

/** Returns the same text for two names exactly when they refer to the same column. */
export type NameNormalizer = (name: string) => string

/** Normalizes the letter case, surrounding whitespace and Unicode form of a column name. */
export function normalizeName(name: string): string {
  return name.trim().normalize().toLowerCase()
}

/** Also removes word separators, but no other symbols: `fee %` and `fee €` stay distinct. */
function normalizeNameLoosely(name: string): string {
  return normalizeName(name).replace(/[\s_.-]/g, '')
}

export function getNameNormalizer({ loose_names: isLoose }: { loose_names: boolean }): NameNormalizer {
  return isLoose ? normalizeNameLoosely : normalizeName
}

/** Returns a test of whether a column name matches one of `names`. */
export function createNameMatcher(
  names: readonly string[],
  normalize: NameNormalizer = normalizeName,
): (name: string) => boolean {
  const normalizedNames = new Set(names.map(normalize))
  return (name) => normalizedNames.has(normalize(name))
}

/** Returns one name for each column in `names`: the last that refers to it. */
export function deduplicateNames(names: readonly string[], normalize: NameNormalizer = normalizeName): string[] {
  return [...new Map(names.map((name) => [normalize(name), name])).values()]
}

/** Returns a text that is the same for all lists of the same columns, in any order. */
export function serializeNameSet(names: readonly string[]): string {
  return JSON.stringify([...new Set(names.map(normalizeName))].sort())
}

/** Returns a function that looks up a value in `entries` by normalized column name. */
export function createNameLookup<T>(
  entries: Iterable<readonly [string, T]>,
  normalize: NameNormalizer,
): (name: string) => T | undefined {
  const values = new Map(Array.from(entries, ([name, value]) => [normalize(name), value]))
  return (name) => values.get(normalize(name))
}

/** Returns the first of `names` that refers to the same column as an earlier one. */
export function findDuplicateName(
  names: readonly string[],
  normalize: NameNormalizer = normalizeName,
): string | undefined {
  const seen = new Set<string>()
  return names.find((name) => seen.size === seen.add(normalize(name)).size)
}

/** Returns the one of `validNames` for which `name` is probably a typo, if any. */
export function findSimilarName(name: string, validNames: readonly string[]): string | undefined {
  const nearest = validNames.length > 0 ? closest(name, validNames) : undefined
  return nearest && distance(normalizeName(name), normalizeName(nearest)) <= name.length / 3 ? nearest : undefined
}

/** Returns " Did you mean …?" if one of `validNames` is similar to `name`, and otherwise an empty string. */
export function formatNameSuggestion(name: string, validNames: readonly string[]): string {
  const suggestion = findSimilarName(name, validNames)
  return suggestion === undefined ? '' : ` Did you mean ${quoteName(suggestion)}?`
}
