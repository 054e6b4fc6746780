import { afterEach, beforeEach, describe, expect, test } from '@jest/globals'
import { mkdirSync, readdirSync, renameSync } from 'node:fs'
import { formatMarker } from '../../src/action/comment-marker.ts'
import { verifyBundle } from '../../src/evidence/verification.ts'
import { commitFiles, runGit } from '../support/git.ts'
import { BOT, startGitHub } from '../support/github-server.ts'
import { createPlan, FULL_SCENARIO } from '../support/plans.ts'
import { openPullRequest } from '../support/pull-request.ts'
import { createPullRequestEvent, runAction } from '../support/runner.ts'
import { createConfig, createWorkspace, STOCK } from '../support/workspace.ts'

let github
beforeEach(async () => {
  github = await startGitHub()
  github.permissions = { wanda: 'write' }
})
afterEach(() => github.stop())

const EDITED = STOCK.replace('4.00', '918273.00').replace('boxed', 'zq-secret')
const BASE = { 'a.csv': STOCK, 'b.csv': STOCK, 'tracegate.yml': createConfig() }
const ALLOW_OTHER_CHECKOUT = { 'allow-other-checkout': 'true' }

function readBundle(workspace) {
  const verification = verifyBundle(workspace.path('tracegate-evidence'))
  expect(verification).not.toHaveProperty('errors')
  const { evidence } = verification
  const files = readdirSync(workspace.path('tracegate-evidence'))
  const text = files.map((name) => workspace.read(`tracegate-evidence/${name}`)).join('\n')
  return { evidence, text, signal: evidence.release_signal }
}

async function runStep(workspace, event, inputs = {}, env = {}) {
  const step = await runAction(workspace, github, { event, env, inputs: { 'upload-artifact': 'false', ...inputs } })
  return { ...step, ...readBundle(workspace) }
}

function runAgainstMain(workspace, config = 'tracegate.yml') {
  workspace.cli(['run', config, '--base', 'main'])
  const bundle = readBundle(workspace)
  return { ...bundle, changes: bundle.signal.gate_changes.map(({ message }) => message) }
}

function writeFiles(workspace, files) {
  for (const [name, content] of Object.entries(files)) workspace.write(name, content)
}

function createRepository(files) {
  const workspace = createWorkspace(files)
  commitFiles(workspace)
  return workspace
}

function checkOutCommit(pull, sha) {
  const workspace = pull.checkOut(0)
  runGit(workspace, 'checkout', '--quiet', sha)
  return workspace
}

function expectMismatch(step, mismatch) {
  expect(step).toMatchObject({
    status: 1,
    signal: { decision: 'NO_GO' },
    evidence: { errors: [{ code: 'usage-error' }], run: { commits: { mismatch } } },
    summary: expect.stringContaining('allow-other-checkout: true'),
  })
}

