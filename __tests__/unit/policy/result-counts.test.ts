import { describe, expect, test } from '@jest/globals'
import { matchesCounts, matchesProfile } from '../../../src/policy/result-counts.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createStockComparison, LENIENT } from '../../support/stock.ts'

async function createRecord(t) {
  const { differential, config, profile } = await createEvidence({ t })
  return { result: differential.comparisons.t, comparison: config.comparisons.t, profile: profile.comparisons.t }
}
const isConsistent = ({ result, comparison, profile }) =>
  matchesCounts(result, comparison) && matchesProfile(result, profile)

const removeFindings =
  (kind) =>
  ({ result }) =>
    (result.findings = result.findings.filter((finding) => finding.kind !== kind))
const NO_ROWS = { baseline: 'id,v\n', candidate: 'id,v\n' }
const TWO_CHANGES = { baseline: 'id,v,w\n1,a,a\n', candidate: 'id,v,w\n1,b,b\n' }
const TWO_DUPLICATES = { baseline: 'id\n1\n2\n3\n', candidate: 'id\n1\n1\n2\n2\n3\n' }

describe('the findings of a bundle', () => {
  test.each([
    ...['same', 'price', 'missingRow', 'unexpectedRow', 'duplicateKey', 'renamed', 'noKeyColumn', 'empty'].map(
      (variant) => [variant, createStockComparison(variant)],
    ),
    ['a change that is not critical', createStockComparison('remark', LENIENT)],
    ['an ignored column', createStockComparison('remark', { ignore: ['remark'] })],
    ['a column that `rename` pairs', createStockComparison('renamed', { rename: { remark: 'comment' } })],
    ['an empty baseline', NO_ROWS],
    ['an empty baseline with `allow_empty`', { ...NO_ROWS, allow_empty: true }],
    ['an empty candidate, which `allow_empty` does not cover', createStockComparison('empty', { allow_empty: true })],
    ['different duplicate keys on each side', { baseline: 'id\n1\n1\n2\n3\n', candidate: 'id\n1\n2\n2\n3\n' }],
    [
      'duplicate keys, and no key column in the candidate',
      { baseline: 'id,v,w\n1,a,a\n1,a,a\n', candidate: 'sku,v,w\n1,a,a\n' },
    ],
  ])('agree with its counts and profile, as a run wrote them: %s', async (_, t) => {
    expect(isConsistent(await createRecord(t))).toBe(true)
  })

  test.each([
    ['the missing-rows finding is removed', createStockComparison('missingRow'), removeFindings('missing-rows')],
    [
      'the unexpected-rows finding is removed',
      createStockComparison('unexpectedRow'),
      removeFindings('unexpected-rows'),
    ],
    ['the duplicate-keys finding is removed', createStockComparison('duplicateKey'), removeFindings('duplicate-keys')],
    ['the changed-values finding is removed', createStockComparison('price'), removeFindings('changed-values')],
    ['the missing-column finding is removed', createStockComparison('renamed'), removeFindings('missing-column')],
    ['the unexpected-column finding is removed', createStockComparison('renamed'), removeFindings('unexpected-column')],
    ['the nothing-compared finding is removed', NO_ROWS, removeFindings('nothing-compared')],
    [
      'an empty candidate is recorded as allowed',
      createStockComparison('empty', { allow_empty: true }),
      removeFindings('nothing-compared'),
    ],
    ['one of two changed columns is removed', TWO_CHANGES, ({ result }) => result.findings.pop()],
    ['the duplicate key count is lowered', TWO_DUPLICATES, ({ result }) => (result.findings[0].count = 1)],
    ['one of two severities is lowered', TWO_CHANGES, ({ result }) => (result.findings[0].severity = 'MEDIUM')],
    [
      'cells are cleared, but not their rows',
      createStockComparison('price'),
      ({ result }) => Object.assign(result, { findings: [], changed_cells: {} }),
    ],
    [
      'rows are cleared, but not their cells',
      createStockComparison('price'),
      ({ result }) => (result.changed_rows = 0),
    ],
    [
      'the rows of one side are not those of the profile',
      createStockComparison('same'),
      ({ result }) => result.rows.candidate++,
    ],
    [
      'a compared column is missing from one side',
      createStockComparison('same'),
      ({ profile }) => profile.candidate.columns.pop(),
    ],
    [
      'a column of the profile is not accounted for',
      createStockComparison('same'),
      ({ result }) => result.columns.compared.pop(),
    ],
    [
      'a missing column is recorded as unexpected',
      createStockComparison('renamed'),
      ({ result }) =>
        Object.assign(
          result.findings.find(({ kind }) => kind === 'missing-column'),
          { kind: 'unexpected-column', severity: 'HIGH' },
        ),
    ],
  ])('do not agree where %s', async (_, t, edit) => {
    const record = await createRecord(t)
    edit(record)
    expect(isConsistent(record)).toBe(false)
  })
})
