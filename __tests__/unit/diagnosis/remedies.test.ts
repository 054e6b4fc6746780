import { describe, expect, test } from '@jest/globals'
import { findRemedy } from '../../../src/diagnosis/remedies.ts'
import { BOTH_FILES, createRule, explainPairs } from '../../support/column-rules.ts'

const DECIMAL = { type: 'decimal' }
const DATE = { type: 'date' }

/** Returns the remedy for the cells `before` and `after`, with causes ranked by first occurrence. */
function suggestRemedy(before, after, rule = createRule(), isFile = BOTH_FILES) {
  const cells = explainPairs(
    rule,
    before.map((cell, row) => [cell, after[row]]),
  )
  return findRemedy(rule, [...new Set(cells.map(({ cause }) => cause))], cells, isFile)
}

test.each([
  [['a '], ['a'], { trim: true }],
  [['a'], ['A'], { ignore_case: true }],
  [['a '], ['A'], { trim: true, ignore_case: true }],
  [['{"a":1,"b":2}'], ['{"b":2,"a":1}'], { type: 'json' }],
  [['0a1b2c3d-1111-4222-8333-44444444abcd'], ['0a1b2c3d11114222833344444444abcd'], { type: 'uuid' }],
  [['+1.5'], ['1.5'], DECIMAL],
  [['1e3'], ['1000'], DECIMAL],
  [['09:30'], ['09:30:00'], { type: 'time' }],
  [['a ', '1.25', 'b'], ['a', '1.3', 'B'], { trim: true, ignore_case: true }],
  [['a ', 'red', null], ['a', 'blue', 'x'], { trim: true }],
])('the remedy for %j against %j is %j', (before, after, column) => {
  expect(suggestRemedy(before, after)).toEqual({ column })
})

test.each([
  ['the main cause is a real change', ['1.25', 'a '], ['1.3', 'a']],
  ['it would allow only some cells of its cause', ['a ', 'a b'], ['a', 'ab']],
  ['one number among others lost its `+`', ['1.0', '+44'], ['1', '44']],
  ['one number gained a `+`', ['1.0', '44'], ['1', '+44']],
  ['it would hide lost zeros', ['1.0', '0042'], ['1', '42']],
  ['no number shows its mark', ['1,234', '12,345'], ['1234', '12345']],
  ['no day is above 12', ['12/03/2026'], ['2026-03-12']],
  ['the days show both orders', ['25/03/2026', '03/25/2026'], ['2026-03-25', '2026-03-25']],
])('no setting is suggested where %s', (_, before, after) => {
  expect(suggestRemedy(before, after)).toBeUndefined()
})

test('no type is suggested for an exponent against an integer column, which may be an identifier', () => {
  expect(suggestRemedy(['12E3'], ['12000'], createRule({}, {}, { ...DECIMAL, isInteger: true }))).toBeUndefined()
})

describe('a decimal mark', () => {
  test.each([
    [['1,5'], ['1.5'], { baseline: { decimal_mark: ',' } }],
    [['1.25'], ['1,25'], { candidate: { decimal_mark: ',' } }],
    [['1,2345'], ['1.2345'], { baseline: { decimal_mark: ',' } }],
    [['1,23456'], ['1.23456'], { baseline: { decimal_mark: ',' } }],
    [['1.234,000'], ['1234'], { baseline: { decimal_mark: ',' } }],
    [['1,234', '2.50'], ['1234', '2.5'], { baseline: { decimal_mark: '.' } }],
    [['1,234', '2,0'], ['1.234', '2'], { baseline: { decimal_mark: ',' } }],
  ])('is suggested for %j against %j', (before, after, options) => {
    expect(suggestRemedy(before, after)).toEqual({ column: DECIMAL, ...options })
  })

  test.each([
    ['1,234', '1.234'],
    ['1.234', '1,234'],
  ])('is not suggested for %j against %j, which may differ by a factor of 1,000', (before, after) => {
    expect(suggestRemedy([before], [after])).toBeUndefined()
  })

  test('is not suggested for a database', () => {
    expect(suggestRemedy(['1,5'], ['1.5'], createRule(), { baseline: false, candidate: true })).toBeUndefined()
  })

  test('omits a type that a source supplies, and keeps a declared one', () => {
    const baseline = { decimal_mark: ',' }
    expect(suggestRemedy(['1,5'], ['1.5'], createRule({}, {}, DECIMAL))).toEqual({ column: {}, baseline })
    expect(suggestRemedy(['1,5'], ['1.5'], createRule(DECIMAL, {}, DECIMAL))).toEqual({ column: DECIMAL, baseline })
  })

  test("includes the type if the source's type is not sufficient", () => {
    expect(suggestRemedy(['1,5', '+2,5'], ['1.5', '2.5'], createRule({}, {}, DECIMAL)).column).toEqual(DECIMAL)
  })

  test.each([
    [['1.5', '9'], true],
    [['1.5', '9', '9'], false],
  ])('must resolve half of the invalid cells: against %j, %s', (after, isSuggested) => {
    const before = after.map(() => '1,5')
    expect(suggestRemedy(before, after, createRule(DECIMAL)) !== undefined).toBe(isSuggested)
  })
})

