import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { micromark } from 'micromark'
import { gfm, gfmHtml } from 'micromark-extension-gfm'
import { createGateChange, formatGateChanges } from '../../../src/policy/gate-change.ts'
import { renderComment } from '../../../src/report/markdown/comment.ts'
import { quoteName } from '../../../src/text/format.ts'
import { createColumnCsv, createEvidence } from '../../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../../support/plans.ts'
import {
  createAcceptEntry,
  createBaseReview,
  createCachedEvidence,
  createStockComparison,
} from '../../support/stock.ts'
import { STOCK } from '../../support/workspace.ts'

const toHtml = (markdown) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] })
const listVisibleLines = (markdown) => markdown.split('<details>')[0].trim().split(/\n+/)
const quoteCsvField = (text) => `"${text.replaceAll('"', '""')}"`

/** Renders a comment in which `text` is every name and value that a user controls. */
async function renderCommentWithText(text) {
  const [column, ignored] = ['c', 'i'].map((prefix) => `${prefix}${text}.`)
  // A name that only one side has is rejected where it looks like rows of data.
  const absent = `m${text.replace(/[|;]/g, '')}.`
  const header = `id,${quoteCsvField(column)},${quoteCsvField(ignored)}`
  const comparison = {
    baseline: `${header},${quoteCsvField(absent)}\n${quoteCsvField(`k${text}`)},${quoteCsvField(`a${text}`)},1,1\n`,
    candidate: `${header}\n${quoteCsvField(`k${text}`)},${quoteCsvField(`b${text}`)},1\n`,
    ignore: [ignored],
    show_values: true,
    accept: [
      { kind: 'missing-column', column: absent, max: 1, reason: `r${text}`, expires: '2099-01-01' },
      { kind: 'type-changed', column, max: 1, reason: `r${text}`, expires: '2099-01-01' },
    ],
  }
  const scenarios = [
    { ...FULL_SCENARIO, name: `s${text}` },
    createScenario([text], { name: `u${text}`, comparison: `x${text}`, columns: [column] }),
  ]
  const change = createGateChange(`t${text}`, 'config-changed', { description: `now ignores ${quoteName(ignored)}` })
  const base = { lacks_config: false, gate_changes: [change], spent: {} }
  const options = { config: text, plan: text, id: text }
  return renderComment(await createEvidence({ [`t${text}`]: comparison }, createPlan(scenarios), { base, options }))
}

test("users' text changes nothing outside code spans: no markup, link, mention or table cell", async () => {
  const renderWithoutCode = (markdown) =>
    toHtml(markdown)
      .replace(/<code>[^<\n]*<\/code>/g, '§')
      .replace(/<code class="language-yaml">[^<]*<\/code>/g, '§')
      .replace(/line \d+/g, 'line')
  const expected = renderWithoutCode(await renderCommentWithText('plain'))
  const pieces = [
    '`',
    '``',
    '|',
    '\\',
    '\n',
    '\r',
    '\n\n',
    ' ',
    '*',
    '_',
    '<b>',
    '</details>',
    '<!--',
    '@octocat',
    '#1',
    ':x:',
    '[a](b)',
    '![',
    'http://a.example',
    '&amp;',
    '$',
    '\u2028',
  ]
  const property = fc.asyncProperty(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 }), async (text) => {
    expect(renderWithoutCode(await renderCommentWithText(text))).toBe(expected)
  })
  await fc.assert(property, { seed: 7, numRuns: 150 })
})

test('GO has three lines before the details', async () => {
  const comment = renderComment(await createEvidence({ stock: { baseline: STOCK, candidate: STOCK } }))
  expect(listVisibleLines(comment)).toEqual([
    '**GO: no difference in 3 rows of `stock`**',
    expect.stringMatching(/every cell of 3 other columns.*4 planned, 4 supported, 4 passed/),
    expect.stringContaining('approval of a person'),
  ])
})

test('the plan score is shown for a plan file, and not for the derived plan', async () => {
  const t = createStockComparison('price')
  expect(listVisibleLines(renderComment(await createEvidence({ t })))).toContain(
    'Scenarios: 4 planned, 4 supported, 3 passed, 1 failed.',
  )
  expect(renderComment(await createEvidence({ t }, createPlan([FULL_SCENARIO])))).toContain('Plan score: 100 of 100.')
})

test('the accepted finding in the headline is not repeated, unless the evidence has no `params`', async () => {
  const t = createStockComparison('missingRow', { accept: [createAcceptEntry('missing-rows')] })
  const evidence = await createEvidence({ t, u: t })
  const [headline] = evidence.release_signal.conditions
  headline.message = 'reworded'
  expect(renderComment(evidence)).toMatch(/⚠️ Accepted: 1 row is missing from `u`[^;\n]*\n/)
  delete headline.params
  expect(renderComment(evidence)).toMatch(/⚠️ Accepted: 1 row is missing from `t`.*; 1 row is missing from `u`/)
})

