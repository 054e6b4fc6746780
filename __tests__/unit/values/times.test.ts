import { describe, expect, test } from '@jest/globals'
import { createRule } from '../../support/column-rules.ts'

const parseValue = (type, text) => createRule({ type }).getValue('baseline', text)
const filterValid = (type, texts) => texts.filter((text) => createRule({ type }).isValid('baseline', text))

describe('a timestamp', () => {
  test.each([
    ['1970-01-01', '0'],
    ['2001-09-09T01:46:40Z', '1000000000'],
    ['2001-09-09 01:46:40.2500 GMT', '1000000000.25'],
    ['1969-12-31 23:59:59.75', '-0.25'],
    ['1970-01-01 00:00:00.0000001', '0.0000001'],
    ['1970-01-01 00:00-01:02:03', '3723'],
    ['1970-01-01 00:00+2359', '-86340'],
    ['0001-01-01', '-62135596800'],
    ['9999-12-31 23:59:59', '253402300799'],
    ['+010000-01-01T00:00:01', '253402300801'],
    ['-000001-01-01', '-62198755200'],
    ['2000-02-29', '951782400'],
  ])('%j is %s seconds from 1970', (text, seconds) => {
    expect(parseValue('timestamp', text)).toBe(seconds)
  })

  test.each([
    ['a month out of range', ['2026-00-15', '2026-13-01']],
    ['a day out of range', ['2026-01-00', '2026-01-32', '2026-04-31', '2026-02-29', '1900-02-29']],
    ['a time out of range', ['2026-03-01 24:00', '2026-03-01 10:60', '2026-03-01 10:00:60']],
    ['an invalid offset', ['2026-03-01 10:00+24:00', '2026-03-01 10:00+01:60', '2026-03-01 10:00 CET']],
    ['extra characters', ['c. 2026-03-01', '2026-03-01?', '12026-03-01', '2026-03-01 10:00 PM', '2026-03-01\n']],
    ['a year out of range', ['+999999-01-01']],
  ])('is not valid with %s', (_, texts) => {
    expect(filterValid('timestamp', texts)).toEqual([])
  })
})

describe('a date', () => {
  test('ignores the offset', () => {
    expect(createRule({ type: 'date' }).equals('2026-03-01T00:00+14:00', '2026-03-01')).toBe(true)
  })

  test('is not valid with any time of day but midnight', () => {
    expect(filterValid('date', ['2026-03-01 00:00:01', '2026-03-01 00:00:00.001', '1969-12-31 12:00'])).toEqual([])
  })
})

describe('a time of day', () => {
  test.each([
    ['1:02:03', '3723'],
    ['23:59:59.1250', '86399.125'],
    ['12:00 AM', '0'],
    ['1:30am', '5400'],
    ['12:00 PM', '43200'],
    ['11:59:59 pm', '86399'],
    ['-00:00', '0'],
    ['-00:00:00.5', '-0.5'],
    ['838:59:59', '3020399'],
  ])('%j is %s seconds from midnight', (text, seconds) => {
    expect(parseValue('time', text)).toBe(seconds)
  })

  test.each([
    ['a date or an offset', ['2026-03-01 09:30', '09:30Z', '09:30:00+01:00']],
    ['an invalid field', ['09:60', '09:30:60', '9:3', '1000:00', '09:30.5', '0930']],
    ['AM or PM on an hour outside the 12-hour clock', ['13:00 PM', '13:00 AM', '-1:00 PM']],
  ])('is not valid with %s', (_, texts) => {
    expect(filterValid('time', texts)).toEqual([])
  })
})

describe('a local time', () => {
  const createZonedRule = (time_zone, repeated_hour) => createRule({ type: 'timestamp' }, { time_zone, repeated_hour })

  test.each([
    ['-03:30', undefined, '2026-03-01 12:00', '2026-03-01 15:30Z'],
    ['-03:30', undefined, '2026-03-01 12:00+01:00', '2026-03-01 11:00Z'],
    ['Europe/Berlin', undefined, '2026-07-01 12:00', '2026-07-01 10:00Z'],
    ['Europe/Berlin', undefined, '2026-07-01 12:00-01:00', '2026-07-01 13:00Z'],
    ['Europe/Berlin', undefined, '2026-03-29 01:59:59', '2026-03-29 00:59:59Z'],
    ['Europe/Berlin', undefined, '2026-03-29 03:00', '2026-03-29 01:00Z'],
    ['Europe/Berlin', undefined, '2026-10-25 02:30', '2026-10-25 00:30Z'],
    ['Europe/Berlin', 'first', '2026-10-25 02:30', '2026-10-25 00:30Z'],
    ['Europe/Berlin', 'second', '2026-10-25 02:30', '2026-10-25 01:30Z'],
    ['Europe/Berlin', 'second', '2026-10-25 01:59', '2026-10-24 23:59Z'],
    ['Europe/Berlin', 'second', '2026-03-29 01:30', '2026-03-29 00:30Z'],
    ['Australia/Lord_Howe', 'second', '2026-04-05 01:45', '2026-04-04 15:15Z'],
    // In these zones, the local date of the transition differs from its UTC date.
    ['Pacific/Auckland', undefined, '2026-09-27 01:30', '2026-09-26 13:30Z'],
    ['America/Santiago', 'second', '2022-04-02 23:30', '2022-04-03 03:30Z'],
  ])('in %s, with `repeated_hour` %s, %j is %j', (zone, repeated, text, instant) => {
    expect(createZonedRule(zone, repeated).equals(text, instant)).toBe(true)
  })

  test.each([
    ['Europe/Berlin', 'first', '2026-03-29 02:00'],
    ['Europe/Berlin', 'second', '2026-03-29 02:59:59'],
    ['Pacific/Apia', 'first', '2011-12-30 12:00'],
  ])('in a gap of %s is invalid, with `repeated_hour` %s', (zone, repeated, text) => {
    expect(createZonedRule(zone, repeated).isValid('baseline', text)).toBe(false)
  })
})

