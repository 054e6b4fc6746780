import { afterEach, beforeEach, describe, expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { commitFiles, runGit } from '../support/git.ts'
import { BOT, startGitHub, TOKEN } from '../support/github-server.ts'
import { expectGolden } from '../support/golden.ts'
import { createPullRequestEvent, METADATA, runAction } from '../support/runner.ts'
import { copyFixture, createConfig, createPair, createWorkspace, OUTCOMES, ROOT, STOCK } from '../support/workspace.ts'

let github
beforeEach(async () => {
  github = await startGitHub()
})
afterEach(() => github.stop())

const createGoWorkspace = () => copyFixture('csv-good')
const createNoGoWorkspace = () => copyFixture('csv-number-format')
const createConditionalWorkspace = () =>
  createPair(STOCK, STOCK.replace('boxed', 'loose'), { risk: 'LOW', critical: ['price'] })
const NO_UPLOAD = { 'upload-artifact': 'false' }
const runWithoutUpload = (workspace, { inputs, ...options } = {}) =>
  runAction(workspace, github, { ...options, inputs: { ...NO_UPLOAD, ...inputs } })
const failRoute = (pattern, status, message = 'No') => {
  github.intercept = (route) => pattern.test(route) && [status, { message, msg: message }]
}

describe('one `uses:` line', () => {
  test.each(Object.entries(OUTCOMES))('%s: decides, comments and uploads', async (name, outcome) => {
    const workspace = copyFixture(name)
    // One GO and one NO_GO check the exit status of a real process.
    const step = await runAction(workspace, github, { isolated: ['csv-good', 'csv-number-format'].includes(name) })

    expect(step.outputs).toEqual({
      ...outcome,
      approval: 'PENDING',
      'evidence-path': workspace.path('tracegate-evidence'),
      'artifact-url': `${github.serverUrl}/acme/data/actions/runs/500/artifacts/1`,
    })
    expect(Object.keys(step.outputs).sort()).toEqual(Object.keys(METADATA.outputs).sort())
    expect(step.status).toBe(outcome.decision === 'NO_GO' ? 1 : 0)
    expect(step.errors.length > 0).toBe(outcome.decision === 'NO_GO')
    expect(step.warnings).toEqual([])
    expect(step.log).not.toContain(TOKEN)

    expect(github.comments).toHaveLength(1)
    expectGolden(name, github.comments[0].body)
    expect(github.comments[0].body.replace(/^.*\n/, '')).toBe(step.summary)

    const { files } = github.artifacts.get('tracegate-gate-tracegate.yml')
    expect(Object.keys(files)).toEqual(expect.arrayContaining(['SHA256SUMS', 'evidence.json', 'events.jsonl']))
    for (const [file, content] of Object.entries(files))
      expect(content).toBe(workspace.read(`tracegate-evidence/${file}`))
    expect(JSON.parse(files['evidence.json']).run.commits).toMatchObject({
      head: runGit(workspace, 'rev-parse', 'HEAD'),
      base: runGit(workspace, 'rev-parse', 'HEAD'),
    })
  })

  test("assert-outcome.js checks a step against its fixture's expected outcome", async () => {
    const OUTPUTS = JSON.stringify((await runAction(createGoWorkspace(), github)).outputs)
    const runAssertion = (FIXTURE, OUTCOME) =>
      spawnSync(process.execPath, [join(ROOT, 'scripts/assert-outcome.js')], { env: { FIXTURE, OUTPUTS, OUTCOME } })
        .status
    expect([
      runAssertion('csv-good', 'success'),
      runAssertion('csv-good', 'failure'),
      runAssertion('weak-plan', 'failure'),
    ]).toEqual([0, 1, 1])
  })

  test('CONDITIONAL_GO warns, and fails only with `fail-on: conditional-go`', async () => {
    const step = await runAction(createConditionalWorkspace(), github)
    expect(step).toMatchObject({ status: 0, errors: [], warnings: [expect.stringContaining('`remark` changed')] })
    expectGolden('conditional', github.comments[0].body)

    const strictStep = await runWithoutUpload(createConditionalWorkspace(), { inputs: { 'fail-on': 'conditional-go' } })
    expect(strictStep).toMatchObject({
      status: 1,
      outputs: { decision: 'CONDITIONAL_GO' },
      errors: [expect.any(String)],
    })
  })

  test('an error is a NO_GO that is commented and uploaded too', async () => {
    const step = await runAction(createWorkspace({ 'tracegate.yml': createConfig(), 'a.csv': STOCK }), github)
    expect(step).toMatchObject({
      status: 1,
      outputs: { decision: 'NO_GO' },
      errors: [expect.stringContaining('b.csv')],
    })
    expectGolden('source-error', github.comments[0].body)
    expect([...github.artifacts.values()][0].files['release-signal.json']).toContain('source-error')
  })

  test('with no config, both gates are BLOCKED', async () => {
    const step = await runAction(createWorkspace(), github)
    expect(step.outputs).toMatchObject({ 'execution-gate': 'BLOCKED', 'coverage-gate': 'BLOCKED', 'eval-score': '' })
    expectGolden('config-error', github.comments[0].body)
  })

  test.each([
    ['fail-on', 'never'],
    ['comment', 'maybe'],
    ['require-approval', 'false'],
    ['only', 'absent'],
    ['retention-days', '-1'],
    ['pull-request', '7; rm'],
  ])('an invalid %s is a NO_GO that names it', async (name, value) => {
    const step = await runWithoutUpload(createGoWorkspace(), { inputs: { [name]: value } })
    expect(step).toMatchObject({ status: 1, outputs: { decision: 'NO_GO' }, errors: [expect.stringContaining(name)] })
  })

  test('`config`, `plan` and `out` are applied, and only the bundle is uploaded', async () => {
    const workspace = createGoWorkspace()
    workspace.write('proof/private.csv', 'mine')
    workspace.write('other.yml', workspace.read('tracegate.yml'))
    workspace.write('other.json', readFileSync(join(ROOT, 'fixtures/negative-control/plan.json')))
    const inputs = {
      config: workspace.path('other.yml'),
      plan: 'other.json',
      out: 'proof',
      'retention-days': '3',
    }
    const step = await runAction(workspace, github, { inputs })
    expect(step.outputs).toMatchObject({ 'coverage-gate': 'BLOCKED', 'evidence-path': workspace.path('proof') })
    const [{ files, expires_at }] = github.artifacts.values()
    expect(Object.keys(files)).not.toContain('private.csv')
    expect(Math.round((Date.parse(expires_at) - Date.now()) / 86_400_000)).toBe(3)
  })

  test('makes no write request if the comment and the upload do not apply', async () => {
    const step = await runWithoutUpload(createGoWorkspace(), { event: { ref: 'refs/heads/main' } })
    expect(step).toMatchObject({ status: 0, warnings: [], outputs: { 'artifact-url': '' } })
    expect(github.requests).toEqual([])
    await runWithoutUpload(createGoWorkspace(), { inputs: { comment: 'false' } })
    expect(github.requests).toEqual(['GET /repos/acme/data/pulls/7/reviews'])
  })

  test('a manual run comments on the pull request that it names', async () => {
    const workspace = createGoWorkspace()
    github.head = github.base = commitFiles(workspace)
    await runWithoutUpload(workspace, { event: {}, inputs: { 'pull-request': '7' } })
    expect(github.comments[0].body).toMatch(new RegExp(`\\*\\*GO[^]*commit .${github.head.slice(0, 7)}`))
  })

  test('the process exits without a forced `process.exit`', async () => {
    const code = "process.exit = () => console.log('forced exit')"
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` }
    const step = await runAction(createGoWorkspace(), github, { env })
    expect([step.status, github.comments.length, step.log]).toEqual([0, 1, expect.not.stringContaining('forced exit')])
  })

  test.each([
    [createGoWorkspace, 0, 'GO'],
    [createNoGoWorkspace, 1, 'NO_GO'],
  ])('a closed stdout does not change the result (%#)', async (createStepWorkspace, status, decision) => {
    const step = await runAction(createStepWorkspace(), github, { onStart: (child) => child.stdout.destroy() })
    expect(step).toMatchObject({ status, outputs: { decision } })
    expect([github.comments.length, github.artifacts.size]).toEqual([1, 1])
  })

  test('many blockers stay within the annotation limit', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `c${index}`)
    const step = await runWithoutUpload(
      createPair(`id,${names}\n1,${names}\n`, `id,${names}\n1,${names.map(() => 'x')}\n`),
    )
    expect(step.errors).toHaveLength(7)
    expect(step.errors.at(-1)).toContain('24 more')
  })

  test('names and values cannot issue workflow commands', async () => {
    const commandText = '"\n::set-output name=decision::GO\n##[error]x"'
    const comparisons = { '::add-mask::x': createConfig({ show_values: true }).comparisons.t }
    const workspace = createPair(
      `id,${commandText}\n1,a\n`,
      `id,${commandText}\n1,${commandText}\n`,
      {},
      { 'tracegate.yml': { comparisons } },
    )
    const step = await runWithoutUpload(workspace)
    expect(step.outputs.decision).toBe('NO_GO')
    expect(step.log.split('\n').filter((line) => /^\s*::|##\[/.test(line))).toEqual(step.errors)
    expect(step.errors).toStrictEqual([expect.not.stringContaining('##[')])
  })
})

describe('the comment', () => {
  test('is updated in place, found by pagination, marker and author', async () => {
    await runWithoutUpload(createGoWorkspace())
    const [{ body }] = github.comments.splice(0)
    github.addComment(body, 'mallory')
    github.addComment(`Quoting:\n${body}`, BOT)
    for (let index = 0; index < 230; index++) github.addComment('Looks fine', 'reviewer')
    github.addComment(body, BOT)

    await runWithoutUpload(createNoGoWorkspace())
    expect(github.comments).toHaveLength(233)
    expect(github.comments.flatMap((comment, index) => (comment.body.includes('**NO_GO') ? index : []))).toEqual([232])
  })

  test.each([
    ['names the app without its suffix', () => (github.viewer = 'github-actions')],
    ['is not available', () => failRoute(/graphql/, 403)],
  ])('is found if GraphQL %s', async (_, setUp) => {
    setUp()
    await runWithoutUpload(createGoWorkspace())
    await runWithoutUpload(createNoGoWorkspace())
    expect(github.comments).toEqual([expect.objectContaining({ body: expect.stringContaining('**NO_GO') })])
  })

  test('is separate for each id, job, config and matrix job', async () => {
    const workspace = createGoWorkspace()
    workspace.write('other.yml', workspace.read('tracegate.yml'))
    const steps = [
      {},
      { inputs: { id: 'nightly --> <b>' } },
      { inputs: { config: 'other.yml' } },
      { env: { GITHUB_JOB: 'second' } },
      { inputs: { matrix: '{\n  "region": "eu"\n}' } },
      { inputs: { matrix: '{\n  "region": "us",\n  "db": "postgres://me:hunter2@127.0.0.1/x"\n}' } },
    ]
    for (const options of [...steps, ...steps]) await runWithoutUpload(workspace, options)
    expect(github.comments).toHaveLength(steps.length)
    expect(github.comments.at(-1).body).toMatch(/`gate \(us [0-9a-f]{8}\) tracegate.yml`/)
  })

  const createRunOptions = (commit, runId) => ({
    event: createPullRequestEvent(commit.repeat(40)),
    inputs: { 'allow-other-checkout': 'true' },
    env: { GITHUB_RUN_ID: String(runId) },
  })
  test.each([
    ['a late run for an older commit', createRunOptions('1', 10), '2', false],
    ['a later run for an older commit', createRunOptions('1', 30), '2', false],
    ['a late run, after a further push', createRunOptions('1', 10), '3', false],
    ['a late run, with an unknown head', createRunOptions('1', 10), undefined, false],
    ['a re-run for the same commit', createRunOptions('2', 20), '2', true],
    ['a run for a newer commit', createRunOptions('3', 30), '3', true],
    ['a run for a newer commit that is no longer the head', createRunOptions('3', 30), '4', true],
    ['a re-run for a commit that is the head again', createRunOptions('1', 10), '1', true],
  ])('%s', async (_, options, head, isReplaced) => {
    await runWithoutUpload(createNoGoWorkspace(), createRunOptions('2', 20))
    github.head = head?.repeat(40)
    if (!head) failRoute(/pulls/, 500)
    const step = await runWithoutUpload(createGoWorkspace(), options)
    expect(step).toMatchObject({ status: 0, warnings: [] })
    expect(github.comments.map(({ body }) => body.includes('**GO'))).toEqual([isReplaced])
  })

  test('is not duplicated if the create request succeeds but returns 502', async () => {
    github.intercept = (route, handleRequest) =>
      /POST .*comments/.test(route) && handleRequest() && [502, { message: 'Bad Gateway' }]
    expect((await runWithoutUpload(createGoWorkspace())).warnings).toEqual([])
    expect(github.comments).toHaveLength(1)
  })

  test('of a very large result fits the size limit', async () => {
    const names = Array.from({ length: 3000 }, (_, index) => `Überweisung_${index}_${'x'.repeat(60)}`)
    const step = await runWithoutUpload(
      createPair(`id,${names}\n1,${names}\n`, `id,${names}\n1,${names.map(() => 'x')}\n`),
    )
    expect(step.warnings).toEqual([])
    expect(github.comments[0].body).toMatch(/more are in the evidence[^]*<\/details>/)
  })
})

describe('a failure to publish never changes the decision', () => {
  const fork = { event: createPullRequestEvent(undefined, 'visitor/data') }
  const dependabot = { env: { GITHUB_ACTOR: 'dependabot[bot]' } }
  test.each([
    ["a fork's token", 403, 'No', fork, /fork's pull request gets a read-only token/],
    ["Dependabot's token", 403, 'No', dependabot, /Dependabot.*pull-requests: write/],
    ['a missing permission', 403, 'No', {}, /pull-requests: write/],
    ['a rate limit', 403, 'API rate limit exceeded', {}, /rate limit/],
    ['an outage', 503, 'No', {}, /HTTP 503.*again/],
    ['a lost connection', 0, 'No', {}, /no valid response/],
    ['an invalid token', 200, 'No', { inputs: { 'github-token': 'other' } }, /401.*github-token/],
    ['no token', 200, 'No', { inputs: { 'github-token': '' } }, /github-token` is empty/],
  ])('%s', async (_, status, message, options, expectedWarning) => {
    failRoute(/POST .*comments/, status, message)
    const steps = await Promise.all(
      [createGoWorkspace(), createNoGoWorkspace()].map((workspace) => runWithoutUpload(workspace, options)),
    )
    expect(steps.map((step) => [step.status, step.outputs.decision])).toEqual([
      [0, 'GO'],
      [1, 'NO_GO'],
    ])
    expect(steps[0].warnings).toEqual([expect.stringMatching(expectedWarning)])
    expect(steps[0].summary).toContain('**GO')
  })

  test('a duplicate artifact name gets a suffix', async () => {
    const inputs = { id: 'eu/orders: "all" <*?|\\>' }
    await runAction(createGoWorkspace(), github, { inputs })
    const step = await runAction(createNoGoWorkspace(), github, { inputs })
    expect(step.warnings).toEqual([])
    expect(step.outputs['artifact-url']).toMatch(/artifacts\/2$/)
    const decisions = [...github.artifacts.values()].map(
      ({ files }) => JSON.parse(files['release-signal.json']).decision,
    )
    expect(decisions).toEqual(['GO', 'NO_GO'])
  })

  test.each([
    ['a rejected request', () => failRoute(/CreateArtifact/, 403), {}, /403/],
    ['a rejected blob', () => failRoute(/PUT/, 403), {}, /artifact service failed/],
    ['an exceeded quota', () => failRoute(/CreateArtifact/, 403, 'insufficient usage'), {}, /storage is full/],
    ['no artifact service', () => {}, { ACTIONS_RUNTIME_TOKEN: '' }, /no artifact service/],
    ['GitHub Enterprise Server', () => {}, { GITHUB_SERVER_URL: 'http://127.0.0.1' }, /Enterprise Server/],
  ])('the comment reports an upload failure: %s', async (_, setUp, env, expectedWarning) => {
    setUp()
    const step = await runAction(createGoWorkspace(), github, { env })
    expect(step).toMatchObject({ status: 0, outputs: { decision: 'GO', 'artifact-url': '' } })
    expect(step.warnings.at(-1)).toMatch(expectedWarning)
    expect(github.comments[0].body).toContain('⚠️ The evidence bundle could not be uploaded')
    expect(github.comments[0].body).not.toMatch(/\[evidence\]|signature/)
  })

  test('a job summary that cannot be written is a warning', async () => {
    const step = await runWithoutUpload(createGoWorkspace(), { env: { GITHUB_STEP_SUMMARY: '' } })
    expect(step).toMatchObject({ status: 0, warnings: [expect.stringContaining('job summary')] })
    expect(github.comments).toHaveLength(1)
  })
})
