import { describe, expect, test } from '@jest/globals'
import { describeFinding } from '../../../src/policy/finding-text.ts'
import { renderComment } from '../../../src/report/markdown/comment.ts'
import { createColumnCsv, createEvidence, getResult } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { STOCK } from '../../support/workspace.ts'

const describeFindings = (result) => result.findings.map((finding) => describeFinding(finding, result))

describe('a total', () => {
  const compareTotals = (before, after, total = {}, extraSettings = {}) =>
    getResult(createColumnCsv(...before), createColumnCsv(...after), {
      ignore: ['v'],
      totals: [{ column: 'v', ...total }],
      ...extraSettings,
    })

  test.each([
    [['0.1', '0.2', ''], ['0.3', '', '0'], {}, true],
    [['1e30', '1e-30'], ['1e30', '2e-30'], {}, false],
    [['9007199254740993', '-1'], ['9007199254740991', '1.000'], {}, true],
    [['-0.05', '007'], ['6.95', '0'], {}, true],
    [['1e-9000', '1e9000', '5'], ['5', '10e8999', '0.1e-8999'], {}, true],
    [['1e9000', '1e-9000'], ['1e9000', '0'], {}, false],
    [['100', '100'], ['101', '101'], { tolerance: '2' }, true],
    [['100', '100'], ['101', '101.01'], { tolerance: '1%' }, false],
  ])('of %j and %j with %j agrees: %s', async (before, after, total, agrees) => {
    expect(describeFindings(await compareTotals(before, after, total))).toEqual(agrees ? [] : ['`sum(v)` differs'])
  })

  test.each(['n/a', 'NaN', 'Infinity', ' 5', '1,234', '1e10001'])(
    'cannot skip %j, even on both sides',
    async (cell) => {
      expect(describeFindings(await compareTotals(['1', cell], ['1', cell], { tolerance: '100' }))).toEqual([
        '`sum(v)` cannot be checked, as some cells are not numbers (1 in the baseline, 1 in the candidate)',
      ])
    },
  )

  test("parses cells with the file options and the column's settings", async () => {
    const extraSettings = { baseline: { decimal_mark: ',', null_values: ['-'] }, columns: { v: { trim: true } } }
    expect((await compareTotals([' 1,5', '-'], ['1', '0.5'], {}, extraSettings)).status).toBe('PASS')
  })

  test('includes every row, groups by value, and shows sums only where that is allowed', async () => {
    const files = [
      'id,cur,day,v\n1,EUR,1,5\n1,EUR,01,5\n2,USD,1,1\n3,,1,2\n4,GBP,1,0',
      'id,cur,day,v\n1,eur,1,10\n2,USD,1,1.5\n3,,1,2.1',
    ]
    const settings = {
      columns: { cur: { ignore_case: true }, day: { type: 'decimal' } },
      totals: [{ column: 'V', by: ['cur', 'day'], tolerance: '0.1' }],
    }
    const findTotalFinding = ({ findings }) => findings.find(({ kind }) => kind === 'total-differs')
    const hidden = await getResult(...files, settings)
    expect(describeFindings(hidden)).toContain('`sum(v)` differs in 2 of 4 groups by `cur` and `day`')
    expect(hidden.loosenings.at(-1)).toEqual({
      column: 'v',
      setting: 'tolerance',
      of: 'total',
      tolerance: '0.1',
      absorbed: 1,
    })
    expect(findTotalFinding(hidden).samples).toEqual([
      { baseline: { line: 6 } },
      { baseline: { line: 4 }, candidate: { line: 3 } },
    ])
    expect(findTotalFinding(await getResult(...files, { ...settings, show_values: ['cur', 'v'] })).samples[1]).toEqual({
      key: { cur: 'USD' },
      baseline: { line: 4, total: '1' },
      candidate: { line: 3, total: '1.5' },
    })
  })

  test('of an ignored column that is missing from a side does not pass', async () => {
    const settings = { ignore: ['v'], totals: [{ column: 'v' }], constraints: [{ column: 'v', min: '0' }] }
    expect(describeFindings(await getResult('id,v\n1,0', 'id\n1', settings))).toEqual([
      '`sum(v)` cannot be checked, as the candidate has no column `v`',
      'the constraint on `v` cannot be checked, as the candidate has no column `v`',
    ])
  })
})

