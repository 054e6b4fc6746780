/** Why a run could not be completed. A difference in the data is a finding, and not an error. */
export type ErrorCode =
  'usage-error' | 'config-error' | 'plan-error' | 'planner-error' | 'source-error' | 'evidence-error' | 'internal-error'

/** An error whose message is written for the user. It must not contain a cell value. */
export class TracegateError extends Error {
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string) {
    super(message)
    this.code = code
  }
}

export function createUsageError(message: string): TracegateError {
  return new TracegateError('usage-error', message)
}

/** Returns the `code` property that Node and most libraries set on their errors. */
export function getErrorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code
  return typeof code === 'string' ? code : undefined
}

/**
 * Returns the code and message to report for `error`. The message of an error that is not a `TracegateError` may quote
 * data, so only its code or name is reported.
 */
export function toReason(error: unknown): { code: ErrorCode; message: string } {
  if (error instanceof TracegateError) return { code: error.code, message: error.message }
  const kind = getErrorCode(error) ?? (error instanceof Error ? error.name : 'unknown')
  return {
    code: 'internal-error',
    message: `Tracegate stopped on an unexpected error (${kind}). Check free memory and disk space, then report it.`,
  }
}

const FILE_ERROR_DESCRIPTIONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'part of its path is not a directory',
  EEXIST: 'a file is in its place',
  EISDIR: 'it is a directory',
  ERR_FS_EISDIR: 'a directory has the name of one of its files',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EBUSY: 'another program, such as Excel, has it open',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'a file may not grow that large',
}

/** Describes a file system `error` as a clause, without the absolute path that Node's message contains. */
export function describeFileError(error: unknown): string {
  const code = getErrorCode(error) ?? 'an unknown error'
  return FILE_ERROR_DESCRIPTIONS[code] ?? `the system reports ${code}`
}
