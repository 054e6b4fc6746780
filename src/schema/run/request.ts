import type { TracegateError } from '../../errors/errors.ts'
import type { HumanApproval } from '../evidence/signal.ts'
import type { RequireApproval } from '../run-options.ts'

/** Git settings for a checkout that may be shallow, or owned by another user. */
export interface GitAccess {
  /** A directory to trust regardless of its owner. */
  safeDirectory?: string
  /** The remote from which a missing commit is fetched if `origin` does not have it. */
  remote?: { url: string; authorization: string }
}

export interface ReviewedCommits {
  head: string
  /** Null if there is a base and it is unknown. */
  base?: string | null
  baseBranch?: string
  /** Set if the result is for a pull request or merge group. `unknown`: the pull request's head could not be read. */
  expectedCheckout?: 'head' | 'head-or-merge' | 'unknown'
}

/** The input of the pipeline, from the CLI or the Action. Paths are relative to the working directory. */
export interface RunRequest {
  config: string
  /** Overrides the config's `plan`. */
  plan?: string
  out: string
  rowsOut?: string
  /** The comparisons to run. Each item is a name or a comma-separated list of names. */
  only?: string[]
  /** Each as `NAME=VALUE`. */
  vars?: string[]
  /** A git ref that overrides `commits.base`. */
  base?: string
  /** The commits under review. They override those of the checkout. */
  commits?: ReviewedCommits
  /** Makes a checkout other than `commits.expectedCheckout` a warning instead of an error. */
  allowOtherCheckout?: boolean
  /** If omitted, no commit is fetched. */
  git?: GitAccess
  /** Distinguishes this run's comment from those of other steps. */
  id?: string
  /** `read` does not throw: an approval that cannot be read is pending. */
  approval?: { require: RequireApproval; read: () => Promise<HumanApproval> }
  /** Called with each connection URL and password, so that the log can mask them. */
  mask?: (secret: string) => void
  onProgress?: ProgressListener
  /** Set if the caller's input was invalid. The run then only records this error, which replaces any earlier signal. */
  usageError?: TracegateError
}

/** The current stage of a comparison. */
export interface Stage {
  stage: 'waiting' | 'reading' | 'comparing' | 'listing'
  /** Rows read so far, on both sides. */
  rows?: number
  /** The completed fraction of the stage, from 0 to 1, if known. */
  fraction?: number
}

export interface Progress extends Stage {
  /** Elapsed time since the comparison started. */
  seconds: number
}

/**
 * Called several times a second, and with undefined `progress` when the comparison ends. `comparison` is its name, if
 * it has one.
 */
export type ProgressListener = (progress: Progress | undefined, comparison?: string) => void
