import { afterEach, beforeEach, describe, expect, test } from '@jest/globals'
import { execFileSync } from 'node:child_process'
import { chmodSync, rmSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { parse } from 'yaml'
import { rederiveEvidence } from '../../src/plan/rederive.ts'
import { getOrInsert } from '../../src/schema/maps.ts'
import { readCodeBlocks, readRecipe } from '../support/docs.ts'
import { commitFiles, GIT_ENV, runGit } from '../support/git.ts'
import { BOT, startGitHub } from '../support/github-server.ts'
import { expectGolden } from '../support/golden.ts'
import { openPullRequest } from '../support/pull-request.ts'
import { METADATA, runAction } from '../support/runner.ts'
import { tamperWithBundle } from '../support/tampering.ts'
import { createConfig, createWorkspace, STOCK } from '../support/workspace.ts'

let github
beforeEach(async () => {
  github = await startGitHub()
})
afterEach(() => github.stop())

const INVOICES = 'invoice_id,amount\n1,10.50\n2,7.00\n'
const createExportScript = (filter = '') => `#!/bin/sh\nsed '${filter}' "$1/invoices.csv"\n`
const PROJECT = { 'inputs/invoices.csv': INVOICES, 'export.sh': createExportScript() }
const REFACTORED = { 'export.sh': createExportScript('s/x/y/') }
const BROKEN = { 'export.sh': createExportScript('s/10.50/11.00/') }

/** Runs a recipe's steps for a pull request, with actions/checkout mocked. Returns the decision and exit status. */
async function runRecipe(title, base, change, prepare = () => {}) {
  const [config, steps] = readRecipe(title)
  const pull = openPullRequest(github, { ...base, 'tracegate.yml': config }, change, {
    prepare(origin) {
      prepare(origin)
      origin.write('export.sh', '')
      chmodSync(origin.path('export.sh'), 0o755)
    },
  })
  let workspace, step
  for (const { uses, run, with: inputs = {}, env = {} } of parse(steps)) {
    if (uses?.startsWith('actions/checkout@')) workspace = pull.checkOut(inputs['fetch-depth'])
    else if (uses)
      step = await runAction(workspace, github, {
        event: pull.event,
        inputs: { ...inputs, 'upload-artifact': 'false' },
      })
    else {
      // A pull request has no merge group, so each expression evaluates to its fallback.
      const stepVariables = Object.entries(env).map(([name, value]) => [
        name,
        /^\$\{\{ github.event.merge_group\S+ \|\| '(.*)' }}$/.exec(value)[1],
      ])
      const variables = { ...GIT_ENV, RUNNER_TEMP: createWorkspace().dir, ...Object.fromEntries(stepVariables) }
      execFileSync('bash', ['-e', '-c', run], { cwd: workspace.dir, env: variables, stdio: 'pipe' })
    }
  }
  return [step.outputs.decision, step.status]
}

const [GO, NO_GO, AWAITING_APPROVAL] = [
  ['GO', 0],
  ['NO_GO', 1],
  ['CONDITIONAL_GO', 1],
]

test.each([
  [REFACTORED, GO],
  [BROKEN, NO_GO],
  [{ ...BROKEN, 'golden/invoices.csv': INVOICES.replace('10.50', '11.00') }, AWAITING_APPROVAL],
])('a golden file: %j', async (change, outcome) => {
  expect(await runRecipe('A golden file', { ...PROJECT, 'golden/invoices.csv': INVOICES }, change)).toEqual(outcome)
})

test.each([
  [`${INVOICES}3,1.00\n`, GO],
  [INVOICES.replace('7.00', '7.10'), NO_GO],
])('the base commit: %j', async (text, outcome) => {
  expect(
    await runRecipe(
      'A file against its earlier version',
      { 'data/invoices.csv': INVOICES },
      { 'data/invoices.csv': text },
    ),
  ).toEqual(outcome)
})

test.each([
  [{ ...REFACTORED, 'inputs/invoices.csv': `${INVOICES}3,1.00\n` }, GO],
  [BROKEN, NO_GO],
  [{ ...BROKEN, 'inputs/invoices.csv': INVOICES.replace('1,10.50\n', '') }, NO_GO],
])('base and head on the same inputs: %j', async (change, outcome) => {
  expect(await runRecipe('Base and head on the same inputs', PROJECT, change)).toEqual(outcome)
})

test.each([
  [REFACTORED, GO],
  [BROKEN, NO_GO],
])('a frozen legacy export: %j', async (change, outcome) => {
  const tagLegacyExport = (origin) => {
    commitFiles(origin, {
      'legacy/RECHNUNG.CSV.gz': gzipSync(Buffer.from('Übersicht\r\nBELEG;BETRAG\r\n1;10,5\r\n2;7\r\n', 'latin1')),
    })
    runGit(origin, 'tag', '--message=Frozen', 'legacy-export')
    rmSync(origin.path('legacy'), { recursive: true })
  }
  expect(await runRecipe('A frozen legacy export', PROJECT, change, tagLegacyExport)).toEqual(outcome)
})

describe('commenting on forks', () => {
  const [downloadStep, relayStep] = parse(readRecipe('Commenting on forks')[0]).jobs.comment.steps

  const artifactsByIds = new Map()

  /** Runs the Action on `pull` once for each of `ids`, with a token that cannot comment, and returns the artifacts. */
  async function createForkArtifacts(pull, ids) {
    github.intercept = (route) => /POST .*comments/.test(route) && [403, { message: 'No' }]
    for (const id of ids) await runAction(pull.checkOut(), github, { event: pull.event, inputs: { id } })
    github.intercept = undefined
    return github.artifacts
  }

  /** Extracts the artifacts of a fork's run as actions/download-artifact does. Tests with the same `ids` share a run. */
  async function downloadForkArtifacts(ids) {
    const base = { 'a.csv': STOCK, 'b.csv': STOCK, 'tracegate.yml': createConfig() }
    const pull = openPullRequest(github, base, { 'b.csv': STOCK.replace('4.00', '5.00') }, { from: 'visitor/data' })
    const allArtifacts = await getOrInsert(artifactsByIds, ids.join(), () => createForkArtifacts(pull, ids))

    const runnerTemp = createWorkspace()
    const downloadPath = downloadStep.with.path.replace('${{ runner.temp }}/', '')
    const artifacts = [...allArtifacts].filter(([name]) => name.startsWith(downloadStep.with.pattern.slice(0, -1)))
    for (const [name, { files }] of artifacts) {
      const directory = `${downloadPath}/${artifacts.length > 1 ? name : ''}`
      for (const [file, content] of Object.entries(files)) runnerTemp.write(`${directory}/${file}`, content)
    }
    const workflow_run = {
      id: 500,
      html_url: `${github.serverUrl}/acme/data/actions/runs/500`,
      head_sha: pull.head,
      head_branch: 'feature',
    }
    const directory = relayStep.with.relay.replace('${{ runner.temp }}', runnerTemp.dir)
    const runRelay = (event = { workflow_run }) =>
      runAction(createWorkspace(), github, { event, inputs: { relay: directory }, env: { GITHUB_RUN_ID: '501' } })
    return { directory, runRelay }
  }

  test('posts one comment, marked as relayed', async () => {
    const { runRelay } = await downloadForkArtifacts(['gate'])
    expect([(await runRelay()).status, (await runRelay()).status, github.comments.length]).toEqual([0, 0, 1])
    expectGolden('relayed', github.comments[0].body)
  })

  test('posts one comment for each id, and no extra one for a re-run', async () => {
    await (await downloadForkArtifacts(['eu', 'us', 'eu'])).runRelay()
    expect([github.artifacts.size, github.comments.length]).toEqual([3, 2])
  })

  test("prevents a fork from adding markup, links or mentions, or overwriting another job's comment", async () => {
    const { directory, runRelay } = await downloadForkArtifacts(['gate'])
    await runAction(createWorkspace(), github, { inputs: { id: 'gate', 'upload-artifact': 'false' } })
    const originalBody = github.comments[0].body
    const text = '@octocat #1 https://a.example www.a.example [a](b) <img src=x>\n# Big'
    tamperWithBundle(directory, (evidence) => {
      evidence.run.version = text
      evidence.base.gate_changes = [{ code: text, message: text }]
      evidence.differential.comparisons.t.notes = [text, '# Big :x: GH-1', '    code', '1. one', '---']
      evidence.release_signal.human_approval = {
        required: true,
        status: 'APPROVED',
        approved_by: ['wanda'],
        commit: '',
      }
      Object.assign(evidence, rederiveEvidence(evidence))
    })
    expect((await runRelay()).status).toBe(0)
    expect(github.comments.map(({ user }) => user.login)).toEqual([BOT, BOT])
    expect(github.comments[0].body).toBe(originalBody)
    expect(github.comments[1].body).toContain('octocat')
    expect(github.comments[1].body.replace(/`[^`\n]+`/g, '')).not.toMatch(
      /@octocat|#1|https:\/\/|www\.|(?<!\\)(\[a|<img)|^(- )?# Big|:x:|GH-1|-  +code|- 1\.|- ---|approved/m,
    )
  })

  test.each([
    [
      'a bundle that fails verification',
      (directory) => tamperWithBundle(directory, (evidence) => (evidence.release_signal.decision = 'GO')),
      1,
      /failed verification/,
    ],
    [
      'a bundle of another commit',
      (directory) => tamperWithBundle(directory, (evidence) => (evidence.run.commits.head = 'f'.repeat(40))),
      1,
      /another commit/,
    ],
    ['no bundle', (directory) => rmSync(directory, { recursive: true }), 1, /does not exist/],
    ['an outdated head commit', () => (github.head = 'f'.repeat(40)), 0, /no open pull request/],
    ['a pull request that is not from a fork', () => (github.from = 'acme/data'), 0, /no open pull request/],
  ])('posts nothing for %s', async (_, setUp, status, expectedLog) => {
    const { directory, runRelay } = await downloadForkArtifacts(['gate'])
    setUp(directory)
    expect(await runRelay()).toMatchObject({ status, log: expect.stringMatching(expectedLog) })
    expect(github.comments).toEqual([])
  })

  test('fails on any other event, so that it cannot be mistaken for a passing gate', async () => {
    expect((await (await downloadForkArtifacts(['gate'])).runRelay({})).status).toBe(1)
  })
})

test('the steps in the docs use only declared inputs', () => {
  const documents = ['README.md', 'docs/action.md', 'docs/recipes.md', 'docs/plans.md']
    .flatMap((page) => readCodeBlocks(page, 'yaml'))
    .map((text) => parse(text))
  const steps = documents.flatMap((yaml) =>
    Array.isArray(yaml) ? yaml : Object.values(yaml.jobs ?? {}).flatMap((job) => job.steps),
  )
  const tracegateSteps = steps.filter(({ uses }) => uses?.includes('/tracegate@'))
  expect(tracegateSteps.length).toBeGreaterThan(6)
  expect(
    tracegateSteps.flatMap((step) => Object.keys(step.with ?? {})).filter((name) => !(name in METADATA.inputs)),
  ).toEqual([])
})
