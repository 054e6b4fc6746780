import { describe, expect, test } from '@jest/globals'
import { cpSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { rederiveEvidence } from '../../src/plan/rederive.ts'
import { commitFiles } from '../support/git.ts'
import { createPlan, createScenario } from '../support/plans.ts'
import { rewriteChecksums, tamperWithBundle } from '../support/tampering.ts'
import { copyFixture, createConfig, createPair, createWorkspace, OUTCOMES, ROOT, STOCK } from '../support/workspace.ts'

const BUNDLE_DIRECTORY = 'tracegate-evidence'
const CHANGED_STOCK = STOCK.replace('4.00', '5.00')
const ENTRY = { kind: 'changed-values', column: 'price', max: 1, reason: 'Dearer', expires: '2099-01-01' }
const runVerify = (space) => space.cli(['verify', BUNDLE_DIRECTORY])
const runGate = (space, args = []) => (space.run(args), space)
const setDecisionToGo = ({ release_signal: signal }) =>
  Object.assign(signal, { decision: 'GO', residual_risk: 'LOW', blocking_reasons: [], conditions: [] })

describe('an unmodified bundle passes verification', () => {
  test.each([
    ...Object.keys(OUTCOMES).map((name) => [name, () => runGate(copyFixture(name))]),
    ['no config', () => runGate(createWorkspace())],
    ['an unknown option', () => runGate(createPair(STOCK, STOCK), ['--nope'])],
    ['no plan', () => runGate(createPair(STOCK, STOCK), ['--plan', 'absent.json'])],
    ['a source error', () => runGate(createPair(STOCK, ''))],
    ['a missing key column', () => runGate(createPair(`${STOCK}1,0,NEW,\n`, STOCK.replace('id', 'no')))],
    [
      'unusual names',
      () =>
        runGate(
          createPair(
            'id,__proto__,2\n1,a,a\n',
            'id,__proto__,2\n1,b,\ufffe\n',
            {},
            {
              'tracegate.yml': {
                comparisons: {
                  constructor: createConfig({ show_values: true }).comparisons.t,
                  7: createConfig().comparisons.t,
                  '\ud800': createConfig().comparisons.t,
                },
              },
            },
          ),
        ),
    ],
    [
      'a check that the plan adds',
      () =>
        runGate(
          createPair(
            STOCK,
            CHANGED_STOCK,
            {},
            { 'p.json': createPlan([createScenario(['record-differential'], { totals: [{ column: 'price' }] })]) },
          ),
          ['--plan', 'p.json'],
        ),
    ],
  ])('%s', (_, createBundle) => {
    const space = createBundle()
    for (const name of readdirSync(space.dir))
      if (name !== BUNDLE_DIRECTORY) rmSync(space.path(name), { recursive: true })
    expect(runVerify(space)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/passed verification[^]*does not prove who created it/),
    })
  })

  test.each(readdirSync(join(ROOT, '__tests__/fixtures/bundles')).filter((name) => !name.includes('-')))(
    'of version %s, until its decision is changed',
    (version) => {
      const space = createWorkspace()
      cpSync(join(ROOT, '__tests__/fixtures/bundles', version), space.path(BUNDLE_DIRECTORY), { recursive: true })
      expect(runVerify(space)).toMatchObject({ status: 0, stdout: expect.stringContaining(`version \`${version}\``) })
      for (const name of readdirSync(space.path(BUNDLE_DIRECTORY)))
        space.write(`${BUNDLE_DIRECTORY}/${name}`, space.read(`${BUNDLE_DIRECTORY}/${name}`).replaceAll('NO_GO', 'GO'))
      rewriteChecksums(space.path(BUNDLE_DIRECTORY))
      expect(runVerify(space)).toMatchObject({ status: 1, stdout: expect.stringContaining('give NO_GO') })
    },
  )

  test('of version 0.7.0, whose waivers and two-digit years the current rules would not pass', () => {
    const space = createWorkspace()
    cpSync(join(ROOT, '__tests__/fixtures/bundles/0.7.0-waivers'), space.path(BUNDLE_DIRECTORY), { recursive: true })
    expect(runVerify(space)).toMatchObject({ status: 0, stdout: expect.stringContaining('CONDITIONAL_GO') })
  })

  test('with an unrelated file, which is listed', () => {
    const space = runGate(createPair(STOCK, STOCK))
    space.write(`${BUNDLE_DIRECTORY}/notes.txt`, 'mine')
    expect(runVerify(space)).toMatchObject({ status: 0, stdout: expect.stringContaining('not checked: `notes.txt`') })
  })

  test('after an acceptance in it has expired', () => {
    const space = runGate(createPair(STOCK, CHANGED_STOCK, { accept: [ENTRY] }))
    tamperWithBundle(space.path(BUNDLE_DIRECTORY), (evidence) => {
      evidence.run.time = '2020-01-01T00:00:00.000Z'
      evidence.config.comparisons.t.accept[0].expires = '2020-01-01'
      Object.assign(evidence, rederiveEvidence(evidence))
    })
    expect(runVerify(space)).toMatchObject({ status: 0, stdout: expect.stringContaining('CONDITIONAL_GO') })
  })
})

