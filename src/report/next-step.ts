import { isAwaitingApproval } from '../policy/approval.ts'
import { formatShortCommit } from '../policy/checkout-text.ts'
import type { Evidence } from '../schema/evidence/evidence.ts'
import { formatNameList } from '../text/format.ts'
import { formatRunCommand } from './command.ts'

export function describeNextStep(evidence: Evidence): string {
  const { decision, human_approval: approval } = evidence.release_signal
  const approvalText =
    approval.status === 'APPROVED' &&
    `${formatNameList(approval.approved_by ?? [])} approved commit ${formatShortCommit(approval.commit ?? '')}`
  if (decision === 'NO_GO') {
    return `${approvalText ? `${approvalText}, but approval does not override a NO_GO. ` : ''}To reproduce it: ${formatRunCommand(evidence)}`
  }
  if (approvalText) return `${approvalText}, so the release has the approval of a person.`
  if (isAwaitingApproval(evidence)) return describeApprovalStep(evidence)
  const suffix = approval.reason === undefined ? '' : ` (${approval.reason})`
  if (decision === 'GO') return `GO is advice: the release awaits the approval of a person${suffix}.`
  return `The release awaits the approval of a person who has reviewed these conditions${suffix}.`
}

/**
 * Explains how to get approval. It asks for a re-run because GitHub keeps the failed check of the `pull_request` event
 * in addition to the check that a review triggers.
 */
export function describeApprovalStep({ release_signal: { human_approval: approval } }: Evidence): string {
  return [
    'This check fails until a person with write access, other than the author, approves the head commit',
    approval.reason === undefined ? '.' : ` (${approval.reason}).`,
    ' Then re-run it, if it still fails.',
    ' A lone maintainer can bypass the check when merging, or set `require-approval: never`.',
  ].join('')
}
