import { describe, expect, test } from '@jest/globals'
import { formatFloat32, formatShortest } from '../../../src/values/floats.ts'
import { createRule } from '../../support/column-rules.ts'

const DECIMAL = { type: 'decimal' }
const createDecimalRule = (mark) => createRule(DECIMAL, { decimal_mark: mark })
const repeatZeros = (count) => '0'.repeat(count)

test.each([
  [undefined, '1200', '1200'],
  [undefined, '12.500', '12.5'],
  [undefined, '100.00', '100'],
  [undefined, '-0.050', '-0.05'],
  [undefined, '+12.25e+10', '122500000000'],
  [undefined, '125e-10', '0.0000000125'],
  [undefined, '.125', '0.125'],
  [undefined, '1e399', `1${repeatZeros(399)}`],
  [undefined, '1.5e400', '15e399'],
  [undefined, '+inf', 'Infinity'],
  [undefined, '-INFINITY', '-Infinity'],
  [undefined, '-nan', 'NaN'],
  [undefined, '-123,456,789.25', '-123456789.25'],
  [undefined, '+12 345', '12345'],
  [undefined, '\u22121,234.5', '-1234.5'],
  ['.', '123,456', '123456'],
  [',', '-12,25', '-12.25'],
  [',', '+,5', '0.5'],
  [',', '12,', '12'],
  [',', '12', '12'],
  [',', '2,5E-10', '0.00000000025'],
  [',', '25e2', '2500'],
  [',', '+123.456.789,25', '123456789.25'],
  [',', '12 345', '12345'],
])('with the decimal mark %j, %j is the number %j', (mark, text, number) => {
  expect(createDecimalRule(mark).getValue('baseline', text)).toBe(number)
})

test.each([
  [undefined, ['1,234', '12,345', '-1,234', '+1,234', '1,5', '1.234,5', '1.2.3', '1e', '1e1.5', '--1', '1-']],
  [undefined, ['$1,234.50', '1,234.50 EUR', '1,23.5', '1,2345.5', '1234,567.5', '0,123.5', '1,234 567', '1,234.']],
  [undefined, ['info', 'banana', 'nano', '-inf-', 'xinf', 'infinite', '5\u2212']],
  [',', ['1.5', '1.23', '1,234.5', '€1,5', '1,5%', ',', '-', 'e5', '1,5e', '1,2,3']],
  [',', ['€1.234,50', '1.234,50 €', '1234.567', '0.123', '1.234 567', '1.234,']],
])('with the decimal mark %j, none of %j is a number', (mark, texts) => {
  expect(texts.filter((text) => createDecimalRule(mark).isValid('baseline', text))).toEqual([])
})

test.each([
  ['100', '1'],
  ['10.0', '1'],
  ['1.05', '1.5'],
  ['0.05', '0.5'],
  ['-0.5', '0.5'],
  ['1e500', '1e501'],
  ['1e-500', '1e500'],
  ['15e499', '15e500'],
  ['NaN', 'Infinity'],
  ['n/a', 'N/A'],
  ['n/a', 'none'],
  ['1e-10001', '10e-10002'],
])('the decimal %j differs from %j', (before, after) => {
  expect(createRule(DECIMAL).equals(before, after)).toBe(false)
})

test('an invalid cell differs from the same text on a side where it is valid', () => {
  expect(createDecimalRule(',').equals('1.5', '1.5')).toBe(false)
})

describe('a type that only one side supplies', () => {
  const INTEGER = { type: 'decimal', isInteger: true }

  test.each([
    ['00501', '501', DECIMAL, false],
    ['-07', '-7', DECIMAL, false],
    ['+4420', '4420', DECIMAL, false],
    ['12E3', '12000', INTEGER, false],
    ['12E3', '12000', DECIMAL, true],
    ['1.2e+3', '1200', DECIMAL, true],
    ['1005.0', '1005', INTEGER, true],
    ['0.50', '0.5', DECIMAL, true],
    ['+inf', 'Infinity', DECIMAL, true],
  ])('the text %j equals %j of %j: %s', (text, number, typed, expected) => {
    expect(createRule({}, {}, typed).equals(text, number)).toBe(expected)
    expect(createRule({}, typed, {}).equals(number, text)).toBe(expected)
  })

  test.each([
    ['the config declares it too', DECIMAL, {}],
    ['the column has a tolerance', { tolerance: '0' }, {}],
    ['the other side supplies it too', {}, DECIMAL],
  ])('ignores a leading zero if %s', (_, settings, baseline) => {
    expect(createRule(settings, baseline, INTEGER).equals('00501', '501')).toBe(true)
  })

  test('ignores a leading zero in a time of day', () => {
    expect(createRule({}, {}, { type: 'time' }).equals('09:30', '9:30:00')).toBe(true)
  })
})

