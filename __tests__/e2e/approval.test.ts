import { afterEach, beforeEach, describe, expect, test } from '@jest/globals'
import { verifyBundle } from '../../src/evidence/verification.ts'
import { runGit } from '../support/git.ts'
import { AUTHOR, startGitHub, TOKEN } from '../support/github-server.ts'
import { expectGolden } from '../support/golden.ts'
import { openPullRequest } from '../support/pull-request.ts'
import { runAction } from '../support/runner.ts'
import { createConfig, STOCK } from '../support/workspace.ts'

let github
beforeEach(async () => {
  github = await startGitHub()
  github.permissions = { [AUTHOR]: 'admin', wanda: 'write', ada: 'admin', rita: 'read', 'helper[bot]': 'write' }
})
afterEach(() => github.stop())

const RENAMED = STOCK.replaceAll('NEW', 'MINT')
const BASE = { 'a.csv': STOCK, 'b.csv': STOCK, 'tracegate.yml': createConfig() }
const LOOSENED = { 'b.csv': RENAMED, 'tracegate.yml': createConfig({ ignore: ['state'] }) }
const ACCEPT_ENTRY = {
  kind: 'changed-values',
  column: 'state',
  max: 2,
  reason: 'NEW is now MINT',
  expires: '2099-01-01',
}

