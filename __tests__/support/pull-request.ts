import { appendFileSync, cpSync, rmSync } from 'node:fs'
import { getOrInsert } from '../../src/schema/maps.ts'
import { commitFiles, runGit } from './git.ts'
import { createPullRequestEvent } from './runner.ts'
import { createWorkspace } from './workspace.ts'

const MERGE_REF = 'refs/pull/7/merge'

// Copying a repository is much cheaper than running git to build it again.
const originCache = new Map()
const checkoutCache = new Map()

/**
 * Creates pull request 7 in the mock server's repository, with its test merge at `MERGE_REF`.
 * - `base` and `change` are the files of the base and head commits. `change` may be a function that edits the working
 *   tree and returns the files.
 * - `since` has the files committed to the base branch after the event's base.
 * - `from` is the head repository.
 * - `prepare` edits the repository before the base commit.
 */
export function openPullRequest(github, base, change, { since, from = 'acme/data', prepare } = {}) {
  const buildOrigin = () => createOrigin(base, change, since, prepare)
  const isCacheable = !prepare && typeof change !== 'function'
  const { template, eventBase, head, tip, merge } = isCacheable
    ? getOrInsert(originCache, JSON.stringify([base, change, since]), buildOrigin)
    : buildOrigin()
  const origin = isCacheable ? copyWorkspace(template) : template
  Object.assign(github, { repository: origin.dir, head, base: eventBase, from })

  /** Mimics actions/checkout with `persist-credentials: false`. A `depth` of 0 fetches the full history. */
  function checkOut(depth = 1, { serverUrl } = github) {
    const cacheKey = `${depth} ${origin.read(`.git/${MERGE_REF}`)}`
    const workspace = copyWorkspace(getOrInsert(checkoutCache, cacheKey, () => createCheckout(origin, depth)))
    const remote = `[remote "origin"]\nurl = ${serverUrl}/acme/data\nfetch = +refs/heads/*:refs/remotes/origin/*\n`
    appendFileSync(workspace.path('.git/config'), remote)
    return workspace
  }
  return { origin, head, tip, merge, event: createPullRequestEvent(head, from, eventBase), checkOut }
}

function createOrigin(base, change, since, prepare) {
  const origin = createWorkspace()
  runGit(origin, 'init', '--quiet', '--template=', '--initial-branch=main')
  prepare?.(origin)
  const eventBase = commitFiles(origin, base)
  runGit(origin, 'checkout', '--quiet', '--detach')
  const head = commitFiles(origin, typeof change === 'function' ? change(origin) : change)
  if (since) runGit(origin, 'checkout', '--quiet', 'main')
  const tip = since ? commitFiles(origin, since) : eventBase
  runGit(origin, 'checkout', '--quiet', '--detach', 'main')
  runGit(origin, '-c', 'maintenance.auto=false', 'merge', '--quiet', '--no-ff', '--no-edit', head)
  runGit(origin, 'update-ref', MERGE_REF, 'HEAD')
  appendFileSync(origin.path('.git/config'), '[uploadpack]\nallowAnySHA1InWant = true\n')
  return { template: origin, eventBase, head, tip, merge: origin.read(`.git/${MERGE_REF}`).trim() }
}

function createCheckout(origin, depth) {
  const workspace = createWorkspace()
  const depthOptions = depth > 0 ? [`--depth=${depth}`] : []
  runGit(workspace, 'init', '--quiet', '--template=')
  runGit(workspace, 'fetch', '--quiet', '--no-auto-gc', ...depthOptions, `file://${origin.dir}`, MERGE_REF)
  runGit(workspace, 'checkout', '--quiet', '--detach', 'FETCH_HEAD')
  rmSync(workspace.path('.git/FETCH_HEAD'))
  return workspace
}

function copyWorkspace(source) {
  const copy = createWorkspace()
  cpSync(source.dir, copy.dir, { recursive: true, verbatimSymlinks: true })
  return copy
}
