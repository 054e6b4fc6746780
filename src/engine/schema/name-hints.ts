import { toFlowYaml } from '../../report/serialization.ts'
import type { Hint } from '../../schema/evidence/finding.ts'
import { quoteName } from '../../text/format.ts'
import { createNameLookup, findSimilarName, getNameNormalizer } from '../../text/names.ts'
import type { Alignment } from './columns.ts'

/** With more columns than this, comparing all pairs of names is slow, and the hints are noise. */
const MAX_HINT_CANDIDATES = 50

export const SET_LOOSE_NAMES = 'set `loose_names: true`'

/**
 * Returns a function that suggests the setting to pair a missing column with a likely match among the unexpected ones.
 */
export function createNameHintFinder({ all, missing, unexpected }: Alignment): (column: string) => Hint[] | undefined {
  const createLooseLookup = (names: string[]): ((name: string) => string | undefined) =>
    createNameLookup(
      names.map((name) => [name, name]),
      getNameNormalizer({ loose_names: true }),
    )
  const [findUnexpected, findMissing] = [createLooseLookup(unexpected), createLooseLookup(missing)]
  const unpairedNames = unexpected.filter((name) => findMissing(name) === undefined)
  const getPair = (name: string): Alignment['all'][number] => all.find((pair) => pair.name === name)!

  function inferCandidateName(column: string): string | undefined {
    if (unpairedNames.length > MAX_HINT_CANDIDATES) return undefined
    const isOnlyCandidate = unpairedNames.length === 1 && missing.length === unexpected.length
    const { baseline: field } = getPair(column)
    return isOnlyCandidate
      ? unpairedNames[0]
      : (findSimilarName(column, unpairedNames) ?? unpairedNames.find((name) => getPair(name).candidate === field))
  }

  return (column) => {
    if (findUnexpected(column) !== undefined) {
      const text = `the candidate's name differs only in \`_\`, \`-\`, \`.\` or spaces. To pair them, ${SET_LOOSE_NAMES}`
      return [{ for: column, text }]
    }
    const candidateName = inferCandidateName(column)
    if (candidateName === undefined) return undefined
    const entry = quoteName(`${toFlowYaml(column)}: ${toFlowYaml(candidateName)}`, 300)
    return [{ for: column, text: `if the candidate calls it ${quoteName(candidateName)}, add ${entry} to \`rename\`` }]
  }
}
