import * as z from 'zod'
import type { Review, ReviewedChange } from '../policy/approval.ts'
import { classifyApiError } from './api-errors.ts'
import type { Octokit } from './api.ts'
import type { TriggeringRun, WorkflowRun } from './workflow-run.ts'

type RepositoryName = Pick<WorkflowRun, 'owner' | 'repo'>

// Octokit does not validate responses, and a missing field could be mistaken for a reviewer without write access.
export const userSchema = z.object({ login: z.string() })

const pullRequestSchema = z.object({
  head: z.object({ sha: z.string().min(1) }),
  base: z.object({ sha: z.string().min(1), ref: z.string().optional() }),
  user: userSchema.nullable(),
})

const reviewSchema = z.object({
  user: userSchema.extend({ type: z.string() }).nullable(),
  state: z.string(),
  commit_id: z.string().nullable(),
})

const permissionSchema = z.object({ permission: z.string() })

export async function fetchPullRequest(
  { rest }: Octokit,
  { owner, repo }: RepositoryName,
  pullNumber: number,
): Promise<ReviewedChange & { base: string; baseBranch?: string }> {
  const { data } = await rest.pulls.get({ owner, repo, pull_number: pullNumber })
  const { head, base, user } = pullRequestSchema.parse(data)
  return { head: head.sha, base: base.sha, baseBranch: base.ref, author: user?.login }
}

/** Returns each reviewer's latest approval or change request, unless it was dismissed. */
export async function fetchLatestReviews(
  octokit: Octokit,
  { owner, repo }: RepositoryName,
  pullNumber: number,
): Promise<Review[]> {
  const query = { owner, repo, pull_number: pullNumber, per_page: 100 }
  const allReviews = reviewSchema.array().parse(await octokit.paginate(octokit.rest.pulls.listReviews, query))
  // Reviews are listed oldest first. A dismissed review still supersedes its reviewer's earlier ones.
  const latestByLogin = new Map(
    allReviews.flatMap(({ user, state, commit_id: commit }) =>
      user && state !== 'COMMENTED' && state !== 'PENDING' ? [[user.login, { user, state, commit }]] : [],
    ),
  )
  const reviews: Review[] = []
  for (const [login, { user, state, commit }] of latestByLogin) {
    if (state !== 'APPROVED' && state !== 'CHANGES_REQUESTED') continue
    const canWrite = await hasWriteAccess(octokit, { owner, repo }, login)
    reviews.push({ login, approves: state === 'APPROVED', commit, isBot: user.type !== 'User', canWrite })
  }
  return reviews
}

/** A review's `author_association` is not sufficient, because a member or collaborator may have read access only. */
async function hasWriteAccess({ rest }: Octokit, repository: RepositoryName, username: string): Promise<boolean> {
  try {
    const { data } = await rest.repos.getCollaboratorPermissionLevel({ ...repository, username })
    return ['admin', 'write'].includes(permissionSchema.parse(data).permission)
  } catch (error) {
    const failure = classifyApiError(error)
    if (failure.code === 'client-error' && failure.params.status === 404) return false
    throw error
  }
}

/** Returns the open pull requests from forks whose head `run` checked. The `workflow_run` event omits them. */
export async function findForkPullNumbers(
  octokit: Octokit,
  { owner, repo }: RepositoryName,
  run: TriggeringRun,
): Promise<number[]> {
  const openPullRequests = await octokit.paginate(octokit.rest.pulls.list, { owner, repo, per_page: 100 })
  return openPullRequests
    .filter(({ head }) => head.sha === run.head_sha && head.ref === run.head_branch)
    .filter(({ head, base }) => head.repo?.full_name !== base.repo.full_name)
    .map(({ number }) => number)
}
