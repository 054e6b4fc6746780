import { describe, expect, test } from '@jest/globals'
import { compareSources } from '../../../src/engine/comparison.ts'
import { comparisonSchema } from '../../../src/schema/config/config.ts'
import { SOURCE_FEATURES } from '../../../src/schema/config/source.ts'
import { compareTexts, createOpener, getResult, withPool } from '../../support/in-memory.ts'

const createFile = (...fields) => `id,v\n${fields.map((field, index) => `${index + 1},${field}\n`).join('')}`
const listKinds = ({ findings }) => findings.map(({ kind }) => kind)

/** Compares a text baseline with a typed candidate, in whose canonical CSV `""` is empty text and nothing is NULL. */
async function compareWithTable(baseline, candidateFields) {
  const table = {
    label: '`table`',
    features: SOURCE_FEATURES.database,
    columns: ['id', 'v'].map((name) => ({ name, type: 'text' })),
    isHeaderGuessed: false,
    fileFormat: {},
    notes: [],
    readRows: () => ({
      delimiter: 0x2c,
      firstPosition: 1,
      chunks: [Buffer.from(createFile(...candidateFields).replace('id,v\n', ''))],
    }),
  }
  const files = createOpener({ 'a.csv': baseline })
  const sources = { open: async (source, side, options) => (source.file ? files.open(source, side, options) : table) }
  const comparison = comparisonSchema.parse({ key: 'id', baseline: 'a.csv', candidate: { sqlite: 'b.db', table: 't' } })
  return (await withPool((pool) => compareSources(comparison, sources, { pool }))).result
}

describe('between two files', () => {
  test.each([
    ['a deliberate "" differs from an unquoted empty field', ['""', 'x'], ['', 'x'], 1],
    ['a deliberate "" and a NULL are swapped', ['""', '', 'x'], ['', '""', 'x'], 2],
    ['a deliberate "" equals a deliberate ""', ['""', '', 'x'], ['""', '', 'x'], 0],
    ['"" in a fully quoted column matches either', ['""', '', 'x'], ['""', '""', '"x"'], 0],
    ['"" in a column that quotes all but NULL matches either', ['""', '', '', 'x'], ['""', '""', '', '"x"'], 0],
    ['NULL in a column that quotes all but NULL differs from a deliberate ""', ['""', '""', 'x'], ['""', '', '"x"'], 1],
    ['without unquoted text, "" is not deliberate', ['""', '"x"'], ['', 'x'], 0],
  ])('%s', async (_, first, second, changedCount) => {
    const files = [createFile(...first), createFile(...second)]
    expect((await getResult(...files)).changed_rows).toBe(changedCount)
    expect((await getResult(...files.toReversed())).changed_rows).toBe(changedCount)
  })

  test('each column is resolved separately, and its cause, sample, profile and export agree', async () => {
    const chunks = []
    const { result, profile } = await compareTexts(
      'id,a,b\n1,,\n2,x,y\n',
      'id,a,b\n1,"",""\n2,"x",y\n',
      { show_values: true },
      { writeRows: (chunk) => chunks.push(Buffer.from(chunk)) },
    )
    expect(result.findings).toMatchObject([
      {
        column: 'b',
        causes: { 'was-null': 1 },
        hints: [{ text: expect.stringContaining('`empty_is_null`') }],
        samples: [{ baseline: { value: null }, candidate: { value: '' } }],
      },
    ])
    expect(profile.baseline.columns.map(({ nulls }) => nulls)).toEqual([0, 1, 1])
    expect(profile.candidate.columns.map(({ nulls }) => nulls)).toEqual([0, 1, 0])
    expect(String(Buffer.concat(chunks))).toContain('changed-values,b,,2,2,,"",1\n')
  })

  test('`empty_is_null` makes them equal, and counts the cells', async () => {
    const settings = { columns: { v: { empty_is_null: true } } }
    expect(await getResult(createFile('', 'x'), createFile('""', 'x'), settings)).toMatchObject({
      findings: [],
      loosenings: [{ setting: 'empty_is_null', absorbed: 1 }],
    })
  })

  test.each([{}, { type: 'decimal' }, { trim: true }])('keys with %j distinguish "" from NULL', async (column) => {
    const settings = { columns: { id: column } }
    const both = 'id,v\n"",a\n,b\n1,c\n'
    expect(await getResult(both, 'id,v\n1,c\n,b\n"",a\n', settings)).toMatchObject({ findings: [], compared: 3 })
    expect(await getResult('id,v\n"",a\n1,c\n', 'id,v\n,a\n1,c\n', settings)).toMatchObject({
      missing: 1,
      unexpected: 1,
    })
  })

  test('a deliberate "" satisfies `not_null`', async () => {
    const file = createFile('""', '', 'x')
    const { findings } = await getResult(file, file, { constraints: [{ column: 'v', not_null: true }] })
    expect(findings).toMatchObject([{ kind: 'constraint-broken', count: 1 }])
  })

  test('a deliberate "" is its own group of a total', async () => {
    const settings = { ignore: ['v'], totals: [{ column: 'id', by: 'v' }] }
    expect((await getResult(createFile('', 'x'), createFile('""', 'x'), settings)).findings).toMatchObject([
      { kind: 'total-differs', count: 2 },
    ])
    expect(listKinds(await getResult(createFile('""', '', 'x'), createFile('""', '""', '"x"'), settings))).toEqual([])
  })

  test.each([
    ['its empty field is empty text', ['\\N'], ['', '\\N', 'x'], ['""', '', 'x'], 0],
    ['its NULL differs from a deliberate ""', ['\\N'], ['\\N', 'x'], ['""', 'x'], 1],
    ['its own deliberate "" differs from an unquoted empty field', ['NA'], ['""', '', 'x'], ['', '', 'x'], 1],
    ['a listed "" is NULL', [''], ['""', 'x'], ['', 'x'], 0],
    ['a listed "" still equals ""', [''], ['""', '', 'x'], ['""', '', 'x'], 0],
    ['an unquoted NULL marker is not unquoted text', ['NA'], ['""', 'NA', '"x"'], ['', '', 'x'], 0],
  ])('with `null_values` on one side, %s', async (_, nullValues, baseline, candidate, changedCount) => {
    const settings = { baseline: { null_values: nullValues } }
    expect((await getResult(createFile(...baseline), createFile(...candidate), settings)).changed_rows).toBe(
      changedCount,
    )
  })
})

describe('against a typed side', () => {
  test.each([
    ['a deliberate "" differs from NULL', ['""', 'x'], ['', 'x'], 1],
    ['a deliberate "" equals empty text', ['""', '', 'x'], ['""', '', 'x'], 0],
    ['beside a deliberate "", an unquoted empty field differs from empty text', ['""', '', 'x'], ['""', '""', 'x'], 1],
    ['otherwise an unquoted empty field matches either', ['', '', 'x'], ['""', '', 'x'], 0],
    ['"" in a fully quoted column matches either', ['""', '""', '"x"'], ['""', '', 'x'], 0],
  ])('%s', async (_, fileFields, tableFields, changedCount) => {
    expect((await compareWithTable(createFile(...fileFields), tableFields)).changed_rows).toBe(changedCount)
  })
})
