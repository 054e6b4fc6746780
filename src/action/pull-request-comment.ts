import * as z from 'zod'
import { withApi, type Octokit } from './api.ts'
import { formatMarker, formatMarkerPrefix, isNewerVersion, parseMarker } from './comment-marker.ts'
import type { ActionInputs } from './inputs.ts'
import { fetchPullRequest, userSchema } from './pull-requests.ts'
import type { WorkflowRun } from './workflow-run.ts'

const WORKFLOW_TOKEN_LOGIN = 'github-actions[bot]'

// Octokit does not validate responses, and a missing field could be mistaken for a comment that was never posted.
const commentSchema = z.object({ id: z.number(), body: z.string().nullish(), user: userSchema.nullable() })
const viewerSchema = z.object({ viewer: userSchema })

type Comment = z.infer<typeof commentSchema>

interface CommentTarget {
  inputs: ActionInputs
  run: WorkflowRun
  pullNumber: number
}

/** Creates or updates the comment for `inputs.id`. Returns false, without writing, if it is for a later commit. */
export function postComment(markdown: string, target: CommentTarget): Promise<boolean> {
  // A retry repeats the search as well as the write, because a create request that returned 5xx may have succeeded.
  return withApi(target.run.apiUrl, target.inputs.token, (octokit) => upsertComment(octokit, markdown, target))
}

async function upsertComment(
  octokit: Octokit,
  markdown: string,
  { inputs, run, pullNumber }: CommentTarget,
): Promise<boolean> {
  const { issues } = octokit.rest
  const repository = { owner: run.owner, repo: run.repo }
  const issue = { ...repository, issue_number: pullNumber }
  const version = { commit: run.commits?.head ?? '', runId: run.id }
  const body = `${formatMarker(inputs.id, version)}\n${markdown}`

  const comments = commentSchema.array().parse(await octokit.paginate(issues.listComments, { ...issue, per_page: 100 }))
  // Version 0.7.0 put `artifactId` in the marker. Such a comment is updated too, or its stale decision would remain.
  const markedComments = [inputs.id, inputs.artifactId]
    .map(formatMarkerPrefix)
    .flatMap((prefix) => comments.filter((comment) => comment.body?.startsWith(prefix)))
  const existing = markedComments.length === 0 ? undefined : await findViewerComment(markedComments, octokit)
  if (!existing) {
    commentSchema.parse((await issues.createComment({ ...issue, body })).data)
    return true
  }

  const pullRequest = await fetchPullRequest(octokit, run, pullNumber).catch(() => undefined)
  if (isNewerVersion(parseMarker(existing.body ?? ''), version, pullRequest?.head)) return false
  commentSchema.parse((await issues.updateComment({ ...repository, comment_id: existing.id, body })).data)
  return true
}

/**
 * Returns the first of `comments` that the token's account wrote. If the account lookup fails, it falls back to
 * `WORKFLOW_TOKEN_LOGIN`, and throws if that matches nothing, because a new comment could be a duplicate.
 */
async function findViewerComment(comments: Comment[], octokit: Octokit): Promise<Comment | undefined> {
  const findByAuthor = (...logins: string[]): Comment | undefined =>
    comments.find(({ user }) => user && logins.includes(user.login))
  try {
    // `GET /user` rejects a workflow token. GraphQL accepts every token, but may omit an app's `[bot]` suffix.
    const { login } = viewerSchema.parse(await octokit.graphql('query { viewer { login } }')).viewer
    return findByAuthor(login, `${login}[bot]`)
  } catch (error) {
    const workflowComment = findByAuthor(WORKFLOW_TOKEN_LOGIN)
    if (workflowComment) return workflowComment
    throw error
  }
}