const createPatternRule = (date_format, century_start) =>
  createRule({ type: 'timestamp' }, { date_format, century_start })

test.each([
  ['dd.MM.yyyy HH:mm', '4.3.2026 9:05', '2026-03-04 09:05'],
  ['dd.MM.yyyy hh:mm a', '04.03.2026 9:05\u202fPM', '2026-03-04 21:05'],
  ['dd.MM.yyyy hh:mm a', '04.03.2026 11:05 AM', '2026-03-04 11:05'],
  ['dd.MM.yyyy  HH:mm', '04.03.2026   09:05', '2026-03-04 09:05'],
  ['dd.MM.yyyy HH:mm:ss.S', '04.03.2026 09:05:07.123456789', '2026-03-04 09:05:07.123456789'],
  ['dd.MM.yyyy HH:mmZ', '04.03.2026 09:05z', '2026-03-04 09:05'],
  ['dd.MM.yyyy HH:mm x', '04.03.2026 09:05-0330', '2026-03-04 12:35'],
  ['dd-MM-yyyy HH:mm X', '04-03-2026 09:05 +01', '2026-03-04 08:05'],
  ['MM/yyyy', '03/2026', '2026-03-01'],
  ['E d MMM yyyy', 'Mon 4 Mar 2026', '2026-03-04'],
  ['EE d MMM yyyy', 'Wed 4 Mar 2026', '2026-03-04'],
  ['EEEE, MMMM d, yyyy', 'Wednesday, March 4, 2026', '2026-03-04'],
  ["'Sold' dd.MM.yyyy", 'Sold 04.03.2026', '2026-03-04'],
  [['dd/MM/yyyy', 'MM/dd/yyyy'], '04/03/2026', '2026-03-04'],
  [['dd/MM/yyyy', 'MM/dd/yyyy'], '03/25/2026', '2026-03-25'],
  ['dd.MM.yyyy HH:mm X', '2026-03-04 09:05', '2026-03-04 09:05'],
  ['dd.MM.yyyy', `2026-03-04 09:05:00.${'0'.repeat(200)}`, '2026-03-04 09:05'],
])('the pattern %j reads %j as %j', (pattern, text, time) => {
  expect(createPatternRule(pattern).equals(text, time)).toBe(true)
})

test.each([
  ['dd.MM.yyyy', '04.03.2026 09:05', 'trailing text'],
  ['dd.MM.yyyy HH:mm', '04.03.2026 09:05+01:00', 'an offset that is not in the pattern'],
  ['dd.MM.yyyy HH:mm X', '04.03.2026 09:05', 'no offset'],
  ['dd.MM.yyyy HH:mm X', '04.03.2026 09:05Z or so', 'text after its offset'],
  ['dd.MM.yyyy HH:mm', '04.03.2026 09:5', 'one digit for its minutes'],
  ['yyyyMMdd', '2026111', 'a digit too few, and no separator'],
  ['ddMM-yyyy', '111-2026', 'a digit too few, and no separator'],
  ['yyyy-MMdd', '2026-111', 'a digit too few, and no separator'],
  ['d.M.y', '4.3.26', 'a short year'],
  ['d.M.yyyy h:mm a', '4.3.2026 13:00 AM', 'an hour above 12 with AM'],
  [['yyyy-dd-MM', 'dd.MM.yyyy'], '2026-03-25', 'the layout of a pattern, but a field out of range'],
  ['d MMM yyyy', `4${' '.repeat(200)}Mar 2026`, 'hundreds of characters'],
])('under %j, %j is not valid: it has %s', (pattern, text) => {
  expect(createPatternRule(pattern).isValid('baseline', text)).toBe(false)
})

describe('`yy`', () => {
  test.each([
    [undefined, 'dd.MM.yy', '31.12.60', '2060-12-31'],
    [undefined, 'dd.MM.yy', '01.01.61', '1961-01-01'],
    ['1930', 'dd.MM.yy', '01.01.30', '1930-01-01'],
    ['1930', 'dd.MM.yy', '01.01.00', '2000-01-01'],
    ['1930', 'dd.MM.yy', '31.12.29', '2029-12-31'],
    ['1930', 'yyMMdd', '550125', '1955-01-25'],
    ['1930', "'yy' EEE, d MMM yy", 'yy Tue, 25 Jan 55', '1955-01-25'],
    ['2000', 'dd.MM.yy', '31.12.99', '2099-12-31'],
    ['1899', 'dd.MM.yy', '31.12.98', '1998-12-31'],
  ])('from %s, %j reads %j as %j', (start, pattern, text, day) => {
    expect(createPatternRule(pattern, start).equals(text, day)).toBe(true)
  })

  describe.each([undefined, '1930'])('from %s', (start) => {
    test.each([
      ['dd.MM.yy', '2055'],
      ['dd.MM.yy', '0001'],
      ['dd.MM.yyyy', '0001'],
    ])('%j does not change the century of the year %s', (pattern, year) => {
      expect(createPatternRule(pattern, start).equals(`01.01.${year}`, `${year}-01-01`)).toBe(true)
    })

    test.each([
      ['dd.MM.yy', '25.01.5'],
      ['dd.MM.yy', '25.01.055'],
      ['dd.MM.yy', '25.01.202'],
      ['dd.MM.yy', '25.01.02055'],
      ['yyMMdd', '50125'],
    ])('%j rejects the year of %j', (pattern, text) => {
      expect(createPatternRule(pattern, start).isValid('baseline', text)).toBe(false)
    })
  })
})
