import { computeSha256 } from '../text/sha256.ts'

// A comment's first line is a hidden marker: `<!-- tracegate id=HASH commit=SHA run=RUN_ID -->`.

/** The commit and the workflow run that a comment reports on. */
export interface CommentVersion {
  commit: string
  runId: number
}

/** Returns the text that starts every comment for `id`. The id is hashed, so that it cannot close the HTML comment. */
export function formatMarkerPrefix(id: string): string {
  return `<!-- tracegate id=${computeSha256(id).slice(0, 16)} `
}

export function formatMarker(id: string, { commit, runId }: CommentVersion): string {
  return `${formatMarkerPrefix(id)}commit=${commit} run=${runId} -->`
}

export function parseMarker(body: string): CommentVersion {
  const [, commit = '', runId = 0] = /^.*? commit=(\w*) run=(\d+) -->/.exec(body) ?? []
  return { commit, runId: Number(runId) }
}

/**
 * Returns true if `existing` is for a later commit than `current`. `head` is the pull request's present head commit, if
 * known. If neither version is for `head`, the run ids decide.
 */
export function isNewerVersion(existing: CommentVersion, current: CommentVersion, head: string | undefined): boolean {
  if (existing.commit === current.commit || head === current.commit) return false
  return existing.commit === head || existing.runId > current.runId
}
