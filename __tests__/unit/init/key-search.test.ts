import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { withUnkeyedSides } from '../../../src/engine/comparison.ts'
import { findKey } from '../../../src/init/key-search.ts'
import { createOpener, SEEDED } from '../../support/in-memory.ts'

test('the key is unique and minimal for any table', async () => {
  const rows = fc.array(fc.array(fc.constantFrom('a', 'b', 'ab', ''), { minLength: 4, maxLength: 4 }), {
    minLength: 1,
    maxLength: 12,
  })
  const property = fc.asyncProperty(rows, async (cells) => {
    const bytes = Buffer.from(`w,x,y,z,same\n${cells.map((row) => `${row},1\n`).join('')}`)
    const files = createOpener({ 'a.csv': bytes })
    const sides = { baseline: { file: 'a.csv' }, candidate: { file: 'a.csv' } }
    const searchKey = async ({ baseline }) => findKey([{ side: baseline, fields: [0, 1, 2, 3] }])
    const key = await withUnkeyedSides(sides, files, searchKey, { budget: { memory: 2 ** 20, threads: 1 } })
    expect(
      await withUnkeyedSides(sides, files, searchKey, { budget: { memory: 600, threads: 1 } }).then(Array.isArray),
    ).toBe(Array.isArray(key))
    const isUnique = (fields) =>
      new Set(cells.map((row) => String(fields.map((field) => row[field])))).size === cells.length
    if (!Array.isArray(key)) return expect(isUnique([0, 1, 2, 3])).toBe(false)
    expect(isUnique(key)).toBe(true)
    if (key.length > 1) expect(key.filter((part) => isUnique(key.filter((other) => other !== part)))).toEqual([])
  })
  await fc.assert(property, SEEDED)
})
