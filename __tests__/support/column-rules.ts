import { CauseFinder } from '../../src/diagnosis/causes.ts'
import { ColumnRule } from '../../src/values/column-rule.ts'

// Builds column rules without a source. By default, a side is untyped and distinguishes `''` from NULL.

const createSide = (options) => ({ type: null, emptyIsNull: false, ...options })

export const createRule = (settings = {}, baseline = {}, candidate = {}) =>
  new ColumnRule(settings, { baseline: createSide(baseline), candidate: createSide(candidate) })

/** Returns a cause finder for `pairs`, which are unequal cells, each as `[baseline, candidate]`. */
export const createFinder = (rule, pairs) =>
  new CauseFinder(rule, { baseline: pairs.map(([cell]) => cell), candidate: pairs.map(([, cell]) => cell) })

export function explainPairs(rule, pairs) {
  const finder = createFinder(rule, pairs)
  return pairs.map(([baseline, candidate]) => {
    if (rule.equals(baseline, candidate)) throw new Error(`${baseline} and ${candidate} do not differ.`)
    return { baseline, candidate, ...finder.explain(baseline, candidate) }
  })
}

export const BOTH_FILES = { baseline: true, candidate: true }