describe('a date pattern', () => {
  test.each([
    ['25.3.2026', '2026-03-25', 'dd.MM.yyyy'],
    ['3-25-2026', '2026-03-25', 'MM-dd-yyyy'],
    ['25/3/26', '2026-03-25', 'dd/MM/yy'],
    ['3/25/26', '2026-03-25', 'MM/dd/yy'],
    ['2026/3/4', '2026-03-04', 'yyyy/MM/dd'],
    ['2026.03.25', '2026-03-25', 'yyyy.MM.dd'],
    ['4 Mar 2026', '2026-03-04', 'dd MMM yyyy'],
    ['25-MAR-2026', '2026-03-25', 'dd-MMM-yyyy'],
    ['4-Mar-26', '2026-03-04', 'dd-MMM-yy'],
    ['25 Mar 26', '2026-03-25', 'dd MMM yy'],
    ['Mar  4 2026', '2026-03-04', 'MMM dd yyyy'],
    ['19990304', '1999-03-04', 'yyyyMMdd'],
    ['25.03.2026  9:05', '2026-03-25 09:05', 'dd.MM.yyyy HH:mm'],
    ['25.03.2026 21:05:07', '2026-03-25 21:05:07', 'dd.MM.yyyy HH:mm:ss'],
    ['25.03.2026 9.05.07.25 pm', '2026-03-25 21:05:07.25', 'dd.MM.yyyy hh.mm.ss.SSS a'],
  ])('for %j against %j is %j', (text, iso, date_format) => {
    const column = { type: iso.includes(':') ? 'timestamp' : 'date' }
    expect(suggestRemedy([text], [iso])).toEqual({ column, baseline: { date_format } })
    expect(suggestRemedy([iso], [text])).toEqual({ column, candidate: { date_format } })
  })

  test('is appended to the declared patterns', () => {
    const rule = createRule(DATE, { date_format: 'yyyyMMdd' })
    expect(suggestRemedy(['25.03.2026'], ['2026-03-25'], rule).baseline).toEqual({
      date_format: ['yyyyMMdd', 'dd.MM.yyyy'],
    })
  })

  test('may be a sorted list of at most three', () => {
    const texts = ['2026/03/25', '25.03.2026', '25 Mar 2026', 'Mar 25 2026']
    const suggestForCount = (count) => suggestRemedy(texts.slice(0, count), Array(count).fill('2026-03-25'))
    expect(suggestForCount(3).baseline).toEqual({ date_format: ['dd MMM yyyy', 'dd.MM.yyyy', 'yyyy/MM/dd'] })
    expect(suggestForCount(4)).toBeUndefined()
  })

  test.each(['due 25.03.2026', 'A25/03/26', '25.03.2026 noon', '25.03.2026 09:05 CET', '25.03.2026, 09:05'])(
    'is not inferred for %j',
    (text) => {
      expect(suggestRemedy([text], ['2026-03-25'], createRule(DATE))).toBeUndefined()
    },
  )

  test.each(['A13/01/2026', '2013-01-01'])('does not infer its order from %j', (text) => {
    const rule = createRule(DATE)
    expect(suggestRemedy(['04/03/2026', '05/03/2026', text], ['2026-03-04', '2026-03-05', 'x'], rule)).toBeUndefined()
  })
})
