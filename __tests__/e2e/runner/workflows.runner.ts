import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals'
import { chmodSync, cpSync } from 'node:fs'
import { join } from 'node:path'
import { parse, stringify } from 'yaml'
import { readCodeBlocks, readProjectFile, readRecipe } from '../../support/docs.ts'
import { commitFiles } from '../../support/git.ts'
import { startGitHub } from '../../support/github-server.ts'
import { openPullRequest } from '../../support/pull-request.ts'
import { CLI, createConfig, createWorkspace, ROOT, STOCK } from '../../support/workspace.ts'
import { runWorkflow } from './act.ts'

jest.setTimeout(180_000)

let github
beforeEach(async () => {
  github = await startGitHub()
})
afterEach(() => github.stop())

const README = readCodeBlocks('README.md', 'yaml').find((text) => parse(text).jobs)
const BASE = { 'a.csv': STOCK, 'b.csv': STOCK, 'tracegate.yml': createConfig() }
const BROKEN = { 'b.csv': STOCK.replace('4.00', '5.00') }

const runGateWorkflow = (pull, { workflow = README, event = 'pull_request', depth = 1 } = {}) =>
  runWorkflow(pull.checkOut(depth), github, { workflow, event, payload: { action: 'opened', ...pull.event } })

const getHeadlines = () => github.comments.map(({ body }) => /\*\*(.*)\*\*/.exec(body)[1])

/** Verifies the uploaded bundle in another job of the same workflow run. */
function downloadAndVerify({ artifacts }) {
  const steps = [
    { uses: 'actions/download-artifact@v5', with: { path: 'bundle' } },
    { run: `node ${CLI} verify bundle` },
  ]
  const workflow = stringify({ on: 'push', jobs: { audit: { 'runs-on': 'ubuntu-latest', steps } } })
  return runWorkflow(createWorkspace(), github, { workflow, event: 'push', payload: {}, artifacts })
}

describe("the README's workflow", () => {
  test.each([
    ['passes equal data', { 'notes.txt': 'x' }, true, 'GO: no difference in 3 rows of `t`'],
    ['fails changed data', BROKEN, false, 'NO_GO: `price` changed in 1 of 3 rows of `t`'],
  ])('%s, comments, and uploads a bundle that verifies', async (_, change, passed, headline) => {
    const run = await runGateWorkflow(openPullRequest(github, BASE, change))
    expect(run).toMatchObject({ passed })
    expect(getHeadlines()).toEqual([headline])
    expect(github.comments[0].body).toContain('[evidence](')
    expect(await downloadAndVerify(run)).toMatchObject({
      passed: true,
      log: expect.stringMatching(new RegExp(`passed verification.* ${headline.split(':')[0]}\\b`, 'is')),
    })
  })

  test('blocks a gate change until a review approves it, and updates its one comment', async () => {
    const pull = openPullRequest(github, BASE, { ...BROKEN, 'tracegate.yml': createConfig({ ignore: ['price'] }) })
    expect(await runGateWorkflow(pull)).toMatchObject({ passed: false })
    github.permissions.mei = 'write'
    github.reviews.push({ state: 'APPROVED', commit_id: pull.head, user: { login: 'mei', type: 'User' } })
    expect(await runGateWorkflow(pull, { event: 'pull_request_review' })).toMatchObject({ passed: true })
    expect(github.comments.map(({ body }) => body)).toEqual([expect.stringContaining('`mei` approved')])
  })

  test("is commented on for a fork by the recipe's second workflow", async () => {
    const pull = openPullRequest(github, BASE, BROKEN, { from: 'visitor/data' })
    github.intercept = (route) => /POST .*comments/.test(route) && [403, { message: 'No' }]
    const { passed, artifacts } = await runGateWorkflow(pull)
    expect([passed, getHeadlines()]).toEqual([false, []])
    github.intercept = undefined

    const workflow_run = { id: 1, conclusion: 'failure', html_url: `${github.serverUrl}/acme/data/actions/runs/1` }
    const payload = { workflow_run: { ...workflow_run, head_sha: pull.head, head_branch: 'feature' } }
    const [workflow] = readRecipe('Commenting on forks')
    expect(
      await runWorkflow(createWorkspace(), github, { workflow, event: 'workflow_run', payload, artifacts }),
    ).toMatchObject({
      passed: true,
    })
    expect(getHeadlines()).toEqual([expect.stringMatching(/^NO_GO/)])
  })
})

describe.each(['A golden file', 'A file against its earlier version', 'Base and head on the same inputs'])(
  'the recipe "%s"',
  (title) => {
    const INVOICES = 'invoice_id,amount\n1,10.50\n2,7.00\n'
    const createExportScript = (filter) => `#!/bin/sh\nsed '${filter}' "$1/invoices.csv"\n`

    test.each([
      ['GO', 's/x/y/', `${INVOICES}3,1.00\n`],
      ['NO_GO', 's/10.50/11.00/', INVOICES.replace('10.50', '11.00')],
    ])('gives %s', async (decision, filter, data) => {
      const [config, steps] = readRecipe(title)
      const invoiceFiles = Object.fromEntries(
        ['inputs', 'golden', 'data'].map((directory) => [`${directory}/invoices.csv`, INVOICES]),
      )
      const prepare = (origin) => {
        origin.write('export.sh', createExportScript(''))
        chmodSync(origin.path('export.sh'), 0o755)
      }
      const change = { 'export.sh': createExportScript(filter), 'data/invoices.csv': data }
      const pull = openPullRequest(github, { ...invoiceFiles, 'tracegate.yml': config }, change, { prepare })
      const workflow = parse(README)
      workflow.jobs.gate.steps = parse(steps)
      const depth = workflow.jobs.gate.steps[0].with?.['fetch-depth']
      expect(await runGateWorkflow(pull, { workflow: stringify(workflow), depth })).toMatchObject({
        passed: decision === 'GO',
      })
      expect(getHeadlines()).toEqual([expect.stringMatching(new RegExp(`^${decision}:`))])
    })
  },
)

test("this repository's smoke job passes on Linux", async () => {
  const workspace = createWorkspace()
  cpSync(join(ROOT, '.build'), workspace.dir, { recursive: true })
  for (const directory of ['fixtures', 'scripts'])
    cpSync(join(ROOT, directory), workspace.path(directory), { recursive: true })
  commitFiles(workspace, { 'package.json': { type: 'module' } })
  const workflow = readProjectFile('.github/workflows/ci.yml')
  const args = ['--job', 'smoke', '--matrix', 'os:ubuntu-latest']
  expect(await runWorkflow(workspace, github, { workflow, event: 'push', payload: {}, args })).toMatchObject({
    passed: true,
    log: expect.stringContaining('The CLI works'),
  })
})
