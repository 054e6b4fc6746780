import { DefaultArtifactClient } from '@actions/artifact'
import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import { classifyUploadError, type UploadFailure } from './api-errors.ts'
import type { ActionInputs } from './inputs.ts'

export type UploadResult = { id: number | undefined } | { failure: UploadFailure }

const MAX_ID_LENGTH = 150
/** The artifact client retries for up to two minutes, and waits much longer on a stalled connection. */
const UPLOAD_TIMEOUT_SECONDS = 150

/**
 * Uploads `files`, and nothing else from the output directory, as one artifact. The client cannot cancel an upload, so
 * after a timeout it continues in the background and its result is ignored.
 */
export function uploadArtifact(files: string[], inputs: ActionInputs): Promise<UploadResult> {
  const timeout = Promise.withResolvers<UploadResult>()
  const failure: UploadFailure = { code: 'timeout', params: { seconds: UPLOAD_TIMEOUT_SECONDS } }
  const timer = setTimeout(() => timeout.resolve({ failure }), UPLOAD_TIMEOUT_SECONDS * 1000)
  return Promise.race([uploadWithUniqueName(files, inputs), timeout.promise]).finally(() => clearTimeout(timer))
}

async function uploadWithUniqueName(
  files: string[],
  { artifactId, outputDirectory, retentionDays }: ActionInputs,
): Promise<UploadResult> {
  const client = new DefaultArtifactClient()
  const tryUpload = (name: string): Promise<UploadResult> =>
    client.uploadArtifact(name, files, resolve(outputDirectory), { retentionDays }).then(
      ({ id }) => ({ id }),
      (error: unknown) => ({ failure: classifyUploadError(error) }),
    )

  const name = `tracegate-${artifactId.replace(/[^\w.]+/g, '-').slice(0, MAX_ID_LENGTH)}`
  const result = await tryUpload(name)
  // A name is unique across a workflow run and its re-runs, and the existing artifact is evidence that must be kept.
  // The client does not retry after a connection reset, and the lost request may have reserved the name.
  const needsNewName = 'failure' in result && ['name-conflict', 'connection-reset'].includes(result.failure.code)
  return needsNewName ? tryUpload(`${name}-${randomUUID().slice(0, 8)}`) : result
}