function addReview(login, state = 'APPROVED', commit = github.head) {
  github.reviews.push({
    user: login && { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' },
    state,
    commit_id: commit,
  })
}

async function runStep(pull, { workspace = pull.checkOut(), inputs = {}, ...options } = {}) {
  const step = await runAction(workspace, github, {
    event: pull.event,
    ...options,
    inputs: { 'upload-artifact': 'false', ...inputs },
  })
  const evidence = workspace.json('tracegate-evidence/evidence.json')
  expect(verifyBundle(workspace.path('tracegate-evidence'))).not.toHaveProperty('errors')
  expect(step.log + JSON.stringify(evidence)).not.toMatch(new RegExp(`${TOKEN}|${btoa(`x-access-token:${TOKEN}`)}`))
  return { ...step, evidence, signal: evidence.release_signal }
}

describe('the golden comment for each review state', () => {
  const createAcceptingFiles = (entry) => ({
    'b.csv': RENAMED,
    'tracegate.yml': createConfig({ accept: [{ ...ACCEPT_ENTRY, ...entry }] }),
  })
  const addApproval = () => addReview('wanda')
  test.each([
    ['gate-change', BASE, LOOSENED, () => {}, {}, [1, 'CONDITIONAL_GO']],
    ['gate-change-approved', BASE, LOOSENED, addApproval, {}, [0, 'CONDITIONAL_GO']],
    [
      'changes-requested',
      BASE,
      LOOSENED,
      () => [addApproval(), addReview('ada', 'CHANGES_REQUESTED')],
      {},
      [1, 'CONDITIONAL_GO'],
    ],
    [
      'gate-changes-no-go',
      BASE,
      {
        'a.csv': RENAMED,
        'b.csv': RENAMED.replace('4.00', '4'),
        'tracegate.yml': createConfig({ risk: 'LOW', ignore: ['remark'] }),
      },
      addApproval,
      {},
      [1, 'NO_GO'],
    ],
    ['accepted', BASE, createAcceptingFiles({}), () => {}, {}, [1, 'CONDITIONAL_GO']],
    [
      'accepted-lasting',
      { ...BASE, ...createAcceptingFiles({ lasting: true }) },
      { 'README.md': '' },
      () => {},
      {},
      [0, 'CONDITIONAL_GO'],
    ],
    ['acceptance-spent', { ...BASE, ...createAcceptingFiles({}) }, { 'README.md': '' }, () => {}, {}, [1, 'NO_GO']],
    [
      'acceptance-expired',
      { ...BASE, ...createAcceptingFiles({ expires: '2020-01-01' }) },
      { 'README.md': '' },
      () => {},
      {},
      [1, 'NO_GO'],
    ],
    [
      'tolerated',
      { ...BASE, 'tracegate.yml': createConfig({ tolerate: ['unexpected-rows'] }) },
      { 'b.csv': `${STOCK}4,1,NEW,\n` },
      () => {},
      {},
      [0, 'GO'],
    ],
    ['new-config', { 'README.md': '' }, BASE, () => {}, {}, [0, 'CONDITIONAL_GO']],
    ['base-unreadable', BASE, { 'README.md': '' }, () => (github.repository = undefined), {}, [1, 'CONDITIONAL_GO']],
    ['approval-always', BASE, { 'README.md': '' }, () => {}, { 'require-approval': 'always' }, [1, 'GO']],
    ['go-approved', BASE, { 'README.md': '' }, addApproval, { 'require-approval': 'always' }, [0, 'GO']],
  ])('%s', async (name, base, change, setUp, inputs, outcome) => {
    const pull = openPullRequest(github, base, change)
    setUp()
    const { status, outputs, errors } = await runStep(pull, { inputs })
    expect([status, outputs.decision]).toEqual(outcome)
    expect(errors.length > 0).toBe(status === 1)
    expectGolden(name, github.comments[0].body)
  })
})

describe('a gate change', () => {
  const OLD_COMMIT = 'c'.repeat(40)
  test.each([
    ['a writer', [['wanda']], ['wanda']],
    ['two writers', [['wanda'], ['ada']], ['ada', 'wanda']],
    ['a writer who then comments', [['wanda'], ['wanda', 'COMMENTED'], ['wanda', 'PENDING']], ['wanda']],
    ['a writer who first requested changes', [['wanda', 'CHANGES_REQUESTED', OLD_COMMIT], ['wanda']], ['wanda']],
    ["a writer, despite a reader's change request", [['wanda'], ['rita', 'CHANGES_REQUESTED']], ['wanda']],
    ['a writer, after a change request was dismissed', [['ada', 'DISMISSED'], ['wanda']], ['wanda']],
    ['a writer, after many comments', [...Array(150).fill(['rita', 'COMMENTED']), ['wanda']], ['wanda']],
    ['the author', [[AUTHOR]], undefined],
    ['a bot', [['helper[bot]']], undefined],
    ['a reader', [['rita']], undefined],
    ['a non-collaborator', [['mallory']], undefined],
    ['a deleted account', [[null]], undefined],
    ['a writer, for an earlier commit', [['wanda', 'APPROVED', OLD_COMMIT]], undefined],
    ['a writer who then requests changes', [['wanda'], ['wanda', 'CHANGES_REQUESTED']], undefined],
    ['a writer whose latest review was dismissed', [['wanda'], ['wanda', 'DISMISSED']], undefined],
    [
      'a writer, with an unresolved change request',
      [['ada', 'CHANGES_REQUESTED', OLD_COMMIT], ['ada', 'COMMENTED'], ['wanda']],
      undefined,
    ],
  ])('with the approval of %s', async (_, reviews, approvers) => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    for (const review of reviews) addReview(...review)
    const { status, outputs, signal } = await runStep(pull)
    expect([status, outputs.approval, outputs.decision]).toEqual([
      approvers ? 0 : 1,
      approvers ? 'APPROVED' : 'PENDING',
      'CONDITIONAL_GO',
    ])
    expect([signal.human_approval.approved_by, signal.human_approval.commit]).toEqual([
      approvers,
      approvers && pull.head,
    ])
  })

  test.each([
    [/reviews/, 403, /pull-requests: read/],
    [/permission/, 500, /HTTP 500/],
  ])('stays pending if %s returns %i', async (pattern, status, expectedError) => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    addReview('wanda')
    github.intercept = (route) => pattern.test(route) && [status, { message: 'No' }]
    expect(await runStep(pull)).toMatchObject({ status: 1, errors: [expect.stringMatching(expectedError)] })
  })

  test('reports the next step, and passes with `require-approval: never`', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    expect((await runStep(pull)).errors).toEqual([expect.stringMatching(/write access.*lone maintainer/)])
    expect(await runStep(pull, { inputs: { 'require-approval': 'never' } })).toMatchObject({
      status: 0,
      signal: { gate_changes: [{ column: 'state' }] },
    })
  })

  test('that is approved still fails on `fail-on: conditional-go`', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    addReview('wanda')
    expect((await runStep(pull, { inputs: { 'fail-on': 'conditional-go' } })).status).toBe(1)
  })
})

