import * as z from 'zod'
import { countLimitSchema, type CountLimit } from './count-limit.ts'
import { createSettingsSchema, whenValid } from './settings.ts'

export const TOLERABLE_KINDS = ['missing-rows', 'unexpected-rows', 'unexpected-column', 'changed-values'] as const

const kindSchema = z.enum(TOLERABLE_KINDS)

export const tolerateEntrySchema = z.union([
  kindSchema,
  createSettingsSchema({
    kind: kindSchema.describe('The kind of finding.'),
    max: countLimitSchema.optional().describe("The highest count, or percentage of the baseline's rows."),
  }).refine(({ kind, max }) => kind !== 'unexpected-column' || max === undefined, {
    ...whenValid,
    path: ['max'],
    error: 'has no meaning for `unexpected-column`. Remove it',
  }),
])
export type TolerateEntry = z.infer<typeof tolerateEntrySchema>

const DEFAULT_MISSING_ROWS_LIMIT = '50%'

/** A `tolerate` entry with its default applied. `max` is undefined where any count is tolerated. */
export interface ToleratedKind {
  kind: z.infer<typeof kindSchema>
  max: CountLimit | undefined
}

/** Returns the normalized `entries`, or only those of `kind`. */
export function listToleratedKinds(entries: readonly TolerateEntry[], kind?: string): ToleratedKind[] {
  return entries
    .map((entry) => (typeof entry === 'string' ? { kind: entry, max: undefined } : entry))
    .filter((entry) => kind === undefined || entry.kind === kind)
    .map((entry) => ({
      kind: entry.kind,
      max: entry.max ?? (entry.kind === 'missing-rows' ? DEFAULT_MISSING_ROWS_LIMIT : undefined),
    }))
}
