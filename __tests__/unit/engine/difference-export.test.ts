import { expect, test } from '@jest/globals'
import { parse } from 'csv-parse/sync'
import * as fc from 'fast-check'
import { compareTexts, createColumnCsv, SEEDED } from '../../support/in-memory.ts'

const HEADER = 'kind,column,detail,baseline_at,candidate_at,baseline,candidate'

async function exportDifferences(baseline, candidate, settings = {}) {
  const chunks = []
  const { result } = await compareTexts(baseline, candidate, settings, { writeRows: (chunk) => chunks.push(chunk) })
  const text = String(Buffer.concat(chunks))
  return { result, text, chunks, rows: parse(text, { columns: true }) }
}

test('every kind of difference is listed', async () => {
  const settings = {
    baseline: { null_values: ['NA'] },
    candidate: { null_values: ['NA'] },
    ignore: ['at'],
    totals: [{ column: 'n', by: 'g' }],
    constraints: [{ column: 'n', min: '2' }],
  }
  const baseline = 'id,g,n,at,old\n1,NA,5,x,\n2,a,2,x,\n3,a,3,x,\n'
  const candidate = 'id,g,n,at,new\n1,,5,y,\n3,a,2,y,\n3,a,2,y,\n4,a,1,y,\n'
  expect((await exportDifferences(baseline, candidate, settings)).text.split('\n')).toEqual([
    `${HEADER},key:id`,
    'changed-values,g,,2,2,,"",1',
    'missing-rows,,,3,,"{""g"":""a"",""n"":""2""}",,2',
    'unexpected-rows,,,,5,,"{""g"":""a"",""n"":""1""}",4',
    'constraint-broken,n,min,,5,,1,4',
    'total-differs,n,"{""g"":null}",2,,5,,',
    'total-differs,n,"{""g"":""""}",,2,,5,',
    'duplicate-keys,,,,3,,"{""g"":""a"",""n"":""2""}",3',
    'duplicate-keys,,,,4,,"{""g"":""a"",""n"":""2""}",3',
    'missing-column,old,,,,,,',
    'unexpected-column,new,,,,,,',
    '',
  ])
})

test('the lines agree with the counts, and each cell can be recovered', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a1=-+@\'",; \n\t'), maxLength: 3 })
  const rows = fc.array(fc.tuple(fc.constantFrom('1', '2', '3', '=4'), cell), { maxLength: 5 })
  const property = fc.asyncProperty(rows, rows, async (before, after) => {
    const file = (list) => `id,v\n${list.map(([id, value]) => `${id},"${value.replaceAll('"', '""')}"\n`).join('')}`
    const { result, rows: lines } = await exportDifferences(file(before), file(after))
    const filterByKind = (kind) => lines.filter((line) => line.kind === kind)
    expect([
      filterByKind('missing-rows').length,
      filterByKind('unexpected-rows').length,
      filterByKind('changed-values').length,
    ]).toEqual([result.missing, result.unexpected, result.changed_cells.v])
    const countDuplicateRows = (list) => list.filter(([id]) => list.filter(([other]) => other === id).length > 1).length
    expect(filterByKind('duplicate-keys')).toHaveLength(countDuplicateRows(before) + countDuplicateRows(after))
    const unescapeFormula = (text) => text.replace(/(?<=^|[;\t])'/g, '')
    for (const line of filterByKind('changed-values')) {
      const findCell = (list) => new Map(list).get(unescapeFormula(line['key:id']))
      expect([unescapeFormula(line.baseline), unescapeFormula(line.candidate)]).toEqual([
        findCell(before),
        findCell(after),
      ])
    }
    expect(
      lines.flatMap(Object.values).filter((text) => /^\s*[=+@-]/.test(text) && !/^-\d+(,\d+)?$/.test(text)),
    ).toEqual([])
  })
  await fc.assert(property, SEEDED)
})

test('formulas are escaped, in names too, and negative numbers stay numbers', async () => {
  const cells = ['=1+1', '+1', '-1+1', '@SUM(A1)', ' =1', '\t1', '＝1', '-5.25']
  const { rows } = await exportDifferences(
    ...[createColumnCsv(...cells.map(() => 'x')), createColumnCsv(...cells)].map((text) =>
      text.replace('id,v', 'id,=v'),
    ),
  )
  expect(rows.map(({ candidate }) => candidate)).toEqual([...cells.slice(0, -1).map((text) => `'${text}`), '-5.25'])
  expect(rows[0].column).toBe("'=v")
  expect((await exportDifferences(createColumnCsv('x'), createColumnCsv('a;=1;b\t=2'))).rows[0].candidate).toBe(
    "a;'=1;b\t'=2",
  )
})

test('a large export is written in several chunks', async () => {
  const file = (value) => createColumnCsv(...Array(30_000).fill(value))
  const { chunks, rows } = await exportDifferences(file('before'), file('after'))
  expect(rows).toHaveLength(30_000)
  expect(chunks.length).toBeGreaterThan(3)
})
