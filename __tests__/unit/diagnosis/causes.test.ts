import { describe, expect, test } from '@jest/globals'
import { createRule, explainPairs } from '../../support/column-rules.ts'

const explainChange = (before, after, ...rule) => explainPairs(createRule(...rule), [[before, after]])[0]

const DECIMAL = { type: 'decimal' }
const TIMESTAMP = { type: 'timestamp' }
const BERLIN = { time_zone: 'Europe/Berlin' }

/** Each case is `[before, after, columnSettings, baselineOptions, candidateOptions]`. */
const CAUSES = {
  whitespace: [
    ['a b', 'ab'],
    ['ab', 'a b'],
    ['ab', 'a\u200bb'],
    ['a\u200bb', 'ab'],
    ['7.5', '7.50 ', DECIMAL],
  ],
  'letter-case': [
    ['Paid', 'PAID'],
    ['Maße', 'MASSE'],
  ],
  'unicode-form': [
    ['fin', 'ﬁn'],
    ['É', 'e\u0301', { ignore_case: true }],
  ],
  'leading-zeros': [
    ['-007', '-7'],
    ['+07', '+7'],
    ['00ab', '0ab'],
  ],
  'number-format': [
    ['0.00', '0'],
    ['007.0', '007'],
    ['10.0', '10'],
    ['1.5', '1,5', {}, { decimal_mark: ',' }, { decimal_mark: ',' }],
    ['1.234', '1,234'],
  ],
  rounded: [
    ['12.348', '12.35', DECIMAL],
    ['9.96', '10'],
    ['99.6', '100'],
    ['123456', '1.2e5'],
    ['1234567890123456789', '1234567890123460000'],
    ['0.12345678901234589', '0.123456789012345'],
    ['0.1', '0.10000000000000002'],
    ['9007199254740995', '9007199254740996'],
    ['16777217', '16777216'],
    ['33554435', '33554436'],
    ['8589973000', '8589974000'],
  ],
  scaled: [['12.50', '1250', DECIMAL]],
  sign: [['3.10', '-3.10', DECIMAL]],
  'time-format': [
    ['2026-03-01 10:00+01:00', '2026-03-01 09:00Z'],
    ['2026-03-01 10:00', '2026-03-01T09:00Z', {}, BERLIN],
    ['04/03/2026', '2026-03-04'],
    ['04/03/2026', '2026-04-03'],
    ['2026-04-03', '04/03/2026'],
    ['2026.03', '2026-03-01', {}, { date_format: 'yyyy.MM' }],
  ],
  'time-shift': [
    ['09:30', '10:30'],
    ['09:30', '10:30', { type: 'time' }],
    ['2026-03-01', '2026-03-01 01:00', TIMESTAMP],
    ['2026-03-01 10:00', '2026-03-01 10:00', TIMESTAMP, BERLIN],
  ],
  'time-precision': [
    ['09:30:07.456189', '09:30:07.456'],
    ['09:30:07.456', '09:30:07.456189'],
    ['09:30:00.5', '09:30'],
    ['09:30:59.5', '09:30'],
    ['2026-03-01 23:59:59', '2026-03-01'],
  ],
  'day-month-swapped': [
    ['2026-03-04', '2026-04-03', { type: 'date' }],
    ['2026-03-04', '2026-04-03', { type: 'date' }, BERLIN],
    ['2026-03-04 09:30:00.5', '2026-04-03 09:30:00.5', TIMESTAMP],
  ],
  encoding: [
    ['Köln', 'KÃ¶ln'],
    ['K?ln', 'Köln'],
    ['Köln', 'K??ln'],
    ['€', 'â\u0082¬'],
  ],
  truncated: [['Harbour Street', 'Harbour']],
  other: [
    ['a', ''],
    ['a b', 'A'],
    [' a', 'b'],
    ['a', 'A b'],
    ['É', 'e\u0301'],
    ['Köln', 'Koln'],
    ['Köln', 'B?nn'],
    ['Köln', 'Kln'],
    ['Why?', 'Why??'],
    ['A007', 'A7'],
    ['0A01', '0A1'],
    ['007', '8'],
    ['1', '0', { type: 'boolean' }],
    ['1', 'Infinity'],
    ['12.5', '-1250'],
    ['12', '130'],
    ['12', '1230'],
    ['2.356', '2.30', DECIMAL],
    ['149', '100'],
    ['0.6', '0.0', DECIMAL],
    ['0.1', '0.100000000000001'],
    ['0.12345678901234567', '0.12345678901234599'],
    ['16777217', '16777219'],
    ['1', '10', { type: 'json' }],
    ['"2026-03-04"', '"2026-04-03"', { type: 'json' }],
    ['20260304', '20260403', DECIMAL],
    ['2026-03-01 09:30', '2026-03-02 09:30'],
    ['2026-03-01 09:30:00.1', '2026-03-01 10:30:00.2'],
    ['2026-03-01 09:31', '2026-03-01 09:30'],
    ['2026-03-01 09:30', '2026-03-01 09:31'],
    ['2026-03-01 09:30:08', '2026-03-01 09:30:07'],
    ['2026-03-01 09:30:07', '2026-03-01 09:30:00.5'],
    ['2026-03-01 09:30:07.46', '2026-03-01 09:30:07.6'],
    ['2026-03-02', '2026-03-01'],
    ['2026-03-04', '2027-04-03'],
    ['2026-03-04', '2026-05-03'],
    ['2026-03-04', '2026-04-05'],
    ['2026-03-04 09:30', '2026-04-03 09:31'],
    ['2026-03-04 09:30:00.1', '2026-04-03 09:30:00.2'],
    ['2026-03-04', 'soon'],
    ['2026-03-29 02:30', '2026-03-29 01:30Z', {}, BERLIN],
  ],
}

describe.each(Object.entries(CAUSES))('`%s` is the cause of', (cause, cases) => {
  test.each(cases.map(([before, after, ...rule]) => [before, after, rule]))('%j to %j, %j', (before, after, rule) => {
    expect(explainChange(before, after, ...rule).cause).toBe(cause)
  })
})

test.each([
  ['5', '#REF!', ['candidate']],
  ['#REF!', '5', ['baseline']],
  ['#REF!', '#N/A', ['baseline', 'candidate']],
])('the decimals %j and %j are not valid in %j', (before, after, invalid) => {
  expect(explainChange(before, after, DECIMAL)).toMatchObject({ cause: 'invalid-for-type', invalid })
})

test.each([
  ['1250', '12.5', '÷100'],
  ['1', '1000000', '×1000000'],
  ['1', '10000000', '×10^7'],
  ['09:30', '09:45', '+15 min'],
  ['09:30', '08:30', '-1 h'],
  ['00:00', '23:45', '+23 h 45 min'],
])('%j to %j is a change of %s', (before, after, amount) => {
  expect(explainChange(before, after).amount).toBe(amount)
})

test('one text that the sides read as two numbers was scaled', () => {
  expect(explainChange('1.234', '1.234', DECIMAL, { decimal_mark: ',' })).toMatchObject({
    cause: 'scaled',
    amount: '÷1000',
  })
})

test.each([
  ['day first', '25/03/2026', 'time-format'],
  ['month first', '03/25/2026', 'day-month-swapped'],
])('among dates with the %s, such as %s, 04/03/2026 to 2026-03-04 is `%s`', (_, other, cause) => {
  const pairs = [
    ['04/03/2026', '2026-03-04'],
    [other, null],
    [null, 'x'],
  ]
  expect(explainPairs(createRule(), pairs).map((cell) => cell.cause)).toEqual([cause, 'became-null', 'was-null'])
})
