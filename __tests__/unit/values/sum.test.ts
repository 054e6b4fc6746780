import { expect, test } from '@jest/globals'
import Big from 'big.js'
import * as fc from 'fast-check'
import { formatScaled, readDecimal } from '../../../src/values/decimal.ts'
import { Sum } from '../../../src/values/sum.ts'
import { SEEDED } from '../../support/in-memory.ts'

const repeatNumber = (count, number) => Array(count).fill(number)

test.each([
  ['nothing', [], '0'],
  ['tenths', ['0.1', '0.2'], '0.3'],
  ['numbers that cancel', ['1.25', '-1.25'], '0'],
  ['a negative fraction', ['0.01', '-0.06'], '-0.05'],
  ['numbers of several scales', ['0.001', '20', '0.5', '-3.25', '0.002'], '17.253'],
  ['integers beyond double precision', repeatNumber(21, '999999999999999'), '20999999999999979'],
  ['negative integers beyond double precision', repeatNumber(101, '-99999999999999'), '-10099999999999899'],
  ['cents beyond double precision', repeatNumber(21, '9999999999999.99'), '209999999999999.79'],
  ['a long number between short ones', ['1', '9007199254740993', '3'], '9007199254740997'],
  ['very large numbers', ['1e500', '25e499'], '35e499'],
  ['very small numbers', ['1e-500', '25e-501'], '35e-501'],
  ['a very large number and a small one', ['1e500', '1'], `1${'0'.repeat(499)}1e0`],
])('the total of %s is exact', (_, numbers, total) => {
  const sum = new Sum()
  for (const number of numbers) sum.add(number)
  expect(sum.getTotal()).toBe(total)
})

const createDigitsArbitrary = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...'00199'), minLength, maxLength, size: 'max' })
const numberArbitrary = fc
  .tuple(fc.constantFrom('', '', '-'), createDigitsArbitrary(1, 17), createDigitsArbitrary(0, 3))
  .map(([sign, integer, fraction]) => sign + integer + (fraction && `.${fraction}`))

test('a number has the same canonical form as in big.js', () => {
  const property = fc.property(numberArbitrary, (text) => {
    expect(readDecimal(text)).toBe(new Big(text).plus(0).toFixed().replace(/^-0$/, '0'))
  })
  return fc.assert(property, { ...SEEDED, numRuns: 10 * SEEDED.numRuns })
})

test('a sum stays exact beyond double precision', () => {
  const property = fc.property(
    fc.array(
      fc.oneof(
        numberArbitrary,
        fc.constantFrom('999999999999999', '-3999999999999999', '1e-15', '7e-17', '3e-500', '2e500'),
      ),
      { maxLength: 60, size: 'max' },
    ),
    (texts) => {
      const sum = new Sum()
      for (const text of texts) sum.add(readDecimal(text))
      expect(sum.getTotal()).toBe(readDecimal(texts.reduce((total, text) => total.plus(text), new Big(0)).toFixed()))
    },
  )
  return fc.assert(property, SEEDED)
})

test('summing cells from their bytes equals summing their decoded values', () => {
  const text = fc.oneof(numberArbitrary, fc.string({ unit: fc.constantFrom(...'019.,-+ e/:'), maxLength: 5 }))
  const property = fc.property(fc.array(text), fc.constantFrom('.', ','), (texts, mark) => {
    const [fromBytes, decoded] = [new Sum(), new Sum()]
    for (const cell of texts) {
      const isAdded = fromBytes.addLiteral(Buffer.from(`-${cell}7`), 1, 1 + cell.length, mark.charCodeAt(0))
      if (isAdded) decoded.add(readDecimal(cell, mark))
    }
    expect(fromBytes.getTotal()).toBe(decoded.getTotal())
  })
  return fc.assert(property, { ...SEEDED, numRuns: 10 * SEEDED.numRuns })
})

test.each([
  ['12', '12'],
  ['-0.50', '-0.5'],
  ['.5', '0.5'],
  ['999999999999999', '999999999999999'],
  ['9007199254740993', undefined],
  ...['', '-', '.', '1.', '1.2.3', '1,5', '+1', '1e3', '1 ', '1-', '1/', '1:'].map((text) => [text, undefined]),
])('the bytes %j are summed as %s', (text, total) => {
  const sum = new Sum()
  const isAdded = sum.addLiteral(Buffer.from(text), 0, text.length, 0x2e)
  expect([isAdded, sum.getTotal()]).toEqual([total !== undefined, total ?? '0'])
})

test('a sum of cell bytes stays exact beyond double precision', () => {
  const sum = new Sum()
  for (const text of [...Array(20).fill('999999999999999'), '0.001', '-7'])
    sum.addLiteral(Buffer.from(text), 0, text.length, 0x2e)
  expect(sum.getTotal()).toBe('19999999999999973.001')
})

test('a scaled integer may have a negative, zero or positive scale', () => {
  expect([formatScaled(12n, -2), formatScaled(-12n, 0), formatScaled(0n, 2)]).toEqual(['1200', '-12', '0.00'])
})
