import type { CheckoutMismatch } from '../schema/evidence/signal.ts'
import { quoteName } from '../text/format.ts'

export function formatShortCommit(commit: string): string {
  return quoteName(commit.slice(0, 7))
}

/** Returns one sentence without a final period, which both the error and the warning use. */
export function describeCheckoutMismatch(mismatch: CheckoutMismatch, checkout: string | null | undefined): string {
  const subject = `The checkout is commit ${formatShortCommit(checkout ?? '')}`
  return {
    'other-commit': `${subject}, which is not the head commit under review or its test merge`,
    'other-base': `${subject}, which merges the head with a commit that was not found on the base branch`,
    'unknown-checkout': 'Neither the config nor the workspace is in a git checkout, so the checked commit is unknown',
    'unknown-head': "GitHub did not return the pull request's head commit, so the checkout could not be verified",
  }[mismatch]
}
