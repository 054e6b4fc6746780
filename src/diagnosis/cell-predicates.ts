import type { Cause } from '../schema/enums.ts'
import type { Cell, ColumnRule } from '../values/column-rule.ts'
import { createValueTest } from '../values/constraints.ts'
import { CauseFinder } from './causes.ts'

/** The part of an `accept` entry that selects changed cells. `index` is the entry's position in the list. */
export interface CellPredicate {
  index: number
  from?: Cell
  to?: Cell
  cause?: Cause
}

/** Returns the indexes of the predicates that a changed cell matches. */
export type CellMatcher = (baseline: Cell, candidate: Cell) => number[]

const TIME_CAUSES: Cause[] = ['time-format', 'time-shift', 'time-precision', 'day-month-swapped']

export function createCellMatcher(predicates: CellPredicate[], rule: ColumnRule): CellMatcher {
  const finder = new CauseFinder(rule, { baseline: [], candidate: [] })
  const needsCause = predicates.some(({ cause }) => cause !== undefined)
  const tests = predicates.map(({ index, from = null, to = null, cause }) => ({
    index,
    cause,
    isFrom: createValueTest([from], rule, 'baseline'),
    isTo: createValueTest([to], rule, 'candidate'),
  }))
  return (baseline, candidate) => {
    const actualCause = needsCause ? findCertainCause(finder, baseline, candidate) : undefined
    return tests
      .filter(({ cause, isFrom, isTo }) => (cause ? cause === actualCause : isFrom(baseline) && isTo(candidate)))
      .map(({ index }) => index)
  }
}

/** Returns undefined where the cause depends on whether a date such as `03/04/2026` has the day or the month first. */
function findCertainCause(finder: CauseFinder, baseline: Cell, candidate: Cell): Cause | undefined {
  const { cause } = finder.explain(baseline, candidate)
  if (!TIME_CAUSES.includes(cause)) return cause
  const interpretations = [
    finder.parseMoments('baseline', baseline ?? ''),
    finder.parseMoments('candidate', candidate ?? ''),
  ]
  return interpretations.some((moments) => moments.some(({ instant }) => instant !== moments[0]!.instant))
    ? undefined
    : cause
}
