import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { ColumnRule } from '../../../src/values/column-rule.ts'
import { getResult, SEEDED } from '../../support/in-memory.ts'

const pickConstant = (...choices) => fc.constantFrom(...choices)
const padZeros = (number, width) => String(number).padStart(width, '0')
const pickCase = (text) => pickConstant(text, text.toUpperCase())

// Each model draws a value from a small range, so that equal ones are common, and then one of its text formats.

const generateDecimalText = (thousandths) =>
  fc
    .tuple(fc.integer({ min: -4, max: 4 }), fc.nat(2), fc.nat(2), pickConstant('', '+'), pickConstant('e', 'E'))
    .map(([exponent, leadingZeros, trailingZeros, plus, e]) => {
      const scale = 3 + exponent + 4
      const digits = padZeros((thousandths < 0n ? -thousandths : thousandths) * 10_000n, scale + 1)
      const pointIndex = digits.length - scale
      const number = `${'0'.repeat(leadingZeros)}${digits.slice(0, pointIndex)}.${digits.slice(pointIndex)}${'0'.repeat(trailingZeros)}`
      return `${thousandths < 0n ? '-' : plus}${number}${exponent ? e + exponent : ''}`
    })

const generateInstantText = ([seconds, nanos]) =>
  fc
    .tuple(fc.integer({ min: -48, max: 56 }), pickConstant('T', ' '), pickConstant(':', ''), fc.nat(2))
    .map(([quarters, separator, colon, trailingZeros]) => {
      const local = new Date((seconds + quarters * 900) * 1000).toISOString().slice(0, 19).replace('T', separator)
      const minutes = Math.abs(quarters) * 15
      const offset = `${quarters < 0 ? '-' : '+'}${padZeros(Math.floor(minutes / 60), 2)}${colon}${padZeros(minutes % 60, 2)}`
      return `${local}${nanos || trailingZeros ? `.${padZeros(nanos, 9)}${'0'.repeat(trailingZeros)}` : ''}${quarters ? offset : ['', 'Z', offset][trailingZeros]}`
    })

function generateJsonText(value) {
  if (typeof value === 'bigint') return generateDecimalText(value).map((text) => text.replace(/^(-?)\+?0*(?=\d)/, '$1'))
  if (typeof value === 'string') return pickConstant(`"${value}"`, `"\\u00${value.charCodeAt(0).toString(16)}"`)
  if (value === null) return pickConstant('null', ' null\n')
  if (Array.isArray(value)) return fc.tuple(...value.map(generateJsonText)).map((items) => `[${items.join(' ,')}]`)
  return fc
    .tuple(generateJsonText(value.a), generateJsonText(value.b), fc.boolean())
    .map(([a, b, isReversed]) => (isReversed ? `{"b":${b},"a":${a}}` : `{"a":${a}, "b":${b}}`))
}

const NUMBERS = pickConstant(0n, 1n, -1n, 10n, 1500n, 2n ** 63n * 1000n, 2n ** 63n * 1000n + 1n)
const LEAF = fc.oneof(pickConstant(1000n, 2n ** 60n, 2n ** 60n + 1n), pickConstant('1', 'a', null))
const HEX = pickConstant('00', '0000', 'ab', 'ab00', '')

