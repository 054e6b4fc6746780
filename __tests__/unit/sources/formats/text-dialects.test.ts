import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { sourceSchema } from '../../../../src/schema/config/source.ts'
import { guardFastPath } from '../../../../src/sources/formats/text/fast-path.ts'
import { normalizeRecords } from '../../../../src/sources/formats/text/normalize.ts'
import { normalizeName } from '../../../../src/text/names.ts'
import { createOpener, getResult, SEEDED } from '../../../support/in-memory.ts'

const BACKSLASH = { escape: '\\' }
const DIALECT = { delimiter: ',', width: 2, canonicalDelimiter: ',' }

const openText = (text, options = {}) =>
  createOpener({ 'a.csv': text }).open({ file: 'a.csv', ...options }, 'baseline', {
    key: { names: ['id'], normalize: normalizeName },
  })
const readText = async (chunks) =>
  Buffer.concat(await Array.fromAsync(chunks, (chunk) => Buffer.from(chunk))).toString()
const splitBytes = (text, size) => {
  const bytes = Buffer.from(text)
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size))
}
const expectEqualRows = async (baseline, candidate, options, compared) =>
  expect(await getResult(baseline, candidate, { candidate: options })).toMatchObject({ findings: [], compared })

describe('rows above the header', () => {
  const TABLE = 'id,name,amount,day\n7,zoe,40,2026-01-05\n8,yan,1.5,\n'
  const TEXT_TABLE = 'id,city,state,note\nzoe,Lyon,open,\n'

  test.each([
    ['a partly filled row', `1,zq,,\n${TABLE}`],
    ['a row without its key', `,,12.5,2026-01-01\n${TABLE}`],
    ['a row with only its key', `1,,,\n${TABLE}`],
    ['a row with a NULL marker', `1,,\\N,\n${TABLE}`],
    ['a row with one cell of another type', `1,zq,pending,\n${TABLE}`],
    ['a numeric key sorted above text keys', `12,zq,,\n${TEXT_TABLE}`],
    ['a header sorted to the last line', '1,zq,,\n2,zq,,\nid,name,amount,day\n'],
    ['a row without the trailing delimiter of the header', '1,zq,\nid,name,amount,\n7,zoe,4\n'],
  ])('%s is an error', async (_, text) => {
    const error = await openText(text).catch((thrown) => thrown)
    expect(error.message).toMatch(/line 1, .*may be data.*`skip_rows: [12]`/)
    expect(error.message).not.toContain('zq')
  })

  test.each([
    ['a padded title', `Invoices,,,\n,,,\n${TABLE}`],
    ['a padded label and date', `Created,2026-03-01,,\n${TABLE}`],
    ['a padded label and text', `Created by,Ada,,\n${TABLE}`],
    ['group headings', `Customer,,Order,\n${TABLE}`],
    ['a label and date above text columns', `Created,2026-03-01,,\n${TEXT_TABLE}`],
    ['a label and count above text columns', `Rows,25,,\n${TEXT_TABLE}`],
    ['a label with a colon above text columns', `Author:,Ada,,\n${TEXT_TABLE}`],
    ['a narrower row', `Author,Ada\n${TEXT_TABLE}`],
  ])('%s is a title', async (_, text) => expect((await openText(text)).titleRowCount).toBe(1))

  test('an all-empty record is an error under `empty_rows: data`', () =>
    expect(openText(`,,,\n${TABLE}`, { empty_rows: 'data' })).rejects.toThrow('`skip_rows: 1`'))

  test('two header rows are an error that names `header`', () =>
    expect(openText(`Key,Who,Sum,When\n${TABLE}`)).rejects.toThrow(/second header row.*`header`/))

  test('`skip_rows` skips lines without parsing them, and keeps line numbers', async () => {
    const candidate = `"open,b,c,d\r\n1,a,,\r${TABLE.replace('yan', 'Yan')}`
    const { findings, notes } = await getResult(TABLE, candidate, { candidate: { skip_rows: '2' } })
    expect(findings).toMatchObject([{ samples: [{ baseline: { line: 3 }, candidate: { line: 5 } }] }])
    expect(notes).toContain('Skipped 2 lines (`skip_rows`) in `b.csv`.')
  })

  test('`skip_rows` with `header` replaces the header, and counts a `sep=` line', () =>
    expectEqualRows('id,v\n1,a\n', 'sep=:\nA:B\nkg:m\n1:a\n', { skip_rows: '3', header: ['id', 'v'] }, 1))

  test('`skip_rows` does not hide the data rows after it', () =>
    expect(openText(`Title\n1,a,,\n${TABLE}`, { skip_rows: '1' })).rejects.toThrow(/line 2, .*`skip_rows: 2`/))

  test('`skip_rows` past the end of the file is an error', () =>
    expect(openText('1\n2', { skip_rows: '3', header: ['id'] })).rejects.toThrow('has 2 lines, but `skip_rows` is 3'))
})

