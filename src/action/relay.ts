import * as core from '@actions/core'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createUsageError } from '../errors/errors.ts'
import { CHECKSUMS_FILE } from '../evidence/bundle-files.ts'
import { verifyBundle } from '../evidence/verification.ts'
import { renderComment } from '../report/markdown/comment.ts'
import type { Evidence } from '../schema/evidence/evidence.ts'
import { joinClauses, quoteName } from '../text/format.ts'
import { classifyApiError, describeCommentFailure } from './api-errors.ts'
import { withApi } from './api.ts'
import type { ActionInputs } from './inputs.ts'
import { publishComment } from './publish.ts'
import { findForkPullNumbers } from './pull-requests.ts'
import { fetchApproval } from './review.ts'
import type { WorkflowRun } from './workflow-run.ts'

/** The fork controls the number of bundles, and each one becomes a comment. */
const MAX_BUNDLE_COUNT = 20

/**
 * Posts the comments for a fork's run, whose token is read-only, from the bundles in `directory`. The bundles are
 * untrusted: each comment is rendered again from the evidence, and GitHub's event selects the pull request.
 */
export async function relayComments(directory: string, inputs: ActionInputs, run: WorkflowRun): Promise<void> {
  if (inputs.usageError) throw inputs.usageError
  const { triggeringRun } = run
  if (!triggeringRun) throw createUsageError('The input `relay` is only for a workflow that `workflow_run` starts.')
  const pullNumbers = await withApi(run.apiUrl, inputs.token, (octokit) =>
    findForkPullNumbers(octokit, run, triggeringRun),
  ).catch((error: unknown) => {
    const cause = describeCommentFailure(classifyApiError(error), run.tokenRestriction)
    throw createUsageError(`The pull request was not found: ${cause}.`)
  })
  if (pullNumbers.length === 0) return core.info('That commit is the head of no open pull request from a fork.')

  const evidenceById = readLatestEvidence(directory, triggeringRun.head_sha)
  const forkRun = { ...run, id: triggeringRun.id, commits: { head: triggeringRun.head_sha } }
  for (const pullNumber of pullNumbers) {
    // The approval that a bundle records is untrusted.
    const approval = await fetchApproval({ ...inputs, pullNumber }, forkRun)
    for (const [id, evidence] of evidenceById) {
      const relayedEvidence = { ...evidence, release_signal: { ...evidence.release_signal, human_approval: approval } }
      const markdown = renderComment(relayedEvidence, { upload: { url: triggeringRun.html_url }, isRelayed: true })
      // The prefix prevents a fork from overwriting the comment of a job that it does not control.
      const relayedId = `relayed\n${id}`
      await publishComment(markdown, { ...inputs, id: relayedId, artifactId: relayedId, pullNumber }, forkRun)
    }
  }
}

/** Returns the latest evidence for each comment id. The artifacts of a re-run include those of earlier attempts. */
function readLatestEvidence(directory: string, head: string): Map<string | null | undefined, Evidence> {
  const evidenceById = new Map(
    listBundleDirectories(directory)
      .map((bundleDirectory) => readVerifiedEvidence(bundleDirectory, head))
      .sort((a, b) => a.run.time.localeCompare(b.run.time))
      .map((evidence) => [evidence.run.options.id, evidence]),
  )
  if (evidenceById.size <= MAX_BUNDLE_COUNT) return evidenceById
  throw createUsageError(
    `${quoteName(directory)} has ${evidenceById.size} bundles to relay, and the limit is ${MAX_BUNDLE_COUNT}.`,
  )
}

/** actions/download-artifact extracts a single artifact into `directory`, and several into one subdirectory each. */
function listBundleDirectories(directory: string): string[] {
  if (!existsSync(directory))
    throw createUsageError(`${quoteName(directory)} does not exist. Download the run's artifacts into it first.`)
  if (existsSync(join(directory, CHECKSUMS_FILE))) return [directory]
  const subdirectories = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  return subdirectories.length > 0 ? subdirectories.map(({ name }) => join(directory, name)) : [directory]
}

/** Throws if the bundle fails verification, or is not for the commit `head`. */
function readVerifiedEvidence(bundleDirectory: string, head: string): Evidence {
  const verification = verifyBundle(bundleDirectory)
  const name = quoteName(bundleDirectory)
  if ('errors' in verification)
    throw createUsageError(`Bundle ${name} failed verification: ${joinClauses(verification.errors)}.`)
  if (verification.evidence.run.commits.head !== head)
    throw createUsageError(`Bundle ${name} is for another commit than the run that uploaded it.`)
  return verification.evidence
}