describe('the checkout', () => {
  const proposeRegression = () => openPullRequest(github, BASE, { 'b.csv': EDITED })

  test('of the base, as under `pull_request_target`, is an error unless allowed', async () => {
    const pull = proposeRegression()
    const workspace = checkOutCommit(pull, pull.tip)
    const env = { GITHUB_EVENT_NAME: 'pull_request_target', GITHUB_SHA: pull.tip }
    expectMismatch(await runStep(workspace, pull.event, {}, env), 'other-commit')
    expect(await runStep(workspace, pull.event, ALLOW_OTHER_CHECKOUT, env)).toMatchObject({
      status: 0,
      summary: expect.stringMatching(/⚠️ The checkout is commit.*`allow-other-checkout` permits/),
    })
  })

  test('of the head is compared', async () => {
    const pull = proposeRegression()
    const { evidence, signal } = await runStep(checkOutCommit(pull, pull.head), pull.event)
    expect([evidence.errors, signal.blocking_reasons[0].code]).toEqual([[], 'changed-values'])
  })

  test('of a later commit on the branch is not a merge of the head', async () => {
    const pull = proposeRegression()
    const workspace = checkOutCommit(pull, pull.head)
    commitFiles(workspace, { 'b.csv': STOCK })
    expectMismatch(await runStep(workspace, pull.event), 'other-commit')
  })

  test('of a manual run must be the head of the pull request that it names', async () => {
    const pull = proposeRegression()
    const runManually = (sha, inputs) =>
      runStep(checkOutCommit(pull, sha), {}, { 'pull-request': '7', ...inputs }, { GITHUB_SHA: pull.tip })
    expectMismatch(await runManually(pull.tip, { base: pull.tip }), 'other-commit')
    expect((await runManually(pull.head)).evidence).toMatchObject({ errors: [], run: { commits: { head: pull.head } } })
    github.intercept = (route) => route.endsWith('pulls/7') && [404, { message: 'No' }]
    expectMismatch(await runManually(pull.tip, { base: pull.tip }), 'unknown-head')
  })

  test('is not reported on another pull request than that of the event', async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' })
    const { status, errors } = await runStep(pull.checkOut(), pull.event, { 'pull-request': '8' })
    expect([status, errors]).toEqual([1, [expect.stringContaining('event is for pull request 7')]])
    expect(github.requests.join()).not.toContain('/8/')
  })

  test("in a merge queue must be the group's commit", async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' })
    const event = { merge_group: { head_sha: pull.head, base_sha: pull.tip, head_ref: 'queue/main/pr-7-0' } }
    expectMismatch(await runStep(pull.checkOut(), event), 'other-commit')
  })

  test("is the workspace's for a config outside git", async () => {
    const pull = proposeRegression()
    const inputs = { config: createWorkspace(BASE).path('tracegate.yml') }
    expectMismatch(await runStep(checkOutCommit(pull, pull.tip), pull.event, inputs), 'other-commit')
    expect((await runStep(pull.checkOut(), pull.event, inputs)).signal).toMatchObject({
      decision: 'CONDITIONAL_GO',
      gate_changes: [{ code: 'base-unreadable' }],
    })
    expectMismatch(await runStep(createWorkspace(BASE), pull.event), 'unknown-checkout')
  })

  test('is the one that contains the config, if checkouts are nested', async () => {
    const pull = proposeRegression()
    const runNested = (outer, inner) => {
      const workspace = checkOutCommit(pull, outer)
      renameSync(checkOutCommit(pull, inner).dir, workspace.path('nested'))
      return runStep(workspace, pull.event, { config: 'nested/tracegate.yml' })
    }
    expectMismatch(await runNested(pull.head, pull.tip), 'other-commit')
    expect((await runNested(pull.tip, pull.head)).evidence.errors).toEqual([])
  })
})

describe("a test merge's first parent", () => {
  const BASELINE_EDIT = { 'a.csv': EDITED, 'b.csv': EDITED }

  test.each([1, 0])('on the previous base branch is an error, at fetch depth %i', async (depth) => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' }, { since: BASELINE_EDIT })
    runGit(pull.origin, 'branch', 'release', github.base)
    const event = createPullRequestEvent(pull.head, 'acme/data', github.base, 'release')
    expectMismatch(await runStep(pull.checkOut(depth), event), 'other-base')
    expect(await runStep(pull.checkOut(depth), event, ALLOW_OTHER_CHECKOUT)).toMatchObject({
      status: 1,
      signal: { gate_changes: [{ code: 'baseline-edited' }] },
      summary: expect.stringContaining('not found on the base branch'),
    })
  })

  test('is found behind the tip of the base branch from a shallow checkout, and no ref moves', async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' }, { since: BASELINE_EDIT })
    runGit(pull.origin, 'checkout', '--quiet', 'main')
    for (const text of ['1', '2']) commitFiles(pull.origin, { 'notes.txt': text })
    const workspace = pull.checkOut()
    const { signal, evidence } = await runStep(workspace, pull.event)
    expect([signal.decision, evidence.run.commits.base, runGit(workspace, 'for-each-ref')]).toEqual([
      'GO',
      pull.tip,
      '',
    ])
  })

  test('is not trusted if the base branch cannot be fetched', async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' }, { since: BASELINE_EDIT })
    github.repository = undefined
    expectMismatch(await runStep(pull.checkOut(0), pull.event), 'other-base')
  })
})