test.each([
  ['(5 rows)\n', 5],
  ['\r\n(1 row affected)\r\n\r\nCompletion time: 2026-03-01T10:00:00\r\n', 1],
  ['\n12 rows selected.\n\n', 12],
  ['', undefined],
])('the footer %j declares the row count %s', async (footer, rowCount) => {
  const dataset = await openText(`id\r\n1\r\n${footer}`)
  expect(await readText(dataset.readRows().chunks)).toBe('1\r\n')
  expect(dataset.getFooterRowCount()).toBe(rowCount)
})

describe('`quote: none`', () => {
  test('reads quotes as text, in the header too', () =>
    expectEqualRows(
      'id,"""v"\n1,"""open"\n2,"""x"""\n3,""""""\n',
      'id\t"v\n1\t"open\n2\t"x"\n3\t""\n',
      { quote: 'none' },
      3,
    ))

  test('applies to a quote far into the file', () => {
    const rows = Array.from({ length: 6000 }, (_, id) => `${id},${'x'.repeat(1000)}\n`).join('')
    return expectEqualRows(`id,v\n${rows}a,"""x"""\n`, `id,v\n${rows}a,"x"\n`, { quote: 'none' }, 6001)
  })

  test('leaves a file without quotes on the fast path', async () => {
    const dataset = await openText('id,v\n1,a\r\n', { quote: 'none', ...BACKSLASH })
    expect(await readText(dataset.readRows().chunks)).toBe('1,a\r\n')
  })
})

