import { describe, expect, test } from '@jest/globals'
import { pairKeys } from '../../../src/diagnosis/key-pairing.ts'
import { createFinder, createRule } from '../../support/column-rules.ts'
import { createEvidence } from '../../support/in-memory.ts'

/** Returns each pair as `baseline > candidate: cause`. A key is a cell or an array of cells. */
function describePairs(missing, unexpected, rule = createRule()) {
  const [missingKeys, unexpectedKeys] = [missing, unexpected].map((keys) => keys.map((key) => [key].flat()))
  const finders = missingKeys[0].map(() => createFinder(rule, []))
  return pairKeys(finders, missingKeys, unexpectedKeys).map(
    ({ baseline, candidate, cause }) => `${baseline} > ${candidate}: ${cause}`,
  )
}

/** Keys that match nothing and sort first, so that pairing in sorted order finds no pair. */
const UNPAIRED_KEYS = ['!', '#', '$']

test.each([
  ['a b', 'ab', 'whitespace'],
  ['Ab', 'aB', 'letter-case'],
  ['ﬁn', 'fin', 'unicode-form'],
  ['007', '7', 'leading-zeros'],
  ['1.50', '1.5', 'number-format'],
  ['25.03.2026', '2026-03-25', 'time-format'],
  ['Köln', 'K?ln', 'encoding'],
])('%j pairs with %j under `%s`, however many keys do not', (missingKey, unexpectedKey, cause) => {
  expect(describePairs([...UNPAIRED_KEYS, missingKey], ['%', unexpectedKey])).toEqual([
    `${missingKey} > ${unexpectedKey}: ${cause}`,
  ])
})

describe.each([
  ['-15', '15', 'sign'],
  ['9007199254740993', '9007199254740992', 'rounded'],
  ['2026-03-01 09:30:07.25', '2026-03-01 09:30:07', 'time-precision'],
  ['2026-03-04 09:30', '2026-04-03 09:30', 'day-month-swapped'],
  ['Harbour Street', 'Harbour', 'truncated'],
])('%j and %j, whose cause `%s` can match by chance,', (missingKey, unexpectedKey, cause) => {
  test('pair where that explains half of the missing keys', () => {
    expect(describePairs([missingKey, '!'], ['%', '&', unexpectedKey])).toEqual([
      `${missingKey} > ${unexpectedKey}: ${cause}`,
    ])
  })

  test('do not pair where it explains less', () => {
    expect(describePairs([missingKey, '!', '#'], ['%', unexpectedKey])).toEqual([])
  })
})

test('keys that were all scaled pair up, in any order', () => {
  expect(describePairs(['12', '9', '11', '35'], ['350', '120', '90', '110'])).toEqual([
    '9 > 90: scaled',
    '11 > 110: scaled',
    '12 > 120: scaled',
    '35 > 350: scaled',
  ])
})

test('a key is in one pair at most', () => {
  expect(describePairs(['007', '07'], ['7'])).toEqual(['07 > 7: leading-zeros'])
  expect(describePairs(['7'], ['007', '07'])).toEqual(['7 > 07: leading-zeros'])
})

test('times pair by their fraction too', () => {
  expect(describePairs(['09:30:00.10', '09:30:00.20'], ['09:30:00.2', '09:30:00.100'])).toEqual([
    '09:30:00.10 > 09:30:00.100: time-format',
    '09:30:00.20 > 09:30:00.2: time-format',
  ])
})

test('a key that is not valid for its type pairs only with the same date', () => {
  const rule = createRule({ type: 'date' })
  expect(describePairs(['25.03.2026'], ['2026-03-25'], rule)).toEqual(['25.03.2026 > 2026-03-25: invalid-for-type'])
  expect(describePairs(['25.03.2026'], ['2026-03-26'], rule)).toEqual([])
})

test('two keys with different accents do not pair', () => {
  expect(describePairs(['Zoë'], ['Zoé'])).toEqual([])
})

describe('a composite key', () => {
  test.each([
    ['one part differs', [null, 'a', '1'], [null, 'A', '1'], ['a > A: letter-case']],
    ['its parts differ under one cause', ['a', 'b'], ['A', 'B'], ['a > A: letter-case']],
    ['its parts differ under two causes', ['a', '01'], ['A', '1'], []],
    ['a part became NULL', ['a', 'b'], ['a', null], ['b > null: became-null']],
  ])('where %s', (_, missingKey, unexpectedKey, pairs) => {
    expect(describePairs([missingKey], [unexpectedKey])).toEqual(pairs)
  })

  test('pairs part by part', () => {
    const unexpectedKey = [
      ['A', 'BC'],
      ['AB', 'C'],
    ]
    expect(describePairs([['ab', 'c']], unexpectedKey)).toEqual(['ab > AB: letter-case'])
  })
})

test.each([
  ['ab,1.0', 'AB,1', 'NO_GO'],
  ['ab ,25.03.2026', 'ab,2026-03-25', 'NO_GO'],
  [' 1.0,2.0', '1.0,2', 'NO_GO'],
  ['Köln,1.0', 'KÃ¶ln,1', 'NO_GO'],
  ['Köln,ab', 'K?ln,AB', 'NO_GO'],
  ['ab,1.0', 'AB,2', 'GO'],
])('with unmatched rows tolerated, the composite keys %j and %j give %s', async (missing, unexpected, decision) => {
  const [baseline, candidate] = [missing, unexpected].map((key) => `code,part,v\nx,7,a\ny,8,a\nz,9,a\n${key},a\n`)
  const settings = { key: ['code', 'part'], tolerate: ['missing-rows', 'unexpected-rows'] }
  const evidence = await createEvidence({ t: { baseline, candidate, ...settings } })
  expect(evidence.release_signal.decision).toBe(decision)
})
