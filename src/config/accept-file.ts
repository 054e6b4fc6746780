import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { describeFileError, TracegateError } from '../errors/errors.ts'
import type { Acceptance } from '../schema/config/acceptance.ts'
import type { Config } from '../schema/config/config.ts'
import type { Variables } from '../schema/config/variables.ts'
import { formatMebibytes, MAX_DOCUMENT_BYTES } from '../schema/limits.ts'
import { normalizeLineEnds } from '../text/canonical-csv.ts'
import { quoteName } from '../text/format.ts'
import { insertEntries, type EntryInsertion } from './accept-edit.ts'
import { parseUserDocument, type UserDocument } from './document.ts'
import { expandConfig, type ExpandedConfig } from './expand-config.ts'

/**
 * Appends `newEntries`, by comparison name, to the `accept` lists in the file of `document`, and returns the edited
 * config. Throws and leaves the file unchanged if the edit would affect any other setting.
 */
export function addAcceptEntries(
  { file: { path }, text: originalText }: UserDocument,
  variables: Variables,
  { config, origins }: ExpandedConfig,
  newEntries: Map<string, Acceptance[]>,
): Config {
  const tryExpand = (text: string): Config | undefined => {
    try {
      return expandConfig(parseUserDocument(Buffer.from(text), path, 'config'), variables).config
    } catch {
      return undefined
    }
  }
  const createInsertion = (name: string): EntryInsertion => ({
    origin: origins.get(name)!,
    existingEntries: config.comparisons[name]!.accept,
    newEntries: newEntries.get(name) ?? [],
  })
  const expected = Object.entries(config.comparisons).map(
    ([name, comparison]) =>
      [name, { ...comparison, accept: [...comparison.accept, ...(newEntries.get(name) ?? [])] }] as const,
  )

  let text = insertEntries(normalizeLineEnds(originalText), [...newEntries.keys()].map(createInsertion))
  let actual = tryExpand(text)
  // A comparison that merges or aliases an edited one would inherit the new entries, so it gets an explicit list.
  const inheritingNames = expected
    .filter(([name, { accept }]) => !newEntries.has(name) && !isJsonEqual(actual?.comparisons[name]?.accept, accept))
    .map(([name]) => name)
  if (actual && inheritingNames.length > 0) {
    text = insertEntries(text, inheritingNames.map(createInsertion))
    actual = tryExpand(text)
  }
  if (!actual || !isJsonEqual(actual, { ...config, comparisons: Object.fromEntries(expected) })) {
    throw new TracegateError(
      'config-error',
      `Cannot add the entries to ${quoteName(path)} without changing other settings. Copy them from the comment or the report.`,
    )
  }
  const editedText = text.replaceAll('\n', /\r\n?|\n/.exec(originalText)?.[0] ?? '\n')
  if (Buffer.byteLength(editedText) > MAX_DOCUMENT_BYTES) {
    const limit = `the limit of ${formatMebibytes(MAX_DOCUMENT_BYTES)} for a config`
    throw new TracegateError(
      'config-error',
      `The entries would take ${quoteName(path)} past ${limit}. Accept fewer, or update the baseline.`,
    )
  }
  replaceFile(path, editedText)
  return actual
}

/** Deep equality that treats an undefined property as an absent one. */
function isJsonEqual(left: unknown, right: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([left])), JSON.parse(JSON.stringify([right])))
}

/** Replaces `path` atomically, so that a full disk leaves the config intact. */
function replaceFile(path: string, text: string): void {
  const target = realpathSync(path)
  const temporaryPath = `${target}.${process.pid}.tmp`
  try {
    writeFileSync(temporaryPath, text)
    chmodSync(temporaryPath, statSync(target).mode)
    renameSync(temporaryPath, target)
  } catch (error) {
    rmSync(temporaryPath, { force: true })
    throw new TracegateError(
      'config-error',
      `Cannot write ${quoteName(path)}: ${describeFileError(error)}. It is unchanged.`,
    )
  }
}