describe('`escape`', () => {
  test.each([
    [String.raw`"3\" wide"`, '"3"" wide"'],
    [String.raw`"C:\\"`, 'C:\\'],
    [String.raw`"a""b\\"`, '"a""b\\"'],
    [String.raw`\"a`, '"""a"'],
    [String.raw`a\,b`, '"a,b"'],
    ['a\\\nb', '"a\nb"'],
    ['a\\\r\nb', '"a\r\nb"'],
    [String.raw`a\tb\nc\\n`, '"a\tb\nc\\n"'],
    [String.raw`\é\d`, String.raw`\é\d`],
  ])('decodes %j', (encoded, canonical) =>
    expectEqualRows(`id,v\n1,${canonical}\n2,x\n`, `id,v\n1,${encoded}\n2,x\n`, BACKSLASH, 2),
  )

  test('applies to the header', async () => {
    const { columns } = await openText('id,"a\\"b",c\\,d\n', BACKSLASH)
    expect(columns.map(({ name }) => name)).toEqual(['id', 'a"b', 'c,d'])
  })

  test('leaves `\\N` to `null_values`, and rejects text that would become that marker', async () => {
    const options = { ...BACKSLASH, quote: 'none', null_values: ['\\N'] }
    await expectEqualRows('id,v\n1,\n2,\n', 'id\tv\n1\t\\N\n2\t\\N', options, 2)
    await expect(getResult('id,v\n1,\n', 'id\tv\n1\t\\\\N\n', { candidate: options })).rejects.toThrow(
      /line 2, .*`null_values`/,
    )
  })

  test('decodes any values, at any chunk boundary', () => {
    const value = fc.string({ unit: fc.constantFrom('a', 'N', 'é', '😀', '"', '\\', ',', '\n'), maxLength: 5 })
    const row = fc.tuple(value, value)
    const property = fc.asyncProperty(fc.array(row), fc.integer({ min: 1, max: 30 }), async (rows, size) => {
      const formatRows = (encodeField) =>
        rows.map(([a, b]) => `${encodeField(a, false)},${encodeField(b, true)}\n`).join('')
      const escaped = formatRows((text, isQuoted) => {
        const field = text.replace(/["\\,\n]/g, '\\$&')
        return isQuoted ? `"${field}"` : field
      })
      const expected = formatRows((text, isQuoted) =>
        isQuoted || /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text,
      )
      const region = { label: 'f', firstLine: 1, quoting: BACKSLASH }
      expect(await readText(normalizeRecords(splitBytes(escaped, size), region, DIALECT))).toBe(expected)
    })
    return fc.assert(property, SEEDED)
  })

  test.each([{ escape: '"' }, { escape: 'n' }, { escape: '|', delimiter: '||' }, { escape: '\\', delimiter: '¦' }])(
    '%j is rejected',
    (options) => expect(sourceSchema.safeParse({ file: 'a.csv', ...options }).success).toBe(false),
  )
})

test.each([
  ['id\tv\n1\t"open\n2\tx\n', '`quote: none`'],
  ['id\tv\n1\t"a" b\n', '`quote: none`'],
  ['id\tv\tw\n1\t"a\tb"\n', '`quote: none`'],
  ['id\t"v\n1\tx\n', '`quote: none`'],
  ['id,v\n1,"3\\" wide"\n', '`escape:'],
  ['id,v\n1,a\\,b\n', '`escape:'],
])('the error for %j names %s', (candidate, setting) =>
  expect(getResult('id,v\n1,a\n', candidate)).rejects.toThrow(setting),
)

describe('a trailing delimiter', () => {
  const CLEAN = 'id,v\n1,a\n2,"b\nc"\n3,\n'

  test.each([
    ['the header', CLEAN.replace('v', 'v,')],
    ['the rows', 'id,v\n1,a,\r\n\n2,"b\nc",\n3,,'],
    ['rows with a footer', 'id|v\n--|-\n1|a|\n2|"b\nc"|\n3||\n(3 rows)\n'],
    ['rows with spaces', 'id, v\n1, a,\n2, "b\nc",\n3, ,\n'],
  ])('is accepted on only %s', (_, candidate) => expectEqualRows(CLEAN, candidate, {}, 3))

  test.each([
    ['gained a field', 'id,v\n1,a,\n2,b,\n3,c,zq\n'],
    ['gained a field on an unterminated line', 'id,v\n1,a,\n2,b,\n3,c,zq'],
    ['gained empty text', 'id,v\n1,a,\n2,b,\n3,c,""\n'],
    ['lost a field', 'id,v\n1,a,\n2,b,\n3,\n'],
    ['is the only one to have it', 'id,v\n1,a\n2,b\n3,c,\n'],
    ['gained a field under a header that has it', 'id,v,\n1,a\n2,b\n3,c,zq\n'],
    ['lost a field where all lines have it', 'id,v,\n1,a,\n2,b,\n3,\n'],
  ])('does not hide a row that %s', (_, candidate) => expect(getResult(CLEAN, candidate)).rejects.toThrow('line 4,'))

  test('stays on the fast path until a row omits it, at any chunk boundary', async () => {
    const dialect = { ...DIALECT, hasTrailingDelimiter: true }
    for (const size of [1, 2, 3, 100]) {
      expect(await readText(guardFastPath(splitBytes('1,\r\n\n2,', size), {}, dialect))).toBe('1,\r\n\n2,')
      expect(await readText(guardFastPath(splitBytes('1,\n2,x\n', size), {}, dialect))).not.toContain('x\n')
    }
  })
})

describe('normalization', () => {
  test('preserves quoting, all-empty records and blank lines', async () => {
    const dataset = await openText('id; v\r1; ""\r"2"; \r3; a,b\r; \r\r""; ""\r')
    expect(await readText(dataset.readRows().chunks)).toBe('1;""\n"2";\n3;a,b\n;\n\n"";""\n')
  })

  test('keeps `""` distinct from an empty field under a long delimiter', async () => {
    const result = await getResult('id,v\n1,\n2,"a,b"\n', 'id||v\n1||""\n2||a,b\n', { candidate: { delimiter: '||' } })
    expect(result.changed_rows).toBe(1)
  })

  test('does not skip a record of too many empty fields under `empty_rows: data`', () =>
    expect(getResult('id,v\n1,a\n', 'id,v\n1,a\n,,,\n', { candidate: { empty_rows: 'data' } })).rejects.toThrow(
      'line 3, has 4 fields',
    ))
})
