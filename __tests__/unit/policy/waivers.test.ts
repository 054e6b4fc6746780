import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { parse } from 'yaml'
import { rederiveEvidence } from '../../../src/plan/rederive.ts'
import { getDefaultExpiry, listEntriesToAdd, suggestEntries } from '../../../src/policy/new-entries.ts'
import { renderComment } from '../../../src/report/markdown/comment.ts'
import { renderRunText } from '../../../src/report/terminal/terminal.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { extractCodeBlocks } from '../../support/docs.ts'
import { createEvidence, SEEDED, TODAY } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import { createAcceptEntry, createBaseReview, createStockComparison } from '../../support/stock.ts'
import { createConfig, STOCK } from '../../support/workspace.ts'

const ENTRY = { kind: 'changed-values', column: 'state', max: 2, reason: 'NEW is now MINT', expires: TODAY }
const RENAMED = STOCK.replaceAll('NEW', 'MINT')
const SPENT = { base: { lacks_config: false, gate_changes: [], spent: { t: [0] } } }

async function runComparison(candidate, settings, context = {}, plan = undefined) {
  const evidence = await createEvidence({ t: { baseline: STOCK, candidate, ...settings } }, plan, context)
  const result = evidence.differential.comparisons.t
  const [visible] = renderComment(evidence).split('<details>')
  const unapplied = result.unapplied_acceptances.map(({ status }) => status)
  return { evidence, result, visible, unapplied, decision: evidence.release_signal.decision }
}

describe('an accept entry', () => {
  test('covers its count through its last day, and gives CONDITIONAL_GO', async () => {
    const { evidence, result, visible } = await runComparison(RENAMED, { accept: [{ ...ENTRY, column: 'STATE' }] })
    expect(result).toMatchObject({
      status: 'PASS',
      findings: [{ accepted: true, count: 2 }],
      unapplied_acceptances: [],
    })
    expect(evidence.plan_traceability.coverage_gate.status).toBe('PASS')
    expect(evidence.release_signal).toMatchObject({
      decision: 'CONDITIONAL_GO',
      conditions: [{ code: 'accepted-difference', comparison: 't', column: 'state' }],
    })
    expect(visible).toMatch(/NEW is now MINT[^]*\| ACCEPTED \|/)
  })

  test.each([
    ['a lower count', { max: 1 }, {}, 'exceeded', /allows only 1/],
    ['yesterday', { expires: '2027-01-14' }, {}, 'expired', /expired on 2027-01-14/],
    ['yesterday, with `lasting`', { expires: '2027-01-14', lasting: true }, {}, 'expired', /expired/],
    ['another column', { column: 'price' }, {}, 'unused', /is unused/],
    ['a nonexistent column', { column: 'legacy' }, {}, 'unused', /is unused/],
    ['another kind', { kind: 'type-changed' }, {}, 'unused', /is unused/],
    ['an earlier change', {}, SPENT, 'spent', /spent by an earlier change/],
  ])('for %s covers nothing, and is reported', async (_, edit, context, status, pattern) => {
    const outcome = await runComparison(RENAMED, { accept: [{ ...ENTRY, ...edit }] }, context)
    expect(outcome).toMatchObject({ decision: 'NO_GO', unapplied: [status], visible: expect.stringMatching(pattern) })
    expect(renderRunText(outcome.evidence)).toMatch(pattern)
  })

  test('with `lasting` still applies once the base commit has it', async () => {
    expect((await runComparison(RENAMED, { accept: [{ ...ENTRY, lasting: true }] }, SPENT)).decision).toBe(
      'CONDITIONAL_GO',
    )
  })

  test('that is unused gives GO, and is shown', async () => {
    expect(await runComparison(STOCK, { accept: [ENTRY] })).toMatchObject({
      decision: 'GO',
      visible: expect.stringContaining('unused'),
    })
  })

  test('is also shown with a NO_GO', async () => {
    const { decision, visible } = await runComparison(RENAMED.replace('4.00', '5'), { accept: [ENTRY] })
    expect([decision, visible]).toEqual(['NO_GO', expect.stringMatching(/⚠️ Accepted: .*NEW is now MINT/)])
  })

  test('does not cover a check that the plan adds', async () => {
    const scenario = createScenario([], { constraints: [{ column: 'state', allowed: ['NEW', 'USED'] }] })
    const accept = [ENTRY, { ...ENTRY, kind: 'constraint-broken' }]
    expect((await runComparison(RENAMED, { accept }, {}, createPlan([FULL_SCENARIO, scenario]))).decision).toBe('NO_GO')
  })

  test.each([
    [{ kind: 'nothing-compared', column: undefined }, 'kind'],
    [{ column: undefined }, 'column'],
    [{ kind: 'missing-rows' }, 'column'],
    [{ max: undefined }, 'max'],
    [{ max: '1.5' }, 'max'],
    [{ max: '-1' }, 'max'],
    [{ reason: ' ' }, 'reason'],
    [{ expires: undefined }, 'expires'],
    [{ expires: '2027-02-30' }, 'expires'],
    [{ expires: '1.3.2027' }, 'expires'],
  ])('with %j is rejected', (edit, setting) => {
    const { error } = configSchema.safeParse(createConfig({ accept: [{ ...ENTRY, ...edit }] }))
    expect(error.issues.map(({ path }) => path.at(-1))).toEqual([setting])
  })
})

