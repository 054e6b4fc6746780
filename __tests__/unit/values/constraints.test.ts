import { describe, expect, test } from '@jest/globals'
import { createConstraintTest } from '../../../src/values/constraints.ts'
import { createRule } from '../../support/column-rules.ts'

const DECIMAL = { type: 'decimal' }
const BERLIN = { time_zone: 'Europe/Berlin' }

/** Returns the violated rule for each of `cells` that violates `constraint`. */
function findViolations(constraint, rule, cells) {
  const findViolation = createConstraintTest({ column: 'v', ...constraint }, rule)
  return Object.fromEntries(cells.map((cell) => [cell, findViolation(cell)]).filter(([, name]) => name))
}

test.each([
  [{ not_null: true }, { null: 'not_null' }],
  [{ allowed: ['1'], min: '1', max: '1' }, {}],
])('NULL under %j violates %j', (constraint, expected) => {
  expect(findViolations(constraint, createRule(), [null, '1'])).toEqual(expected)
})

describe('`allowed`', () => {
  test.each([
    ['the candidate', {}, DECIMAL],
    ['the baseline', DECIMAL, {}],
    ['both sides', DECIMAL, DECIMAL],
  ])('compares by value, with leading zeros significant, if the type comes from %s', (_, baseline, candidate) => {
    const rule = createRule({}, baseline, candidate)
    expect(findViolations({ allowed: ['01', '2.0', '3'] }, rule, ['1', '2', '03'])).toEqual({
      1: 'allowed',
      '03': 'allowed',
    })
  })

  test.each([
    [DECIMAL, {}, {}, '01', '1', '10'],
    [DECIMAL, { decimal_mark: ',' }, {}, '1.234', '1.2340', '1234'],
    [DECIMAL, {}, { decimal_mark: ',' }, '1.234', '1,234', '1.234'],
    [{}, DECIMAL, { decimal_mark: ',' }, '1.234', '1,234', '1.234'],
    [{}, { type: 'boolean' }, {}, 'true', 'Y', 'N'],
    [{}, { type: 'text' }, DECIMAL, '1.0', '1.0', '1'],
    [{ tolerance: '1' }, {}, {}, '5', '5.0', '5.5'],
    [{ type: 'timestamp' }, {}, BERLIN, '2026-01-05 10:00', '2026-01-05 09:00Z', '2026-01-05 10:00Z'],
    [{}, {}, {}, '', '', ' '],
  ])('under %j, between %j and %j, %j allows %j and not %j', (settings, baseline, candidate, value, valid, invalid) => {
    expect(findViolations({ allowed: [value] }, createRule(settings, baseline, candidate), [valid, invalid])).toEqual({
      [invalid]: 'allowed',
    })
  })
})

describe('a bound', () => {
  test.each([
    [{ min: '0' }, {}, {}, ['0', 'Infinity'], ['-1e-30', '-Infinity', 'NaN', '', 'n/a']],
    [{ max: '0' }, {}, {}, ['0', '-Infinity'], ['1e-30', 'Infinity', 'NaN', '', 'n/a']],
    [{ max: '10' }, { tolerance: '1' }, {}, ['10'], ['10.5']],
    [{ max: '1.234' }, {}, { decimal_mark: ',' }, ['1,234'], ['1,235', '1.000']],
    [{ max: '2026-01-05 10:00' }, {}, BERLIN, ['2026-01-05 09:00Z'], ['2026-01-05 09:01Z', '2026-01-05 10:01']],
    [
      { min: '2026-10-25 02:30' },
      {},
      { ...BERLIN, repeated_hour: 'second' },
      ['2026-10-25 01:30Z'],
      ['2026-10-25 01:29Z'],
    ],
    [{ max: '2026-03-04' }, { type: 'date' }, { date_format: 'yyyy-dd-MM' }, ['2026-04-03'], ['2026-05-03']],
    [{ max: '2026-03-04' }, { type: 'date' }, {}, ['2026-03-04'], ['2026-03-03 10:00']],
    [{ min: '09:00' }, { type: 'time' }, {}, ['9:00', '1:00 PM'], ['8:59:59.9', '32400']],
  ])('%j, under %j and %j, accepts %j and rejects %j', (bound, settings, candidate, valid, invalid) => {
    const [name] = Object.keys(bound)
    expect(findViolations(bound, createRule(settings, {}, candidate), [...valid, ...invalid])).toEqual(
      Object.fromEntries(invalid.map((cell) => [cell, name])),
    )
  })

  test.each([
    [{ min: '0', max: 'high' }, 'text', 'its `max` is not a number, a date or a time'],
    [{ min: 'NaN' }, 'text', 'its `min` is not a number, a date or a time'],
    [{ max: 'Infinity' }, 'decimal', 'its `max` is not a decimal'],
    [{ min: '2026-03-01' }, 'decimal', 'its `min` is not a decimal'],
    [{ min: '5' }, 'timestamp', 'its `min` is not a timestamp'],
    [{ min: '2026-03-01 09:30' }, 'date', 'its `min` is not a date'],
    [{ min: '5' }, 'time', 'its `min` is not a time'],
  ])('%j is rejected for a %s', (bounds, type, problem) => {
    expect(createConstraintTest({ column: 'v', ...bounds }, createRule({ type }))).toEqual({
      problem: `${problem}, written as in \`0.5\` or \`2026-03-01\``,
    })
  })
})
