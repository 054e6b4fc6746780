import { describe, expect, test } from '@jest/globals'
import { createConfig, createWorkspace } from '../support/workspace.ts'

const listKinds = ({ findings }) => findings.map(({ kind }) => kind).sort()

describe('SQLite storage classes', () => {
  const SCRIPT = `create table a (id, number, bytes blob, label text, large integer, amount, unchanged);
    create table b (id, number, bytes blob, label text, large, amount, unchanged);
    insert into a values (1, 5, x'41', x'41', 1152921504606847000, '2', '7'), (2, 0, x'', '', 0, 1, 0);
    insert into b values (1, '5', '\\x41', '\\x41', 1152921504606847000.0, '2', '7'), ('2', 0, x'', '', 0, 1, 0);`
  const selectTable = (table) => ({ sqlite_script: 's.sql', table })
  const runComparison = (settings, files = {}) =>
    createWorkspace({
      's.sql': SCRIPT,
      'tracegate.yml': createConfig({ candidate: selectTable('b'), ...settings }),
      ...files,
    }).run().result

  test('differ between two SQLite sides, in cells and keys', () => {
    const result = runComparison({ baseline: selectTable('a'), totals: [{ column: 'amount' }] })
    expect(result.changed_cells).toEqual({ number: 1, bytes: 1, label: 1, large: 1, amount: 0, unchanged: 0 })
    expect([...new Set(listKinds(result))]).toEqual(['changed-values', 'missing-rows', 'unexpected-rows'])
  })

  test('are waived by a declared type', () => {
    const columns = {
      id: { type: 'decimal' },
      number: { type: 'text' },
      bytes: { type: 'binary' },
      label: { type: 'text' },
    }
    expect(runComparison({ baseline: selectTable('a'), columns, ignore: ['large'] })).toMatchObject({
      findings: [],
      compared: 2,
    })
  })

  test('do not matter against a file', () => {
    const csv = 'id,number,label,large,unchanged\n1,5,\\x41,1152921504606847000,7\n2,0,,0,0\n'
    const result = runComparison({ baseline: 'a.csv', ignore: ['bytes', 'amount'] }, { 'a.csv': csv })
    expect(result).toMatchObject({ findings: [], compared: 2 })
  })
})
