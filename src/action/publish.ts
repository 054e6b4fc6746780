import * as core from '@actions/core'
import type { PublishResult } from '../report/markdown/comment.ts'
import { sanitizeLogLine } from '../report/terminal/log.ts'
import { classifyApiError, classifyUploadError, describeCommentFailure, describeUploadFailure } from './api-errors.ts'
import type { UploadResult } from './artifact.ts'
import type { ActionInputs } from './inputs.ts'
import type { WorkflowRun } from './workflow-run.ts'

// No function in this module throws, because a failure to publish must not change the decision.
// The two API clients make up most of the build output, so each is imported on first use.

/** Uploads `files` as an artifact, and returns its URL or the failure message. Undefined if the upload is disabled. */
export async function publishBundle(
  files: string[],
  inputs: ActionInputs,
  run: WorkflowRun,
): Promise<PublishResult['upload']> {
  if (!inputs.shouldUpload) return undefined
  const result = await uploadBundle(files, inputs)
  if ('id' in result) return { url: result.id ? `${run.url}/artifacts/${result.id}` : run.url }
  const failure = `The evidence bundle could not be uploaded: ${describeUploadFailure(result.failure)}.`
  logWarning(failure)
  return { failure }
}

async function uploadBundle(files: string[], inputs: ActionInputs): Promise<UploadResult> {
  if (files.length === 0) return { failure: { code: 'no-bundle' } }
  try {
    const { uploadArtifact } = await import('./artifact.ts')
    return await uploadArtifact(files, inputs)
  } catch (error) {
    return { failure: classifyUploadError(error) }
  }
}

export async function publishSummary(markdown: string): Promise<void> {
  try {
    await core.summary.addRaw(markdown).write()
  } catch {
    logWarning('The job summary could not be written. Check that the runner sets `GITHUB_STEP_SUMMARY` to a file.')
  }
}

export async function publishComment(markdown: string, inputs: ActionInputs, run: WorkflowRun): Promise<void> {
  const pullNumber = run.pullNumber ?? inputs.pullNumber
  if (!inputs.shouldComment || pullNumber === undefined) return
  if (inputs.token === '') return logWarning('The comment was not posted: `github-token` is empty. Remove that input.')
  try {
    const { postComment } = await import('./pull-request-comment.ts')
    if (await postComment(markdown, { inputs, run, pullNumber })) core.info(`Commented on pull request ${pullNumber}.`)
    else core.info('The existing comment is for a later commit, so it was not updated.')
  } catch (error) {
    logWarning(`The comment was not posted: ${describeCommentFailure(classifyApiError(error), run.tokenRestriction)}.`)
  }
}

function logWarning(message: string): void {
  core.warning(sanitizeLogLine(message), { title: 'Tracegate (the decision is not affected)' })
}
