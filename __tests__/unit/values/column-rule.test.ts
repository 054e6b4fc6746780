import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { decodeCell, encodeText, isStoredAsText } from '../../../src/values/storage-class.ts'
import { createRule, explainPairs } from '../../support/column-rules.ts'

const TEXT = { type: 'text' }
const CHAR = { type: 'text', isPadded: true }
const CSV = { emptyIsNull: true }

test.each([
  [undefined, null, null, 'text'],
  [undefined, 'date', null, 'date'],
  [undefined, null, 'uuid', 'uuid'],
  [undefined, 'decimal', 'decimal', 'decimal'],
  [undefined, 'decimal', 'text', 'text'],
  [undefined, 'text', 'decimal', 'text'],
  [undefined, 'date', 'timestamp', 'text'],
  ['boolean', 'decimal', 'text', 'boolean'],
])('a column declared as %s, with sides of %s and %s, is compared as %s', (type, baseline, candidate, expected) => {
  expect(createRule({ type }, { type: baseline }, { type: candidate }).type).toBe(expected)
})

test.each([
  [CHAR, TEXT, 'EUR  ', 'EUR', true],
  [TEXT, CHAR, 'EUR', 'EUR  ', true],
  [{}, CHAR, 'EUR ', 'EUR  ', true],
  [CHAR, {}, 'EUR  ', 'EUR ', true],
  [TEXT, CHAR, 'EUR ', 'EUR ', false],
  [CHAR, TEXT, 'EUR ', 'EUR ', false],
  [CHAR, CHAR, ' EUR', 'EUR', false],
  [CHAR, CHAR, 'EUR\t', 'EUR', false],
  [{}, TEXT, 'EUR ', 'EUR', false],
  [TEXT, TEXT, '', null, false],
  [CHAR, CHAR, '  ', null, false],
  [CSV, CSV, '', null, true],
  [CSV, CSV, ' ', null, false],
])('between %j and %j, %j equals %j: %s', (baseline, candidate, before, after, expected) => {
  expect(createRule({}, baseline, candidate).equals(before, after)).toBe(expected)
})

test.each([
  ['decimal', { decimal_mark: ',' }, '1.234', '1234'],
  ['date', { date_format: 'yyyy-dd-MM' }, '2026-03-04', '2026-04-03'],
])("a Parquet file's options apply to its text columns, and not to a native %s", (type, options, cell, canonical) => {
  expect(createRule({ type }, { type: 'text', ...options }).equals(cell, canonical)).toBe(true)
  expect(createRule({ type }, { type, ...options }).equals(cell, canonical)).toBe(false)
})

// If `hasSameParsing` is true, the engine and a pushed-down join skip cells with equal bytes.
describe('the same text on both sides', () => {
  const YY = { date_format: 'dd.MM.yy' }
  const BERLIN = { time_zone: 'Europe/Berlin' }

  test.each([
    [{ type: 'decimal' }, { decimal_mark: ',' }, {}, '1.234'],
    [{ type: 'date' }, YY, { date_format: 'MM.dd.yy' }, '03.04.26'],
    [{ type: 'date' }, YY, { ...YY, century_start: '1900' }, '03.04.26'],
    [{ type: 'timestamp' }, YY, { date_format: 'MM.dd.yy' }, '03.04.26'],
    [{ type: 'timestamp' }, YY, { ...YY, century_start: '1900' }, '03.04.26'],
    [{ type: 'timestamp' }, BERLIN, {}, '2026-03-01 10:00'],
    [{ type: 'timestamp' }, BERLIN, { ...BERLIN, repeated_hour: 'second' }, '2026-10-25 02:30'],
    [{}, {}, { type: 'binary' }, 'ab'],
    [{}, CHAR, TEXT, 'a '],
    [{}, TEXT, CHAR, 'a '],
    [{ trim: true }, CSV, {}, ' '],
    [{}, CSV, CHAR, ' '],
  ])('must be parsed under %j, between %j and %j, because %j differs', (settings, baseline, candidate, text) => {
    const rule = createRule(settings, baseline, candidate)
    expect([rule.equals(text, text), rule.hasSameParsing, rule.isExact]).toEqual([false, false, false])
  })

  test.each([
    [{}, CSV, { decimal_mark: ',', ...BERLIN }],
    [{ trim: true }, CSV, CSV],
    [{ type: 'date' }, BERLIN, {}],
    [{ type: 'timestamp' }, { time_zone: 'UTC', repeated_hour: 'first' }, {}],
  ])('need not be parsed under %j, between %j and %j', (settings, baseline, candidate) => {
    expect(createRule(settings, baseline, candidate).hasSameParsing).toBe(true)
  })
})

