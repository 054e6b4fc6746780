import { describe, expect, test } from '@jest/globals'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { getResult } from '../../support/in-memory.ts'

const listKinds = ({ findings }) => findings.map(({ kind }) => kind).sort()

describe('a float beyond its contiguous integer range', () => {
  const writeParquet = (type, value) =>
    Buffer.from(parquetWriteBuffer({ columnData: ['id', 'v'].map((name) => ({ name, type, data: [value] })) }))
  const DECLARED = { columns: { id: { type: 'decimal' }, v: { type: 'decimal' } }, totals: [{ column: 'v' }] }

  test.each([
    ['FLOAT', 52602888n, 52602890n],
    ['DOUBLE', 1152921504606846976n, 1152921504606847000n],
  ])('is its exact value in keys, cells and totals: %s', async (type, exact, shortest) => {
    const floats = writeParquet(type, Number(exact))
    expect(await getResult(writeParquet('INT64', exact), floats, DECLARED)).toMatchObject({ findings: [], compared: 1 })
    expect(listKinds(await getResult(writeParquet('INT64', shortest), floats, DECLARED))).toEqual([
      'missing-rows',
      'nothing-compared',
      'total-differs',
      'unexpected-rows',
    ])
    for (const text of [exact, shortest]) {
      expect(await getResult(`id,v\n${text},${text}\n`, floats, DECLARED)).toMatchObject({ findings: [], compared: 1 })
    }
  })
})
