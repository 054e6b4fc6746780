import { readFileSync } from 'node:fs'
import type { ReviewedChange } from '../policy/approval.ts'
import type { GitAccess, ReviewedCommits } from '../schema/run/request.ts'

interface WorkflowEvent {
  pull_request?: {
    number: number
    user?: { login?: string } | null
    head?: { sha?: string; repo?: { full_name?: string } | null }
    base?: { sha?: string; ref?: string }
  }
  merge_group?: { head_sha: string; base_sha: string; head_ref: string }
  workflow_run?: TriggeringRun
  repository?: { default_branch?: string }
}

/** The completed run that triggered a `workflow_run` event. */
export interface TriggeringRun {
  id: number
  html_url: string
  head_sha: string
  head_branch: string
}

/** The current workflow run, from the runner's environment variables and event payload. */
export interface WorkflowRun {
  owner: string
  repo: string
  repositoryUrl: string
  apiUrl: string
  /** Increases with each new run in a repository. A re-run keeps it. */
  id: number
  url: string
  defaultBranch?: string
  commits?: ReviewedCommits
  pullNumber?: number
  /** Set if the event contains the pull request. */
  reviewedChange?: ReviewedChange
  /** The pull request that a merge queue is about to merge. */
  queuedPullNumber?: number
  triggeringRun?: TriggeringRun
  /** Why GitHub may have given this run a read-only token. */
  tokenRestriction?: 'fork' | 'dependabot'
}

/** Reads the environment directly, because importing `@actions/github` for its `context` would slow every run. */
export function readWorkflowRun(): WorkflowRun {
  const { env } = process
  const repository = env.GITHUB_REPOSITORY ?? ''
  const [owner = '', repo = ''] = repository.split('/')
  const repositoryUrl = `${env.GITHUB_SERVER_URL ?? 'https://github.com'}/${repository}`
  const id = Number(env.GITHUB_RUN_ID ?? 0)
  const event = readEvent(env.GITHUB_EVENT_PATH)
  const { pull_request: pull, merge_group: group, workflow_run: triggeringRun } = event
  const head = pull?.head?.sha ?? group?.head_sha ?? env.GITHUB_SHA
  const isFork = pull?.head?.repo !== undefined && pull.head.repo?.full_name !== repository
  // A `merge_group` event has the pull request's number only in its branch name: `gh-readonly-queue/main/pr-7-SHA`.
  const queuedPullNumber = /\/pr-(\d+)-\w+$/.exec(group?.head_ref ?? '')?.[1]
  return {
    owner,
    repo,
    repositoryUrl,
    apiUrl: env.GITHUB_API_URL || 'https://api.github.com',
    id,
    url: `${repositoryUrl}/actions/runs/${id}`,
    defaultBranch: event.repository?.default_branch,
    commits: head ? { head, ...getEventBase(event) } : undefined,
    pullNumber: pull?.number,
    reviewedChange: pull && head ? { head, author: pull.user?.login } : undefined,
    queuedPullNumber: queuedPullNumber === undefined ? undefined : Number(queuedPullNumber),
    triggeringRun,
    tokenRestriction: isFork ? 'fork' : env.GITHUB_ACTOR === 'dependabot[bot]' ? 'dependabot' : undefined,
  }
}

function getEventBase({ pull_request: pull, merge_group: group }: WorkflowEvent): Omit<ReviewedCommits, 'head'> {
  if (pull) {
    const baseBranch = pull.base?.ref || process.env.GITHUB_BASE_REF || undefined
    return { base: pull.base?.sha || null, baseBranch, expectedCheckout: 'head-or-merge' }
  }
  // A merge of the group's head is not accepted, because that commit is the next group in the queue.
  return group ? { base: group.base_sha || null, expectedCheckout: 'head' } : {}
}

/**
 * Returns the git settings for a job. In a container, the checkout belongs to another user and needs `safe.directory`.
 * With `persist-credentials: false`, a fetch needs `token`.
 */
export function createGitAccess({ repositoryUrl: url }: WorkflowRun, token: string): GitAccess {
  const authorization = `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`
  return { safeDirectory: process.env.GITHUB_WORKSPACE, remote: token === '' ? undefined : { url, authorization } }
}

function readEvent(path: string | undefined): WorkflowEvent {
  return path ? (JSON.parse(readFileSync(path, 'utf8')) as WorkflowEvent) : {}
}
