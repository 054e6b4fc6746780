import { describe, expect, test } from '@jest/globals'
import { createRule } from '../../support/column-rules.ts'

const UUID = '0a1b2c3d-1111-4222-8333-44444444abcd'
const filterValid = (type, texts) => texts.filter((text) => createRule({ type }).isValid('baseline', text))

describe('a boolean', () => {
  const areEqual = (a, b) => createRule({ type: 'boolean' }).equals(a, b)

  test.each([
    ['True', 'False'],
    ['t', 'f'],
    ['YES', 'NO'],
    ['y', 'n'],
    ['1', '0'],
  ])('%j is true, and %j is false', (trueText, falseText) => {
    expect([areEqual(trueText, 'true'), areEqual(falseText, 'false'), areEqual(trueText, falseText)]).toEqual([
      true,
      true,
      false,
    ])
  })

  test('is invalid if only its prefix or suffix matches', () => {
    expect(filterValid('boolean', ['untrue', 'tbd', '-1', '10', '01', 'none', 'unknown', 'n/a', '0.5'])).toEqual([])
  })
})

describe('a UUID', () => {
  const rule = createRule({ type: 'uuid' })

  test.each([UUID.toUpperCase(), `{${UUID}}`, `urn:uuid:${UUID}`, UUID.replaceAll('-', '')])('may be %j', (text) => {
    expect(rule.equals(text, UUID)).toBe(true)
  })

  test.each([0, 9, 14, 19, 35])('differs if the digit at index %d does', (index) => {
    expect(rule.equals([...UUID].with(index, 'f').join(''), UUID)).toBe(false)
  })

  test('is invalid with an extra, missing or non-hex character', () => {
    const texts = [`0${UUID}`, `${UUID}0`, UUID.slice(1), `{${UUID}0`, `0${UUID}}`, `(${UUID})`, UUID.replace('a', 'g')]
    expect(filterValid('uuid', texts)).toEqual([])
  })
})

describe('bytes', () => {
  const BLOB = { type: 'binary' }

  test.each([
    ['AB01', '\\xab01', true],
    ['0xab01', '\\xAB01', true],
    ['', '\\x', true],
    ['ab01', '\\xab02', false],
    ['ab0x', '\\xab', false],
  ])('%j in a file equal %j in a database: %s', (text, bytes, expected) => {
    expect(createRule({}, {}, BLOB).equals(text, bytes)).toBe(expected)
  })

  test('need an even number of hex digits', () => {
    expect(filterValid('binary', ['abc', '0xABC', 'zz', 'abzz', 'ab0x', '1xab'])).toEqual([])
  })

  test.each(['abcd', '0xabcd', 'ab\\x', ''])("are not the text %j in a database's binary column", (text) => {
    expect(createRule({}, BLOB, BLOB).isValid('baseline', text)).toBe(false)
  })
})

describe('JSON', () => {
  const createNestedJson = (depth, space) => `${'{"a":'.repeat(depth)}${space}1${'}'.repeat(depth)}`

  test.each([
    ['a different key order', '{"c":3,"a":{"y":null,"x":true},"b":2}', '{"b":2,"c":3,"a":{"x":true,"y":null}}'],
    ['different whitespace', '[ null, 1.50 ]', '[null,1.5]'],
    ['different whitespace at a depth of 256', createNestedJson(256, ' '), createNestedJson(256, '')],
  ])('is the same with %s', (_, before, after) => {
    expect(createRule({ type: 'json' }).equals(before, after)).toBe(true)
  })

  test.each([
    ['[1,23]', '[12,3]'],
    ['[]', '{}'],
    ['["a"]', '{"0":"a"}'],
    ['[[1],2]', '[[1,2]]'],
    ['{"a":1}', '{"b":1}'],
    ['{"a":1}', '{"a":2}'],
    ['{"a":"x"}', '{"a":"X"}'],
    ['{"a":1,"b":2}', '{"a:1,b":2}'],
    ['[9007199254740993]', '[9007199254740992]'],
    ['[1e10001]', '[2e10001]'],
    ['true', '"true"'],
    ['{a', '{b'],
  ])('%s differs from %s', (before, after) => {
    expect(createRule({ type: 'json' }).equals(before, after)).toBe(false)
  })

  test('is invalid beyond a depth of 256', () => {
    expect(filterValid('json', [createNestedJson(257, '')])).toEqual([])
  })
})