test.each([
  [{}, TEXT, true],
  [{ trim: false }, TEXT, true],
  [{ trim: true }, TEXT, false],
  [{ type: 'uuid' }, TEXT, false],
  [{}, CHAR, false],
])('under %j, %j is compared by its bytes: %s', (settings, side, expected) => {
  expect(createRule(settings, side, side).isExact).toBe(expected)
})

test.each([
  [{ trim: true }, '\t a \n', 'a', true],
  [{ trim: true }, 'a b', 'ab', false],
  [{ trim: true }, 'a', 'A', false],
  [{ trim: true }, ' ', null, false],
  [{ ignore_case: true }, 'Maße', 'MASSE', true],
  [{ ignore_case: true }, 'Maße', 'Mae', false],
  [{ ignore_case: true }, 'οδοσ', 'ΟΔΟΣ', true],
  [{ ignore_case: true }, 'οδος', 'οδο', false],
  [{ ignore_case: true }, 'é', 'E', false],
  [{ ignore_case: true }, 'a ', 'A', false],
  [{ ignore_case: true, type: 'decimal' }, 'n/a', 'N/A', true],
  [{ ignore_case: true, type: 'json' }, '"\\u00c9"', '"é"', true],
  [{ empty_is_null: true }, '', null, true],
  [{ empty_is_null: true }, ' ', null, false],
  [{ empty_is_null: true }, 'NULL', null, false],
])('under %j, %j equals %j: %s', (settings, before, after, expected) => {
  expect(createRule(settings).equals(before, after)).toBe(expected)
})

const TEXT_LOOSENINGS = { trim: true, ignore_case: true, empty_is_null: true }

test.each([
  [TEXT_LOOSENINGS, 'a', 'b', undefined],
  [TEXT_LOOSENINGS, 'a', 'a', []],
  [TEXT_LOOSENINGS, 'a', 'A', ['ignore_case']],
  [TEXT_LOOSENINGS, 'a', 'A ', ['trim', 'ignore_case']],
  [TEXT_LOOSENINGS, ' ', null, ['trim', 'empty_is_null']],
  [{ type: 'decimal' }, '1', '1.0', []],
  [{ type: 'decimal', tolerance: '1' }, '1', '1.0', []],
  [{ type: 'decimal', tolerance: '1' }, '1', '2', ['tolerance']],
  [{ tolerance: '1' }, '1', '1.0', ['tolerance']],
  // Either loosening is sufficient, so both are reported.
  [{ tolerance: '1', ignore_case: true }, '1e3', '1E3', ['ignore_case', 'tolerance']],
])('under %j, %j against %j requires the loosenings %j', (settings, before, after, expected) => {
  expect(createRule(settings).findRequiredLoosenings(before, after)).toEqual(expected)
})

test.each([
  ['0.01', '1', '1.01', true],
  ['0.01', '1', '0.99', true],
  ['0.01', '1', '1.011', false],
  ['0.01', '1', '0.989', false],
  ['0.01', '1000', '1000.02', false],
  ['1%', '-200', '-202', true],
  ['1%', '-200', '-202.01', false],
  ['1%', '0.5', '0.51', false],
  ['2m', '2026-03-01 10:00', '2026-03-01 10:02', true],
  ['2m', '2026-03-01 10:00', '2026-03-01 10:02:00.001', false],
  ['1s', '5', '6', false],
])('a tolerance of %s covers %j to %j: %s', (tolerance, before, after, expected) => {
  expect(createRule({ tolerance }).equals(before, after)).toBe(expected)
})