describe('tolerate', () => {
  const ALL = ['missing-rows', 'unexpected-rows', 'unexpected-column', 'changed-values']
  test.each([
    ['unexpected-rows', `${STOCK}4,1.00,NEW,\n`],
    ['missing-rows', STOCK.replace(/3,.*\n/, '')],
    ['unexpected-column', STOCK.replaceAll('\n', ',x\n')],
    ['changed-values', STOCK.replace('boxed', 'loose')],
  ])('%s gives a GO that shows it, and only when listed', async (kind, candidate) => {
    const { decision, result, visible } = await runComparison(candidate, { critical: ['price'], tolerate: [kind] })
    expect([decision, result.findings]).toEqual(['GO', [expect.objectContaining({ kind, tolerated: true })]])
    expect(visible).toMatch(/beyond what is tolerated[^]*⚠️ Tolerated: /)
    const others = ALL.filter((other) => other !== kind)
    expect((await runComparison(candidate, { critical: ['price'], tolerate: others })).decision).toBe('NO_GO')
  })

  test.each([
    ['a critical column', RENAMED, { critical: ['state'] }],
    ['a column that is critical by default', RENAMED, {}],
    ['a candidate without rows', 'id,price,state,remark\n', {}],
    ['a candidate with only other keys', STOCK.replace(/^(?=\d)/gm, '9'), {}],
    ['a duplicate among the new rows', `${STOCK}4,1,NEW,\n4,1,NEW,\n`, {}],
    ['a total that the new rows change', `${STOCK}4,1,NEW,\n`, { totals: [{ column: 'price' }] }],
  ])('does not cover %s', async (_, candidate, settings) => {
    expect((await runComparison(candidate, { ...settings, tolerate: ALL })).decision).toBe('NO_GO')
  })

  test.each(['duplicate-keys', 'nothing-compared', 'missing-column'])('rejects %s', (kind) => {
    expect(configSchema.safeParse(createConfig({ tolerate: [kind] })).success).toBe(false)
  })
})

test('the entries that a NO_GO suggests give CONDITIONAL_GO, and NO_GO if any `max` is decremented', async () => {
  const name = fc
    .string({ unit: fc.constantFrom(...'a1 #:`{\'"\\é\u202e'), minLength: 1, maxLength: 4 })
    .filter((text) => text.trim() === text)
  const rows = fc.array(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 0, max: 2 })), { maxLength: 6 })
  let suggestionCount = 0
  const property = fc.asyncProperty(name, rows, rows, async (column, before, after) => {
    const createCsv = (list) => `id,"${column.replaceAll('"', '""')}"\n0,0\n${list.join('\n')}`
    const t = { baseline: createCsv(before), candidate: createCsv(after), totals: [{ column }, { column, by: 'id' }] }
    const evidence = await createEvidence({ t })
    const [suggestion] = extractCodeBlocks(renderComment(evidence), 'yaml')
    if (!suggestion) return expect(evidence.release_signal.decision).toBe('GO')
    suggestionCount++
    const accepted = await createEvidence({ t: { ...t, accept: parse(suggestion).accept } })
    expect(accepted.release_signal.decision).toBe('CONDITIONAL_GO')
    for (const entry of accepted.config.comparisons.t.accept) {
      entry.max--
      expect(rederiveEvidence(accepted).release_signal.decision).toBe('NO_GO')
      entry.max++
    }
  })
  await fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 4 })
  expect(suggestionCount).toBeGreaterThan(50)
})

test('the suggestion is the complete list, without inactive entries', async () => {
  const accept = [ENTRY, { ...ENTRY, column: 'price', expires: '2020-01-01' }]
  const [suggestion] = extractCodeBlocks(
    renderComment((await runComparison(RENAMED.replace('4.00', '5'), { accept })).evidence),
    'yaml',
  )
  expect(suggestion).toContain('in place of its accept list')
  expect(parse(suggestion).accept).toEqual([ENTRY, expect.objectContaining({ column: 'price', expires: '2027-02-14' })])
})