test.each([
  [0.1, '0.1'],
  [-0.1, '-0.1'],
  [0, '0'],
  [1 / 3, '0.33333334'],
  [52602888, '52602890'],
  [16777216, '16777216'],
  [103.217316, '103.217316'],
  [3.4028234663852886e38, '3.4028235e+38'],
  [2 ** -126, '1.1754944e-38'],
  [2 ** -149, '1e-45'],
  [NaN, 'NaN'],
  [-Infinity, '-Infinity'],
])('the 32-bit float %d is formatted as %s', (float, text) => {
  expect(formatFloat32(float)).toBe(text)
})

test.each([
  [0.0999755859375, '0.1'],
  [65504, '65500'],
  [2 ** -24, '6e-8'],
  // A tie rounds to the even float: 4110 is 4112, and 4130 is 4128.
  [4108, '4108'],
  [4112, '4110'],
  [4128, '4130'],
  [4132, '4132'],
])('the 16-bit float %d is formatted as %s', (float, text) => {
  expect(formatShortest(float, 16)).toBe(text)
})

test.each([
  [32, '0.10000000149011612', '0.1', true],
  [32, '0.10000000149011612', '0.10000000149011612', true],
  [32, '0.1', '0.10000000149011612', false],
  [32, '0.1', '0.100000001', false],
  [32, '52602888', '52602890', true],
  [32, '52602888', '52602889', false],
  [64, '0.10000000000000001', '0.1', true],
  [64, '0.10000000149011612', '0.1', false],
  [64, '9007199254740992', '9007199254740993', false],
  [64, 'Infinity', '1e400', false],
  [undefined, '0.10000000000000001', '0.1', false],
])('a float of %s bits that its source formats as %s equals %s: %s', (floatBits, float, text, expected) => {
  const side = { type: 'decimal', floatBits, hasExcessDigits: true }
  expect(createRule({}, side, {}).equals(float, text)).toBe(expected)
  expect(createRule({}, {}, side).equals(text, float)).toBe(expected)
})

test('a float that is compared as text equals only the text from its source', () => {
  expect(createRule({ type: 'text' }, { type: 'decimal', floatBits: 32 }).equals('0.10000000149011612', '0.1')).toBe(
    false,
  )
})

const EXACT = { type: 'decimal' }
const createFloatSide = (floatBits) => ({ type: 'decimal', floatBits })

function expectEquality(rule, baseline, candidate, expected) {
  expect(rule.equals(baseline, candidate)).toBe(expected)
  expect(rule.getValue('baseline', baseline) === rule.getValue('candidate', candidate)).toBe(expected)
}

test.each([
  [16, '4110', '4112', true],
  [16, '4110', '4110', false],
  [32, '52602890', '52602888', true],
  [32, '52602890', '52602890', false],
  [32, '-5.2602888e+07', '-52602890', false],
  [32, '16777216', '16777217', false],
  [32, '0.1', '0.1', true],
  [64, '1152921504606847000', '1152921504606846976', true],
  [64, '1152921504606847000', '1152921504606847000', false],
  [64, '1.9999999999999998e+23', '2e23', false],
  [64, '2e+23', '199999999999999983222784', true],
  [64, '9007199254740993', '9007199254740992', false],
  [64, 'Infinity', 'Infinity', true],
])('a %s-bit float formatted as %s equals the exact number %s: %s', (bits, float, exact, expected) => {
  expectEquality(createRule({}, createFloatSide(bits), EXACT), float, exact, expected)
  expectEquality(createRule({ type: 'decimal' }, EXACT, createFloatSide(bits)), exact, float, expected)
  expect(createRule({}, EXACT, createFloatSide(bits)).hasSameParsing).toBe(false)
})

test('a float with excess digits is its exact value against an exact column', () => {
  const rule = createRule({}, { ...createFloatSide(32), hasExcessDigits: true }, EXACT)
  expectEquality(rule, '5.2602888e+07', '52602890', false)
  expectEquality(rule, '1.00000002e+20', '100000002004087734272', true)
})

test.each([
  [32, '52602890', '52602890', true],
  [32, '52602890', '52602888', true],
  [32, '52602890', '52602889', false],
  [64, '1.9999999999999998e+23', '2e23', true],
  [64, '2e+23', '1.9999999999999998e+23', true],
  [64, '2e+23', '1.9999999999999999e+23', false],
  [64, '1e+25', '1.0000000000000001e+25', false],
])('a %s-bit float formatted as %s equals the untyped text %s: %s', (bits, float, text, expected) => {
  expectEquality(createRule({}, createFloatSide(bits), {}), float, text, expected)
})

test('a large 32-bit float equals the 64-bit float that it was widened to', () => {
  expectEquality(createRule({}, createFloatSide(32), createFloatSide(64)), '52602890', '52602888', true)
})
