import { dirname } from 'node:path'
import { createUsageError } from '../errors/errors.ts'
import { BASE_REF } from '../schema/config/source.ts'
import type { CheckoutMismatch } from '../schema/evidence/signal.ts'
import type { RunRequest } from '../schema/run/request.ts'
import { quoteName } from '../text/format.ts'
import { inspectCheckout } from './checkout-inspection.ts'
import { Repository, type Checkout } from './repository.ts'
import { Snapshot } from './snapshot.ts'

export interface UnreadableCommit {
  /** The cause and its remediation, to follow a colon, with no final period. */
  reason: string
}

type HistoryRequest = Pick<RunRequest, 'config' | 'base' | 'commits' | 'git'>

/** The commits that one run can read: its base commit, and any `ref` of a source. */
export class History {
  readonly repository: Repository | undefined
  readonly checkout: Checkout | undefined
  /** The repository of `checkout`. For a config outside git, that is the workspace's. */
  private readonly checkoutRepository: Repository | undefined
  private readonly request: HistoryRequest
  /** Undefined if the run has no base commit. Null if it has one that GitHub did not identify. */
  private baseRef: string | null | undefined

  private constructor(
    request: HistoryRequest,
    repository: Repository | undefined,
    checkoutRepository: Repository | undefined,
    checkout: Checkout | undefined,
  ) {
    this.request = request
    this.repository = repository
    this.checkoutRepository = checkoutRepository
    this.checkout = checkout
    this.baseRef = request.base ?? request.commits?.base
  }

  static async open(request: HistoryRequest): Promise<History> {
    const repository = await Repository.discover(dirname(request.config), request.git)
    const checkoutRepository =
      repository ?? (request.commits?.expectedCheckout && (await Repository.discover('.', request.git)))
    return new History(request, repository, checkoutRepository, await checkoutRepository?.readCheckout())
  }

  get hasBase(): boolean {
    return this.baseRef !== undefined
  }

  isUnderReview(commit: string): boolean {
    return commit === this.request.commits?.head || commit === this.checkout?.commit
  }

  /** Compares the checkout with the commits under review. A verified test merge also determines the base commit. */
  async verifyCheckout(): Promise<CheckoutMismatch | undefined> {
    const { base, commits } = this.request
    if (!commits) return undefined
    const { mismatch, mergedBase } = await inspectCheckout(this.checkoutRepository, this.checkout, commits)
    this.baseRef = base ?? mergedBase ?? commits.base
    return mismatch
  }

  /** Throws a usage error if the caller named a base that git cannot resolve. */
  async validateExplicitBase(): Promise<void> {
    const { base } = this.request
    if (base === undefined) return
    const snapshot = await this.getSnapshot(BASE_REF)
    if ('reason' in snapshot) throw createUsageError(`Cannot resolve the base ${quoteName(base)}: ${snapshot.reason}.`)
  }

  /** Resolves `name`, which is a git ref or `BASE_REF`. */
  async getSnapshot(name: string): Promise<Snapshot | UnreadableCommit> {
    const ref = name === BASE_REF ? this.baseRef : name
    if (ref === undefined)
      return { reason: 'this run has no base commit. Name one with `--base`, or in the Action with `base`' }
    if (ref === null) return { reason: 'GitHub did not identify the commit. Set the input `base`' }
    if (!this.repository)
      return { reason: 'the config is in no git repository. Install git, and check the repository out' }
    const commit = await this.repository.resolveCommit(ref)
    if (commit !== undefined) return new Snapshot(this.repository, commit)
    return {
      reason: `git does not find the commit ${quoteName(ref)}. Fetch it, or in a workflow check out with \`fetch-depth: 0\``,
    }
  }
}