describe('a config at a new path', () => {
  const LOOSENED = createConfig({ ignore: ['price'] })
  const IGNORE_MESSAGES = ['now ignores `price` in `t`']
  const moveFile = (workspace, from, to) => renameSync(workspace.path(from), workspace.path(to))

  test('that is renamed and loosened fails the step until approval', async () => {
    const pull = openPullRequest(github, BASE, (origin) => {
      moveFile(origin, 'tracegate.yml', 'gate.yml')
      return { 'gate.yml': LOOSENED }
    })
    expect(await runStep(pull.checkOut(), pull.event, { config: 'gate.yml' })).toMatchObject({
      status: 1,
      summary: expect.stringMatching(/now ignores `price`[^]*compared with `tracegate.yml`/),
    })
  })

  const PARENT_PATHS = { baseline: '../a.csv', candidate: '../b.csv' }
  test.each([
    ['copied and loosened', 'gate.yml', LOOSENED, IGNORE_MESSAGES],
    ['copied unchanged', 'gate.yml', createConfig(), []],
    ['copied to a directory', 'ci/gate.yml', createConfig({ ...PARENT_PATHS, ignore: ['price'] }), IGNORE_MESSAGES],
    [
      'copied with a new name',
      'gate.yml',
      { comparisons: { u: LOOSENED.comparisons.t } },
      ['removes the comparison `t`'],
    ],
    [
      'added for other data',
      'gate.yml',
      createConfig({ baseline: 'c.csv', candidate: 'd.csv', ignore: ['price'] }),
      [],
    ],
  ])('that is %s', (_, path, config, expected) => {
    const workspace = createRepository({ ...BASE, 'c.csv': STOCK, 'd.csv': STOCK })
    workspace.write(path, config)
    expect(runAgainstMain(workspace, path)).toMatchObject({
      changes: expected,
      signal: { decision: 'CONDITIONAL_GO' },
    })
  })

  test('is compared with a removed config of any name that it shares nothing with', () => {
    const workspace = createRepository({ 'a.csv': STOCK, 'b.csv': STOCK, '.gaterc': createConfig() })
    moveFile(workspace, '.gaterc', 'gate.yml')
    const { t } = createConfig({ baseline: 'c.csv', candidate: 'd.csv' }).comparisons
    writeFiles(workspace, { 'gate.yml': { comparisons: { u: t } }, 'c.csv': STOCK, 'd.csv': STOCK })
    expect(runAgainstMain(workspace, 'gate.yml').changes).toEqual(['removes the comparison `t`'])
  })

  test('is compared with each config that it combines', () => {
    const { t: u } = createConfig({ baseline: 'c.csv', candidate: 'd.csv' }).comparisons
    const workspace = createRepository({ ...BASE, 'c.csv': STOCK, 'd.csv': STOCK, 'u.yml': { comparisons: { u } } })
    workspace.write('all.yml', { defaults: { ignore: ['price'] }, comparisons: { ...createConfig().comparisons, u } })
    expect(runAgainstMain(workspace, 'all.yml').changes).toEqual([...IGNORE_MESSAGES, 'now ignores `price` in `u`'])
  })

  const CONFIG_WITH_PLAN = { plan: 'p.json', ...createConfig() }
  test.each([
    ['nothing else', {}, []],
    ['a loosening', { 'ci/new/tracegate.yml': { ...CONFIG_WITH_PLAN, ...LOOSENED } }, IGNORE_MESSAGES],
    ['a baseline edit', { 'ci/new/a.csv': EDITED, 'ci/new/b.csv': EDITED }, [expect.stringContaining('the baseline')]],
    ['a weaker plan', { 'ci/new/p.json': createPlan([FULL_SCENARIO]) }, [expect.stringContaining('`More`')]],
  ])('whose directory moved, with %s', (_, files, expected) => {
    const workspace = createRepository({
      'old/a.csv': STOCK,
      'old/b.csv': STOCK,
      'old/p.json': createPlan([FULL_SCENARIO, { ...FULL_SCENARIO, name: 'More' }]),
      'old/tracegate.yml': CONFIG_WITH_PLAN,
    })
    mkdirSync(workspace.path('ci'))
    moveFile(workspace, 'old', 'ci/new')
    writeFiles(workspace, files)
    expect(runAgainstMain(workspace, 'ci/new/tracegate.yml').changes).toEqual(expected)
  })

  test('keeps its spent `accept` entries spent', () => {
    const accept = [{ kind: 'changed-values', column: 'state', max: 2, reason: 'Renamed', expires: '2099-01-01' }]
    const files = { 'b.csv': STOCK.replaceAll('NEW', 'MINT'), 'tracegate.yml': createConfig({ accept }) }
    const workspace = createRepository({ ...BASE, ...files })
    moveFile(workspace, 'tracegate.yml', 'gate.yml')
    const { signal, evidence } = runAgainstMain(workspace, 'gate.yml')
    expect([signal.decision, evidence.base.spent]).toEqual(['NO_GO', { t: [0] }])
  })
})

