import { describe, expect, test } from '@jest/globals'
import { createColumnCsv, getResult } from '../../../support/in-memory.ts'

const getStatus = async (type, before, after, settings = {}) =>
  (await getResult(createColumnCsv(before), createColumnCsv(after), { columns: { v: type }, ...settings })).status

describe('a time of day', () => {
  test.each([
    ['09:30:00.0000000', '09:30:00', 'PASS'],
    ['9:30', '09:30:00', 'PASS'],
    ['9:30:00,25 PM', '21:30:00.250', 'PASS'],
    ['12:05 AM', '00:05', 'PASS'],
    ['12:05pm', '12:05', 'PASS'],
    ['-00:00:00', '00:00', 'PASS'],
    ['-838:59:59.000', '-838:59:59', 'PASS'],
    ['-01:00', '01:00', 'FAIL'],
    ['24:00', '00:00', 'FAIL'],
    ['13:00 PM', '13:00', 'FAIL'],
    ['09:30:00.0000001', '09:30:00', 'FAIL'],
    ['09:30:00+01', '09:30:00', 'FAIL'],
    ['09:60', '10:00', 'FAIL'],
  ])('%s against %s: %s', async (before, after, status) => {
    expect(await getStatus({ type: 'time' }, before, after)).toBe(status)
  })

  test('takes a tolerance and bounds', async () => {
    const rule = { type: 'time', tolerance: '1s' }
    expect(await getStatus(rule, '09:30:00', '09:30:01')).toBe('PASS')
    expect(await getStatus(rule, '09:30:00', '09:30:01.1')).toBe('FAIL')
    expect(await getStatus(rule, '9:30', '9:30', { constraints: [{ column: 'v', max: '10:00' }] })).toBe('PASS')
    expect(await getStatus(rule, '9:30', '9:30', { constraints: [{ column: 'v', min: '10:00' }] })).toBe('FAIL')
  })

  test('is suggested for a format difference, even if precision is also lost', async () => {
    const { findings } = await getResult(
      createColumnCsv('09:30:00.00', '10:30:00.00', '11:30:15.00'),
      createColumnCsv('09:30:00', '10:30:00', '11:30:00'),
    )
    expect(findings).toMatchObject([
      { causes: { 'time-format': 2, 'time-precision': 1 }, remedy: { column: { type: 'time' } } },
    ])
  })
})

describe('a two-digit year', () => {
  test.each([
    [undefined, '25-JAN-60', '2060-01-25', 'PASS'],
    [undefined, '25-JAN-61', '1961-01-25', 'PASS'],
    ['1930', '25-JAN-55', '1955-01-25', 'PASS'],
    ['1930', '25-JAN-55', '2055-01-25', 'FAIL'],
    ['1930', '25-JAN-30', '1930-01-25', 'PASS'],
    ['1930', '25-JAN-29', '2029-01-25', 'PASS'],
    ['1930', '25-JAN-2055', '2055-01-25', 'PASS'],
    ['1900', '29-FEB-00', '2000-02-29', 'FAIL'],
  ])('from %s: %s against %s', async (start, before, after, status) => {
    const baseline = { date_format: 'dd-MMM-yy', ...(start && { century_start: start }) }
    expect(await getStatus({ type: 'date' }, before, after, { baseline })).toBe(status)
  })

  test('differs if the sides have different `century_start` values', async () => {
    const format = { date_format: 'yyMMdd' }
    const sides = { baseline: { ...format, century_start: '1900' }, candidate: format }
    expect(await getStatus({ type: 'date' }, '550125', '550125', sides)).toBe('FAIL')
  })
})

test('the same local time differs if the sides have different `repeated_hour` values', async () => {
  const zone = { time_zone: 'America/New_York' }
  const sides = { baseline: zone, candidate: { ...zone, repeated_hour: 'second' } }
  expect(await getStatus({ type: 'timestamp' }, '2026-11-01 01:30', '2026-11-01 01:30', sides)).toBe('FAIL')
  expect(await getStatus({ type: 'timestamp' }, '2026-11-01 02:30', '2026-11-01 02:30', sides)).toBe('PASS')
})

test.each([
  ['25-JAN-25 10.30.00.123456000 AM', '2025-01-25 10:30:00.123456', 'dd-MMM-yy hh.mm.ss.SSS a'],
  ['Jan  5 2025  1:30PM', '2025-01-05 13:30', 'MMM dd yyyy hh:mma'],
  ['Jan 25, 2025', '2025-01-25', 'MMM dd, yyyy'],
])('the pattern of %s is suggested', async (before, after, pattern) => {
  const { findings } = await getResult(createColumnCsv(before), createColumnCsv(after))
  expect(findings[0].remedy.baseline).toEqual({ date_format: pattern })
})

test('a number converted to a 32-bit float has the cause `rounded`', async () => {
  expect((await getResult(createColumnCsv('16777217.3'), createColumnCsv('16777218'))).findings[0].causes).toEqual({
    rounded: 1,
  })
})