test('gate changes are grouped by `params`, and those without it keep their message', async () => {
  const changes = ['t', 'u'].map((name) => createGateChange(name, 'config-changed', { description: 'now ignores `v`' }))
  expect(formatGateChanges(changes.map((change) => ({ ...change, message: 'reworded' })))).toEqual([
    'now ignores `v` in `t` and `u`',
  ])
  const base = createBaseReview({ gate_changes: changes.map((change) => ({ ...change, params: undefined })) })
  expect(renderComment(await createEvidence({ t: createStockComparison('same') }, undefined, { base }))).toContain(
    '- now ignores `v` in `t`\n- now ignores `v` in `u`\n',
  )
})

test.each([
  ['1.00', '1.01', { v: { type: 'decimal', tolerance: '0.01' } }, '1 value of `v` is within tolerance in `t`'],
  ['a', 'A', { v: { ignore_case: true } }, '1 value of `v` matches only with `ignore_case` in `t`'],
  ['a', 'A', {}, 'To ignore letter case in `v`, add'],
  ['a', 'a ', {}, 'To ignore whitespace in `v`, add'],
  ['1.0', '1', {}, 'To ignore format differences in `v`, add'],
])('%j against %j with the columns %j gives "%s"', async (before, after, columns, expected) => {
  const t = { baseline: createColumnCsv(before), candidate: createColumnCsv(after), columns }
  expect(renderComment(await createEvidence({ t }))).toContain(expected)
})

test('a GO without rows has a warning', async () => {
  const evidence = await createEvidence({ stock: { baseline: 'id', candidate: 'id', allow_empty: true } })
  expect(listVisibleLines(renderComment(evidence))).toContainEqual(
    expect.stringMatching(/^⚠️ No rows were compared in `stock`/),
  )
})

test.each([
  ['an all-empty record', `${STOCK},,,\n`, /^\*\*CONDITIONAL_GO: .*`empty_rows`/],
  ['a partly filled row above the header', `9,1.00,,\n${STOCK}`, /^\*\*NO_GO: [^]*`skip_rows: 1`/],
  ['blank lines', `\n${STOCK}\n \n`, /^\*\*GO/],
])('the verdict where only the candidate has %s', async (_, candidate, expected) => {
  expect(renderComment(await createEvidence({ stock: { baseline: STOCK, candidate } }))).toMatch(expected)
})

test.each([
  ['a b', 'a\u00a0b', '`"a b"` → `"a\\u00a0b"`'],
  ['\u00e9', 'e\u0301', '`"\\u00e9"` → `"e\\u0301"`'],
])('values that look alike are shown to differ', async (before, after, shown) => {
  const t = { baseline: `id,v\n1,${before}`, candidate: `id,v\n1,${after}`, show_values: true }
  expect(renderComment(await createEvidence({ t }))).toContain(shown)
})

test('two long values are shown where they differ', async () => {
  const createCsv = (end) => `id,v\n1,${'x'.repeat(300)}${end}\n`
  const evidence = await createEvidence({
    t: { baseline: createCsv('old'), candidate: createCsv('new'), show_values: true },
  })
  expect(renderComment(evidence)).toMatch(/`"…x+old"` → `"…x+new"`/)
})

test('the command to reproduce a run is safe to paste', async () => {
  const evidence = await createEvidence({ t: { baseline: STOCK, candidate: 'id' } }, undefined, {
    options: { config: "my gate's $(x).yml" },
  })
  const comment = renderComment(evidence)
  expect(comment).toContain("`tracegate run 'my gate'\\''s $(x).yml'`")
})

test.each([40, 400])('%i failing comparisons with long names fit a screen and the size limit', async (count) => {
  const names = Array.from({ length: 6 }, (_, n) => `${n}${'請'.repeat(200)}`)
  const createCsv = (value) =>
    `id,${names}\n${[1, 2, 3, 4, 5].map((id) => `${id},${names.map(() => value.repeat(99))}\n`).join('')}`
  const comparison = { baseline: createCsv('旧'), candidate: createCsv('新'), show_values: true }
  const comparisons = Array.from({ length: count }, (_, n) => [`${n}${'表'.repeat(200)}`, comparison])
  const passing = ['fine', { baseline: STOCK, candidate: STOCK }]
  const comment = renderComment(await createCachedEvidence(Object.fromEntries([passing, ...comparisons])))

  expect(Buffer.byteLength(comment)).toBeLessThan(65_400)
  expect(listVisibleLines(comment).length).toBeLessThan(22)
  expect(comment).toContain(`Of ${count - 9} more comparisons, 1 passed.`)
  expect(toHtml(comment)).toMatch(
    /<details>[^]*<\/table>[^]*more are in the evidence[^]*<\/details>\n<p><sub>.*<\/sub><\/p>\n$/,
  )
})