describe('`show_values` before approval', () => {
  const SHOW_VALUES_CHANGE = { 'b.csv': EDITED, 'tracegate.yml': createConfig({ show_values: true }) }
  const CELL_VALUES = /918273|zq-secret/
  const addApproval = () =>
    github.reviews.push({ user: { login: 'wanda', type: 'User' }, state: 'APPROVED', commit_id: github.head })

  test('shows no value in any output, and shows them once approved', async () => {
    const pull = openPullRequest(github, BASE, SHOW_VALUES_CHANGE)
    const pending = await runStep(pull.checkOut(), pull.event)
    expect(JSON.stringify([pending, github.comments])).not.toMatch(CELL_VALUES)
    expect(pending.summary).toContain('Values of `t` are withheld until approval')
    addApproval()
    const { summary } = await runStep(pull.checkOut(), pull.event)
    expect(summary).toMatch(CELL_VALUES)
    expect(summary).not.toContain('withheld')
  })

  test('shows no value if the approval is withdrawn during the run', async () => {
    const pull = openPullRequest(github, BASE, SHOW_VALUES_CHANGE)
    addApproval()
    github.intercept = (route) => {
      if (route.endsWith('permission')) github.reviews[0].state = 'DISMISSED'
    }
    const step = await runStep(pull.checkOut(), pull.event)
    expect(step.text.match(/"step":"comparison"/g)).toHaveLength(2)
    expect(step.outputs.approval).toBe('PENDING')
    expect(JSON.stringify([step, github.comments])).not.toMatch(CELL_VALUES)
  })

  test('still shows the columns that the base allows', () => {
    const workspace = createRepository({ ...BASE, 'tracegate.yml': createConfig({ show_values: ['price'] }) })
    writeFiles(workspace, SHOW_VALUES_CHANGE)
    const { text } = runAgainstMain(workspace)
    expect([text.includes('918273'), text.includes('zq-secret')]).toEqual([true, false])
  })

  test.each([
    ['a base without the config', { 'a.csv': STOCK }],
    ['an invalid base config', { ...BASE, 'tracegate.yml': '{' }],
  ])('shows no value with %s', (_, base) => {
    const workspace = createRepository(base)
    writeFiles(workspace, SHOW_VALUES_CHANGE)
    const { text, evidence } = runAgainstMain(workspace)
    expect(evidence).toMatchObject({ errors: [], base: { values_withheld: ['t'] } })
    expect(text).not.toMatch(CELL_VALUES)
  })

  test('shows no value if the base commit cannot be fetched', async () => {
    const pull = openPullRequest(github, { ...BASE, ...SHOW_VALUES_CHANGE }, { 'README.md': '' })
    github.repository = undefined
    const step = await runStep(pull.checkOut(), pull.event)
    expect(step.evidence).toMatchObject({ errors: [], base: { values_withheld: ['t'] } })
    expect(JSON.stringify(step)).not.toMatch(CELL_VALUES)
  })

  test("shows no value if the candidate's query file is edited", () => {
    const candidate = { sqlite_script: 's.sql', query_file: 'q.sql' }
    const workspace = createRepository({
      'a.csv': 'id,state\n1,NEW\n',
      's.sql': "create table s (id, state, ssn); insert into s values (1, 'USED', 'zq-secret')",
      'q.sql': 'select id, state from s',
      'tracegate.yml': createConfig({ candidate, show_values: ['state'] }),
    })
    expect(runAgainstMain(workspace).text).toContain('USED')
    workspace.write('q.sql', 'select id, ssn as state from s')
    const { text, signal } = runAgainstMain(workspace)
    expect([signal.blocking_reasons[0].code, CELL_VALUES.test(text)]).toEqual(['changed-values', false])
  })
})

describe('the default comment id', () => {
  const { t } = createConfig().comparisons
  const FILES = { ...BASE, 'tracegate.yml': { comparisons: { t, u: t } } }
  const runOnly = (only, env) =>
    runStep(
      createWorkspace(FILES),
      createPullRequestEvent(),
      { only },
      { GITHUB_WORKFLOW: 'CI', GITHUB_ACTION: '__o_gate', ...env },
    )

  test('is separate for each step and workflow, and independent of `only`', async () => {
    for (const only of ['t', 'u', '']) await runOnly(only)
    expect(github.comments).toHaveLength(1)
    await runOnly('u', { GITHUB_ACTION: '__o_gate_2' })
    await runOnly('u', { GITHUB_WORKFLOW: 'Nightly' })
    expect(github.comments).toHaveLength(3)
  })

  test('updates a comment posted by version 0.7.0', async () => {
    github.addComment(`${formatMarker('gate tracegate.yml t', { commit: '', runId: 1 })}\nOutdated`, BOT)
    for (const only of ['t', 'u']) await runOnly(only)
    expect(github.comments.map(({ body }) => body)).toEqual([expect.stringContaining('rows of `u`')])
  })
})

test('an input `base` that git cannot resolve is an error', async () => {
  expect(await runStep(createWorkspace(BASE), createPullRequestEvent(), { base: 'mian' })).toMatchObject({
    status: 1,
    evidence: { errors: [{ code: 'usage-error', message: expect.stringContaining('`mian`') }] },
  })
})