describe('a constraint', () => {
  test.each([
    [{ not_null: true }, {}, ['', ' ', 'a'], { not_null: 1 }],
    [{ not_null: true }, { trim: true }, ['', ' ', 'a'], { not_null: 2 }],
    [{ allowed: ['A', '1'] }, {}, ['A', 'a', '', '1.0'], { allowed: 2 }],
    [{ allowed: ['1', '2'] }, { type: 'decimal' }, ['1.0', '02', '3'], { allowed: 1 }],
    [{ allowed: ['A'] }, { ignore_case: true }, ['a'], undefined],
    [
      { min: '0', max: '10' },
      {},
      ['0', '9', '1e1', '', '-0.0000000000000000001', '10.01', 'Infinity'],
      { min: 1, max: 2 },
    ],
    [{ min: '0' }, {}, ['n/a', 'NaN', 'inf'], { min: 2 }],
    [{ min: '2026-01-01' }, {}, ['2026-01-01', '2026-01-01 00:30+01:00', '5'], { min: 2 }],
    [{ max: '2026-01-01' }, { type: 'date' }, ['2026-01-01', '2026-01-02'], { max: 1 }],
    [{ not_null: true, allowed: ['5', '50'], max: '9' }, {}, ['', '6', '50', '5'], { not_null: 1, allowed: 1, max: 1 }],
  ])('%j under %j on %j is broken by %j', async (constraint, rule, cells, rules) => {
    const settings = { columns: { v: rule }, constraints: [{ column: 'v', ...constraint }] }
    const { findings } = await getResult(createColumnCsv(...cells), createColumnCsv(...cells), settings)
    const count = Object.values(rules ?? {}).reduce((sum, each) => sum + each, 0)
    expect(findings.map((finding) => [finding.kind, finding.count, finding.rules])).toEqual(
      rules ? [['constraint-broken', count, rules]] : [],
    )
  })

  test("checks only the candidate, in the candidate's format, including unmatched rows", async () => {
    const settings = { candidate: { decimal_mark: ',' }, constraints: [{ column: 'v', min: '0.5' }] }
    const { findings } = await getResult(createColumnCsv('-1'), createColumnCsv('0,5', '0,4'), settings)
    expect(findings.at(-1)).toMatchObject({ kind: 'constraint-broken', samples: [{ candidate: { line: 3 } }] })
  })

  test('shows what a loosening absorbed, even in an ignored column', async () => {
    const settings = {
      ignore: ['v'],
      columns: { v: { ignore_case: true } },
      constraints: [{ column: 'v', allowed: ['A'] }],
    }
    expect(await getResult(createColumnCsv('a', 'A'), createColumnCsv('a', 'A'), settings)).toMatchObject({
      status: 'PASS',
      loosenings: [{ setting: 'ignore_case', of: 'constraint', absorbed: 1 }],
    })
  })

  test('has the same samples in any order of rows that share a key', async () => {
    const values = async (letters) => {
      const settings = { constraints: [{ column: 'v', allowed: ['z'] }], show_values: true }
      const { findings } = await getResult('id,v', `id,v\n${letters.map((v) => `1,${v}`).join('\n')}`, settings)
      return findings
        .at(-1)
        .samples.map(({ candidate }) => candidate.value)
        .sort()
    }
    expect(await values([...'fedcba'])).toEqual(await values([...'abcdef']))
  })
})

describe("a scenario's own checks", () => {
  const t = { baseline: STOCK, candidate: STOCK }
  const BROKEN = { constraints: [{ column: 'price', min: '1' }] }
  const listStatuses = ({ plan_traceability: { scenarios } }) =>
    scenarios.map((each) => `${each.mapping_status} ${each.execution_status}`)

  test('count only through that scenario', async () => {
    const passing = createScenario(['column-constraint'], { constraints: [{ column: 'price', min: '0' }] })
    const evidence = await createEvidence(
      { t },
      createPlan([FULL_SCENARIO, createScenario([], { ...BROKEN, priority: 'LOW' }), passing]),
    )
    expect(listStatuses(evidence)).toEqual(['SUPPORTED PASS', 'SUPPORTED FAIL', 'SUPPORTED PASS'])
    expect(evidence.differential.comparisons.t).toMatchObject({
      status: 'PASS',
      findings: [],
      scenario_findings: [{ kind: 'constraint-broken', count: 1, scenario: 1 }],
    })
    expect(evidence.plan_traceability.scenarios[1].evidence_refs).toContain(
      'differential.json#/comparisons/t/scenario_findings/0',
    )
    expect(evidence.release_signal.decision).toBe('CONDITIONAL_GO')
  })

  test('give a separate reason in addition to a finding', async () => {
    const changed = { ...t, candidate: STOCK.replace('boxed', 'loose') }
    const evidence = await createEvidence({ t: changed }, createPlan([FULL_SCENARIO, createScenario([], BROKEN)]))
    expect(evidence.release_signal.blocking_reasons.map(({ code }) => code)).toEqual([
      'changed-values',
      'scenario-failed',
    ])
    expect(renderComment(evidence, { request: { config: '', out: '' } })).toContain('- PLAN: the constraint on `price`')
  })

  test.each([
    [{ totals: [{ column: 'cost' }] }, /total on `cost` of `t` did not run, as the baseline has no column `cost`/],
    [{ totals: [{ column: 'price', by: 'shop' }] }, /has no column `shop`/],
    [{ constraints: [{ column: 'price', max: 'high' }] }, /its `max` is not a number/],
    [{ totals: [{ column: 'price' }], columns: ['state'] }, /column `state` of `t` was not checked/],
    [
      { required_capabilities: ['control-total-reconciliation'], ...BROKEN, constraints: [] },
      /only where a total is declared/,
    ],
  ])('%j is DEFERRED, and stops no configured check', async (extraSettings, reason) => {
    const evidence = await createEvidence({ t }, createPlan([FULL_SCENARIO, createScenario([], extraSettings)]))
    expect(listStatuses(evidence)).toEqual(['SUPPORTED PASS', 'DEFERRED NOT_EXECUTED'])
    expect(evidence.plan_traceability.scenarios[1].reason).toMatch(reason)
    expect(evidence.errors).toEqual([])
  })

  test("the config's checks fail their own capabilities only, and no plan can drop them", async () => {
    const failing = { t: { ...t, ...BROKEN, totals: [{ column: 'price' }] } }
    const capabilities = [['column-constraint'], ['control-total-reconciliation']].map((ids) => createScenario(ids))
    const elsewhere = createScenario(['column-constraint'], {
      columns: ['state'],
      constraints: [{ column: 'state', not_null: true }],
    })
    const evidence = await createEvidence(failing, createPlan([FULL_SCENARIO, ...capabilities, elsewhere]))
    expect(listStatuses(evidence)).toEqual(['SUPPORTED PASS', 'SUPPORTED FAIL', 'SUPPORTED PASS', 'SUPPORTED PASS'])
    expect((await createEvidence(failing, createPlan([FULL_SCENARIO]))).release_signal.decision).toBe('NO_GO')
  })
})