describe('a bundle fails verification', () => {
  test('if any one file is changed or deleted, with or without updated checksums', () => {
    const original = runGate(copyFixture('sql-regression'))
    const names = readdirSync(original.path(BUNDLE_DIRECTORY)).filter((name) => name !== 'SHA256SUMS')
    expect(names).toHaveLength(13)
    for (const name of names) {
      const space = createWorkspace()
      cpSync(original.path(BUNDLE_DIRECTORY), space.path(BUNDLE_DIRECTORY), { recursive: true })
      const statuses = [
        () =>
          space.write(
            `${BUNDLE_DIRECTORY}/${name}`,
            name.endsWith('.json') ? '{}' : `${space.read(`${BUNDLE_DIRECTORY}/${name}`)}x`,
          ),
        () => rewriteChecksums(space.path(BUNDLE_DIRECTORY)),
        () => [rmSync(space.path(`${BUNDLE_DIRECTORY}/${name}`)), rewriteChecksums(space.path(BUNDLE_DIRECTORY))],
      ].map((corrupt) => (corrupt(), runVerify(space).status))
      expect([name, statuses]).toEqual([name, [1, 1, 1]])
    }
  })

  const rederiveInPlace = (evidence) => Object.assign(evidence, rederiveEvidence(evidence))
  const getResult = (evidence) => evidence.differential.comparisons.t
  test.each([
    ['the decision', setDecisionToGo, /records GO, but .* give NO_GO/],
    [
      'the decision, under another version',
      (evidence) => [setDecisionToGo(evidence), (evidence.run.version = '0.7.0')],
      /give NO_GO/,
    ],
    ['the eval', (evidence) => (evidence.eval_result.score = 99), /eval-result.json/],
    [
      'the execution gate',
      (evidence) => (evidence.validation_plan.human_release_approval = false),
      /execution-gate.json/,
    ],
    [
      'the coverage gate',
      (evidence) => (evidence.plan_traceability.coverage_gate.status = 'PASS'),
      /plan-traceability.json/,
    ],
    [
      'a finding marked as accepted',
      (evidence) => (getResult(evidence).findings[0].accepted = true),
      /differential.json/,
    ],
    [
      'a finding that is removed',
      (evidence) => [(getResult(evidence).findings = []), rederiveInPlace(evidence)],
      /do not agree with its counts/,
    ],
    ['a column of the profile', (evidence) => evidence.profile.comparisons.t.candidate.columns.pop(), /do not agree/],
    [
      'a lower severity',
      (evidence) => [(getResult(evidence).findings[0].severity = 'MEDIUM'), rederiveInPlace(evidence)],
      /do not agree/,
    ],
    [
      'a comparison that is removed',
      (evidence) => [delete evidence.differential.comparisons.t, setDecisionToGo(evidence)],
      /give NO_GO/,
    ],
  ])('after tampering with %s', (_, edit, expected) => {
    const space = runGate(createPair(STOCK, CHANGED_STOCK))
    tamperWithBundle(space.path(BUNDLE_DIRECTORY), edit)
    expect(runVerify(space)).toMatchObject({ status: 1, stdout: expect.stringMatching(expected) })
  })

  test.each(['summary.md', 'report.html', 'junit.xml'])('of version 0.7.0 without its %s', (name) => {
    const space = createWorkspace()
    cpSync(join(ROOT, '__tests__/fixtures/bundles/0.7.0'), space.path(BUNDLE_DIRECTORY), { recursive: true })
    rmSync(space.path(`${BUNDLE_DIRECTORY}/${name}`))
    rewriteChecksums(space.path(BUNDLE_DIRECTORY))
    expect(runVerify(space)).toMatchObject({ status: 1, stdout: expect.stringContaining(`\`${name}\` does not match`) })
  })

  test('if a gate change is hidden from the signal, or a spent entry applied', () => {
    const space = createPair(STOCK, CHANGED_STOCK, { accept: [ENTRY] })
    commitFiles(space)
    space.write('tracegate.yml', createConfig({ accept: [ENTRY], ignore: ['remark'] }))
    for (const edit of [
      (evidence) => (evidence.release_signal.gate_changes = []),
      (evidence) => (evidence.base.spent = {}),
      (evidence) => [(evidence.release_signal.gate_changes = []), (evidence.run.version = '0.7.0')],
    ]) {
      space.run(['--base', 'HEAD'])
      expect(runVerify(space).status).toBe(0)
      tamperWithBundle(space.path(BUNDLE_DIRECTORY), edit)
      expect(runVerify(space).status).toBe(1)
    }
  })

  test.each([
    ['no checksums', (space) => rmSync(space.path(`${BUNDLE_DIRECTORY}/SHA256SUMS`)), /has no `SHA256SUMS`/],
    ['empty checksums', (space) => space.write(`${BUNDLE_DIRECTORY}/SHA256SUMS`, ''), /line 1/],
    [
      'a checksum of a file outside the bundle',
      (space) =>
        space.write(
          `${BUNDLE_DIRECTORY}/SHA256SUMS`,
          `${space.read(`${BUNDLE_DIRECTORY}/SHA256SUMS`)}${'0'.repeat(64)}  ../a.csv\n`,
        ),
      /line 13/,
    ],
    [
      'an unlisted bundle file',
      (space) => space.write(`${BUNDLE_DIRECTORY}/execution-scope.json`, {}),
      /has no checksum/,
    ],
    [
      'a link in place of a file',
      (space) => [
        renameSync(space.path(`${BUNDLE_DIRECTORY}/summary.md`), space.path('x')),
        symlinkSync('../x', space.path(`${BUNDLE_DIRECTORY}/summary.md`)),
      ],
      /`summary.md` is missing/,
    ],
  ])('with %s', (_, corrupt, expected) => {
    const space = runGate(createPair(STOCK, STOCK))
    corrupt(space)
    expect(runVerify(space)).toMatchObject({ status: 1, stdout: expect.stringMatching(expected) })
  })
})

test('a missing directory is an error', () => {
  expect(runVerify(createWorkspace())).toMatchObject({ status: 2, stderr: expect.stringContaining('does not exist') })
})