describe('the base commit is found', () => {
  const IGNORE_GATE_CHANGE = { gate_changes: [{ message: 'now ignores `state` in `t`' }] }

  test('from a shallow checkout, which is not modified', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    const workspace = pull.checkOut()
    const readGitState = () => [
      runGit(workspace, 'for-each-ref'),
      runGit(workspace, 'rev-parse', 'HEAD'),
      runGit(workspace, 'diff'),
      workspace.read('.git/config'),
    ]
    const before = readGitState()
    expect(() => runGit(workspace, 'cat-file', '-e', pull.tip)).toThrow()
    const { signal, evidence } = await runStep(pull, { workspace })
    expect(signal).toMatchObject(IGNORE_GATE_CHANGE)
    expect(evidence.run.commits).toEqual({
      head: pull.head,
      base: pull.tip,
      checkout: pull.merge,
      parents: [pull.tip, pull.head],
    })
    expect(readGitState()).toEqual(before)
  })

  test.each([
    ['valid', TOKEN, ''],
    ['stale', 'stale', TOKEN],
  ])('if the checkout persisted %s credentials', async (_, persistedToken, token) => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    const workspace = pull.checkOut()
    runGit(
      workspace,
      'config',
      `http.${github.serverUrl}/.extraheader`,
      `AUTHORIZATION: basic ${btoa(`x-access-token:${persistedToken}`)}`,
    )
    expect((await runStep(pull, { workspace, inputs: { 'github-token': token } })).signal).toMatchObject(
      IGNORE_GATE_CHANGE,
    )
  })

  test('after the base branch advanced, and its changes are not attributed to the pull request', async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' }, { since: LOOSENED })
    expect(await runStep(pull)).toMatchObject({
      status: 0,
      signal: { decision: 'GO' },
      evidence: { run: { commits: { base: pull.tip } } },
    })
  })

  test('for a fork, whose token cannot comment', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED, { from: 'visitor/data' })
    github.intercept = (route) => route.startsWith('POST') && [403, { message: 'No' }]
    expect(await runStep(pull)).toMatchObject({
      status: 1,
      signal: IGNORE_GATE_CHANGE,
      summary: expect.stringContaining('now ignores'),
    })
    addReview('wanda')
    expect((await runStep(pull)).status).toBe(0)
  })

  test("in a merge queue, where the pull request's approval applies", async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    const head_ref = `refs/heads/gh-readonly-queue/release/pr-1-x/pr-7-${pull.tip}`
    const event = { merge_group: { head_sha: pull.merge, base_sha: pull.tip, head_ref } }
    expect(await runStep(pull, { event })).toMatchObject({ status: 1, signal: IGNORE_GATE_CHANGE })
    addReview('wanda')
    expect(await runStep(pull, { event })).toMatchObject({
      status: 0,
      signal: { human_approval: { commit: pull.head } },
    })
    expect(github.comments).toEqual([])
  })

  test('unless the merge group has no base, which is a gate change', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    expect(await runStep(pull, { event: { merge_group: { head_sha: pull.merge } } })).toMatchObject({
      status: 1,
      signal: { gate_changes: [{ code: 'base-unreadable' }] },
    })
  })

  test('for a manual run, which does not use an approval of another commit', async () => {
    const pull = openPullRequest(github, BASE, LOOSENED)
    addReview('wanda')
    const runManually = (GITHUB_SHA) =>
      runStep(pull, { event: {}, inputs: { 'pull-request': '7' }, env: { GITHUB_SHA } })
    expect(await runManually(pull.head)).toMatchObject({ status: 0, signal: IGNORE_GATE_CHANGE })
    addReview('ada', 'APPROVED', 'd'.repeat(40))
    expect((await runManually('d'.repeat(40))).errors).toEqual([
      expect.stringContaining("not for the pull request's head"),
    ])
  })

  test('unless the fetch fails, which is a gate change', async () => {
    const pull = openPullRequest(github, BASE, { 'README.md': '' })
    github.repository = undefined
    expect(await runStep(pull)).toMatchObject({ status: 1, signal: { gate_changes: [{ code: 'base-unreadable' }] } })
  })
})

test('the comment warns if the checkout is neither the head nor a merge of it', async () => {
  const pull = openPullRequest(github, BASE, { 'b.csv': RENAMED })
  const workspace = pull.checkOut(0)
  runGit(workspace, 'checkout', '--quiet', pull.tip)
  await runStep(pull, { workspace, inputs: { 'allow-other-checkout': 'true' } })
  expectGolden('other-checkout', github.comments[0].body)
})

test('`always` fails a run that has no pull request', async () => {
  const pull = openPullRequest(github, BASE, { 'README.md': '' })
  const step = await runStep(pull, { event: {}, inputs: { 'require-approval': 'always' } })
  expect(step).toMatchObject({ status: 1, errors: [expect.stringContaining('no pull request')] })
})

test('`vars` and `only` are applied, and a change of `only` updates the comment', async () => {
  const { t } = createConfig({ baseline: '${OLD}.csv', candidate: '${NEW}.csv' }).comparisons
  const pull = openPullRequest(
    github,
    { ...BASE, 'tracegate.yml': { comparisons: { t, u: t, v: t } } },
    { 'README.md': '' },
  )
  expect((await runStep(pull, { inputs: { vars: 'OLD=a\n  NEW=b\n', only: 't\nu\n' } })).signal).toMatchObject({
    decision: 'GO',
    left_out: ['v'],
  })
  expect((await runStep(pull, { inputs: { vars: 'OLD=a, NEW=b', only: 'v, u' } })).signal).toMatchObject({
    decision: 'GO',
    left_out: ['t'],
  })
  expect(github.comments).toHaveLength(1)
})
