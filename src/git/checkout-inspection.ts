import { createUsageError, type TracegateError } from '../errors/errors.ts'
import { describeCheckoutMismatch } from '../policy/checkout-text.ts'
import type { CheckoutMismatch } from '../schema/evidence/signal.ts'
import type { ReviewedCommits } from '../schema/run/request.ts'
import type { Checkout, Repository } from './repository.ts'

interface CheckoutInspection {
  /** Set if the checkout cannot be verified as the code under review. */
  mismatch?: CheckoutMismatch
  /** The commit of the base branch that the checkout merges the head with. It can be newer than the event's base. */
  mergedBase?: string
}

const CHECK_OUT_HEAD = 'Check out the head commit or its merge, or start a manual run from that branch'

const REMEDIATIONS: Record<CheckoutMismatch, string> = {
  'other-commit': CHECK_OUT_HEAD,
  'other-base':
    'GitHub can keep an outdated test merge after a change of base. Push a commit, or check out the head commit',
  'unknown-checkout': 'Install git, and check the repository out',
  'unknown-head': 'Check the inputs `pull-request` and `github-token`, and re-run the job',
}

/** Checks that `checkout` is the head commit, or a merge of it with a commit of the base branch. */
export async function inspectCheckout(
  repository: Repository | undefined,
  checkout: Checkout | undefined,
  { head, base, baseBranch, expectedCheckout }: ReviewedCommits,
): Promise<CheckoutInspection> {
  if (expectedCheckout === undefined) return {}
  if (expectedCheckout === 'unknown') return { mismatch: 'unknown-head' }
  if (!repository || !checkout) return { mismatch: 'unknown-checkout' }
  if (checkout.commit === head) return {}

  const { parents } = checkout
  const isMerge = expectedCheckout === 'head-or-merge' && parents.length === 2 && parents.includes(head)
  const mergedBase = isMerge ? parents.find((parent) => parent !== head) : undefined
  if (mergedBase === undefined) return { mismatch: 'other-commit' }
  if (mergedBase === base) return { mergedBase }
  // A merge into another branch has that branch's files, so no choice of base commit makes its result valid.
  const baseRef = baseBranch === undefined ? base : `refs/heads/${baseBranch}`
  return baseRef && (await repository.isReachable(mergedBase, baseRef)) ? { mergedBase } : { mismatch: 'other-base' }
}

export function createCheckoutError(mismatch: CheckoutMismatch, checkout: Checkout | undefined): TracegateError {
  const override = 'To check these files regardless, set `allow-other-checkout: true`'
  return createUsageError(
    `${describeCheckoutMismatch(mismatch, checkout?.commit)}. ${REMEDIATIONS[mismatch]}. ${override}.`,
  )
}