const MODELS = {
  text: [pickConstant('a', 'A', 'a ', '1', '1.0'), fc.constant],
  decimal: [NUMBERS, generateDecimalText],
  timestamp: [
    fc.tuple(pickConstant(-86_401, -1, 0, 900, 951_782_400, 1_772_357_400), pickConstant(0, 1, 500_000_000)),
    generateInstantText,
  ],
  date: [
    pickConstant('0001-01-01', '1969-12-31', '2024-02-29', '2024-03-01'),
    (day) => pickConstant(day, `${day} 00:00`, `${day}T00:00:00.000Z`),
  ],
  boolean: [
    fc.boolean(),
    (flag) =>
      (flag ? pickConstant('true', 't', 'y', 'yes', '1') : pickConstant('false', 'f', 'n', 'no', '0')).chain(pickCase),
  ],
  uuid: [
    pickConstant('a', 'b', '0').map((digit) => digit.padEnd(32, 'c')),
    (hex) => pickConstant(hex, hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')).chain(pickCase),
  ],
  json: [fc.oneof(LEAF, fc.array(LEAF, { maxLength: 2 }), fc.record({ a: LEAF, b: LEAF })), generateJsonText],
  binary: [
    HEX,
    (hex) => fc.tuple(pickConstant('0x', '\\x', ...(hex ? [''] : [])), pickCase(hex)).map((parts) => parts.join('')),
  ],
}

const serializeIdentity = (value) =>
  JSON.stringify([value], (_, item) => (typeof item === 'bigint' ? { n: String(item) } : item))
const generateCell = ([values, generateText]) =>
  fc.oneof(
    {
      weight: 8,
      arbitrary: values.chain((value) =>
        generateText(value).map((text) => ({ text, identity: serializeIdentity(value) })),
      ),
    },
    { weight: 1, arbitrary: pickConstant('?', '??', '\0?', null).map((text) => ({ text, identity: text })) },
  )

describe.each(Object.entries(MODELS))('%s', (type, model) => {
  const side = { type: null, emptyIsNull: false }
  const rule = new ColumnRule({ type }, { baseline: side, candidate: side })

  test('equality is the equivalence of the model', () => {
    const property = fc.property(fc.array(generateCell(model), { minLength: 3, maxLength: 6 }), (cells) => {
      const buildMatrix = (areEqual) => cells.map((a) => cells.map((b) => areEqual(a, b)))
      expect(buildMatrix((a, b) => rule.equals(a.text, b.text))).toEqual(
        buildMatrix((a, b) => a.identity === b.identity),
      )
    })
    return fc.assert(property, SEEDED)
  })

  test('keys match as in the model', () => {
    const cells = fc.array(generateCell(model), { maxLength: 6 })
    const property = fc.asyncProperty(fc.tuple(cells, cells), async (sides) => {
      const files = sides.map(
        (keys) => `v,id\n${keys.map(({ text }) => `x,"${(text ?? '').replaceAll('"', '""')}"\n`).join('')}`,
      )
      const [before, after] = sides.map((keys) => new Set(keys.map(({ identity }) => identity)))
      expect(await getResult(...files, { columns: { id: { type } } })).toMatchObject({
        missing: [...before].filter((key) => !after.has(key)).length,
        unexpected: [...after].filter((key) => !before.has(key)).length,
      })
    })
    return fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 4 })
  })
})

test('a tolerance and a total agree with integer arithmetic', () => {
  const numberArbitrary = fc
    .bigInt({ min: -2000n, max: 2000n })
    .chain((value) => generateDecimalText(value).map((text) => ({ value, text })))
  const rows = fc.array(fc.tuple(numberArbitrary, numberArbitrary), { minLength: 1, maxLength: 5 })
  const property = fc.asyncProperty(rows, fc.nat(2000), async (pairs, bound) => {
    const files = [0, 1].map((side) => `id,v\n${pairs.map((pair, id) => `${id},${pair[side].text}`).join('\n')}`)
    const tolerance = `${bound}e-3`
    const isBeyond = (distance) => distance > bound || distance < -bound
    const distances = pairs.map(([a, b]) => a.value - b.value)
    const result = await getResult(...files, {
      columns: { v: { type: 'decimal', tolerance } },
      totals: [{ column: 'v', tolerance }],
    })
    expect(result.changed_rows).toBe(distances.filter(isBeyond).length)
    expect(result.loosenings[0].absorbed).toBe(distances.filter((distance) => distance && !isBeyond(distance)).length)
    expect(result.findings.some(({ kind }) => kind === 'total-differs')).toBe(
      isBeyond(distances.reduce((a, b) => a + b)),
    )
  })
  return fc.assert(property, SEEDED)
})

test('a local time equals its instant, unless that is the second occurrence', () => {
  const zoneNames = ['Europe/Dublin', 'America/St_Johns', 'Australia/Lord_Howe', 'Africa/Casablanca', 'Pacific/Apia']
  const options = { dateStyle: 'short', timeStyle: 'medium' }
  const formatters = new Map(
    zoneNames.map((timeZone) => [timeZone, new Intl.DateTimeFormat('sv-SE', { ...options, timeZone })]),
  )
  const zones = pickConstant(...zoneNames)
  const property = fc.property(zones, fc.integer({ min: 0, max: 2 * 24 * 366 * 60 }), (time_zone, halfHours) => {
    const instant = new Date(halfHours * 1_800_000)
    const formatLocal = (date) => formatters.get(time_zone).format(date)
    const side = { type: null, emptyIsNull: true }
    const rule = new ColumnRule({ type: 'timestamp' }, { baseline: { ...side, time_zone }, candidate: side })
    const isSecondOccurrence = [1, 2].some(
      (halfHoursBack) => formatLocal(new Date(instant - halfHoursBack * 1_800_000)) === formatLocal(instant),
    )
    expect(rule.equals(formatLocal(instant), instant.toISOString())).toBe(!isSecondOccurrence)
  })
  return fc.assert(property, SEEDED)
})