test.each([null, '', 'NaN', 'Infinity', '-Infinity', '#REF!', ' 1'])('no tolerance covers %j', (cell) => {
  const rule = createRule({ tolerance: '1e999', ignore_case: true })
  expect([rule.equals(cell, '1'), rule.equals('1', cell)]).toEqual([false, false])
})

test.each([
  [1990, true],
  [2001, false],
])('a tolerance covers a number of %d digits: %s', (digits, expected) => {
  const rule = createRule({ tolerance: '1' })
  const longNumber = `0.${'3'.repeat(digits)}`
  expect([rule.equals(longNumber, '0.3'), rule.equals('0.3', longNumber)]).toEqual([expected, expected])
})

test.each([
  ['text', '0.5', '1', '1.5'],
  ['text', '1s', '2026-03-01 10:00:00', '2026-03-01 10:00:01'],
  ['time', '1s', '10:00:00', '10:00:01'],
])("on a source's %s, a tolerance of %s covers %j to %j", (type, tolerance, before, after) => {
  expect(createRule({ tolerance }, { type }, { type }).equals(before, after)).toBe(true)
})

const UNTYPED = { storageClasses: 'any' }
const TEXT_OR_BLOB = { type: 'text', storageClasses: 'text-or-blob' }
const INTEGER = { type: 'decimal', isInteger: true, storageClasses: 'any' }
const BLOB = { type: 'binary', storageClasses: 'any' }
const DATE = { type: 'date', storageClasses: 'any' }

test.each(['any', 'text-or-blob'])('text round-trips through the %s encoding', (classes) => {
  const texts = fc.string({ unit: fc.constantFrom("'", '5', '.', '\\x', '-', 'a'), maxLength: 6 })
  return fc.assert(
    fc.property(texts, (text) => {
      const cell = encodeText(text, classes)
      return decodeCell(cell, classes) === text && isStoredAsText(cell, classes)
    }),
    { numRuns: 5000 },
  )
})

test.each([
  [{}, UNTYPED, '5', UNTYPED, "'5'", false],
  [{}, UNTYPED, '5', TEXT_OR_BLOB, '5', false],
  [{}, UNTYPED, "'5'", TEXT_OR_BLOB, '5', true],
  [{}, UNTYPED, "''5''", TEXT_OR_BLOB, "'5'", true],
  [{}, UNTYPED, "'5'", INTEGER, '5', false],
  [{}, UNTYPED, '5', INTEGER, '5', true],
  [{}, BLOB, '\\x41', BLOB, "'\\x41'", false],
  [{}, BLOB, '\\x41', UNTYPED, '41', false],
  [{}, BLOB, '\\xab', UNTYPED, 'ab', false],
  [{}, TEXT_OR_BLOB, '\\x41', TEXT_OR_BLOB, "'\\x41'", false],
  [{}, DATE, '\\x41', DATE, "'\\x41'", false],
  [{}, DATE, '2026-03-01', UNTYPED, '2026-03-01 00:00', true],
  [{ trim: true }, UNTYPED, ' 5', UNTYPED, "'5'", true],
  [{ trim: true }, UNTYPED, ' 5', UNTYPED, '5', false],
  [{ ignore_case: true }, UNTYPED, '\\XAB', UNTYPED, '\\xab', false],
  [{ type: 'text' }, UNTYPED, '5', UNTYPED, "'5'", true],
  [{ type: 'decimal' }, UNTYPED, '5', UNTYPED, "'5.0'", true],
  [{ type: 'binary' }, BLOB, '\\x41', BLOB, "'\\x41'", true],
  [{ tolerance: '0.1' }, UNTYPED, '5', UNTYPED, "'5.05'", true],
])('with settings %j, %j %s equals %j %s: %s', (settings, baseline, before, candidate, after, expected) => {
  const rule = createRule(settings, baseline, candidate)
  expect(rule.equals(before, after)).toBe(expected)
  // The engine skips the rule where these flags allow it.
  if (rule.isExact) expect(before === after).toBe(expected)
  if (rule.hasSameParsing && before === after) expect(expected).toBe(true)
})

test('a number that became its text is a change of format', () => {
  expect(explainPairs(createRule({}, UNTYPED, UNTYPED), [['5', "'5'"]])).toMatchObject([{ cause: 'number-format' }])
})