test('a `tolerate` entry that does not apply to a critical column is explained', async () => {
  expect((await runComparison(RENAMED, { tolerate: ['changed-values'] })).visible).toMatch(
    /Not tolerated: a change in a critical column of `t`/,
  )
})

test('no entry is suggested where nothing was compared', async () => {
  const { evidence } = await runComparison(STOCK.replace('id,', 'no,'), {})
  expect(renderComment(evidence)).not.toContain('accept')
})

const TERMS = { reason: 'Sold out', expires: '2027-03-01' }
const digest = expect.stringMatching(/^[\da-f]{16}$/)
const [missingRowsFinding] = (await createEvidence({ t: createStockComparison('missingRow') })).differential.comparisons
  .t.findings
const MISSING_ROWS_ENTRY = createAcceptEntry('missing-rows', { digest: missingRowsFinding.digest })

test('an entry expires after 30 days by default', () => {
  expect(getDefaultExpiry('2027-01-15')).toBe('2027-02-14')
})

describe('the suggested entries', () => {
  test.each([
    ['none for equal data', createStockComparison('same'), []],
    ['none for a tolerated finding', createStockComparison('unexpectedRow', { tolerate: ['unexpected-rows'] }), []],
    ['none where no row was compared', createStockComparison('empty'), []],
    [
      'one for each kind and column, at its count',
      { baseline: 'id,v,w\n1,a,a\n2,a,a\n3,a,a\n', candidate: 'id,v,w\n1,b,b\n2,b,a\n' },
      [
        { ...MISSING_ROWS_ENTRY, digest },
        createAcceptEntry('changed-values', { column: 'v', max: 2, digest }),
        createAcceptEntry('changed-values', { column: 'w', digest }),
      ],
    ],
    [
      'one for each constraint of a column',
      createStockComparison('same', {
        constraints: [
          { column: 'price', min: '5' },
          { column: 'price', min: '1' },
        ],
      }),
      [2, 1].map((max) => createAcceptEntry('constraint-broken', { column: 'price', max, digest })),
    ],
  ])('are %s', async (_, t, expected) => {
    expect(suggestEntries((await createEvidence({ t })).differential.comparisons.t, TERMS)).toEqual(expected)
  })
})

describe('`accept`', () => {
  /** The config has `entriesAtRun` during the run, and `currentEntries` when the entries are added. */
  async function listAddedEntries(entriesAtRun, currentEntries, spent = {}, terms = TERMS) {
    const evidence = await createEvidence(
      { t: createStockComparison('missingRow', { accept: entriesAtRun }) },
      undefined,
      {
        base: createBaseReview({ spent }),
      },
    )
    return listEntriesToAdd(
      evidence.differential.comparisons.t,
      { ...evidence.config.comparisons.t, accept: currentEntries },
      terms,
      TODAY,
    )
  }

  test.each([
    ['no entry', [], [MISSING_ROWS_ENTRY]],
    ['the entry already', [MISSING_ROWS_ENTRY], []],
    ['an entry that expires today', [{ ...MISSING_ROWS_ENTRY, expires: TODAY }], []],
    ['an entry that expired yesterday', [{ ...MISSING_ROWS_ENTRY, expires: '2027-01-14' }], [MISSING_ROWS_ENTRY]],
    ['an entry for a lower count', [{ ...MISSING_ROWS_ENTRY, max: 0 }], [MISSING_ROWS_ENTRY]],
  ])('adds what is still needed, where the config has gained %s', async (_, currentEntries, expected) => {
    expect(await listAddedEntries([], currentEntries)).toEqual(expected)
  })

  test('adds an entry in addition to a spent one, unless that has been made lasting', async () => {
    const terms = { ...TERMS, reason: 'Recalled' }
    expect(await listAddedEntries([MISSING_ROWS_ENTRY], [MISSING_ROWS_ENTRY], { t: [0] }, terms)).toEqual([
      { ...MISSING_ROWS_ENTRY, reason: 'Recalled' },
    ])
    expect(
      await listAddedEntries([MISSING_ROWS_ENTRY], [{ ...MISSING_ROWS_ENTRY, lasting: true }], { t: [0] }, terms),
    ).toEqual([])
  })

  test('throws instead of repeating a spent entry, which would cover nothing', async () => {
    await expect(listAddedEntries([MISSING_ROWS_ENTRY], [MISSING_ROWS_ENTRY], { t: [0] })).rejects.toThrow(
      'Give this one another `--reason`',
    )
  })

  test('does not treat an unchecked entry as spent', async () => {
    expect(await listAddedEntries([MISSING_ROWS_ENTRY], [], null)).toEqual([MISSING_ROWS_ENTRY])
  })
})
