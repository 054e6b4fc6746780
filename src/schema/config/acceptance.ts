import * as z from 'zod'
import { CAUSES, FINDING_KINDS, type FindingKind } from '../enums.ts'
import { countLimitSchema } from './count-limit.ts'
import { createSettingsSchema, nameSchema, STRING_OR_NUMBER, whenValid } from './settings.ts'

const ROW_KINDS: FindingKind[] = ['missing-rows', 'unexpected-rows', 'duplicate-keys', 'duplicate-rows-differ']
const SCHEMA_KINDS: FindingKind[] = ['missing-column', 'unexpected-column', 'type-changed']

const cellSchema = z
  .string()
  .meta({ type: ['string', 'number', 'boolean'] })
  .nullable()

export const dateSchema = z.iso.date({
  error: ({ input }) => (typeof input === 'string' ? 'must be a date such as `2027-03-01`' : undefined),
})

export const acceptanceSettings = createSettingsSchema({
  kind: z.enum(FINDING_KINDS).exclude(['nothing-compared']).describe('The kind of finding.'),
  column: nameSchema.optional().describe('The column of the finding. Required, unless the finding is about keys.'),
  max: countLimitSchema.describe(
    "The highest count that is accepted, in the unit of the finding's `count`, or a percentage of the baseline's rows.",
  ),
  digest: z
    .string()
    .regex(/^[\da-f]{16}$/, 'must be the 16 hexadecimal digits that a report or `tracegate accept` gives')
    .meta(STRING_OR_NUMBER)
    .optional()
    .describe('Restricts the entry to exactly the differences that have this digest.'),
  from: cellSchema.optional().describe('With `to`, restricts the entry to cells that had this value. `null` is NULL.'),
  to: cellSchema.optional().describe('With `from`, restricts the entry to cells that now have this value.'),
  cause: z.enum(CAUSES).optional().describe('Restricts the entry to changed cells that have this cause.'),
  reason: nameSchema.describe('Why the difference is intended. Every report shows it.'),
  expires: dateSchema.describe('The last day on which the entry applies, in UTC.'),
  lasting: z.boolean().optional().describe('Keeps the entry in effect after it is merged into the base commit.'),
})
export type Acceptance = z.infer<typeof acceptanceSettings>

/** Tests whether `entry` selects individual changed cells, and so may cover a part of a finding. */
export function hasCellPredicate({ from, to, cause }: Acceptance): boolean {
  return from !== undefined || to !== undefined || cause !== undefined
}

export const acceptanceSchema = acceptanceSettings.superRefine((entry, context) => {
  const { kind, column, max, from, to } = entry
  const addIssue = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message })
  const notApplicable = `has no meaning for \`${kind}\`. Remove it`
  const [selector, extraSelector] = (['from', 'cause', 'digest'] as const).filter((key) => entry[key] !== undefined)
  if (ROW_KINDS.includes(kind) !== (column === undefined))
    addIssue('column', column === undefined ? `is required for \`${kind}\`` : notApplicable)
  if (typeof max === 'string' && SCHEMA_KINDS.includes(kind)) addIssue('max', `must be a count for \`${kind}\``)
  if ((from === undefined) !== (to === undefined))
    addIssue(from === undefined ? 'from' : 'to', 'is required, since `from` and `to` are used together')
  else if (extraSelector) addIssue(extraSelector, `cannot be combined with \`${selector}\`. Remove one`)
  else if (hasCellPredicate(entry) && kind !== 'changed-values') addIssue(selector!, notApplicable)
}, whenValid)

export const unappliedAcceptanceSchema = acceptanceSettings.extend({
  status: z
    .enum(['expired', 'spent', 'unchecked', 'exceeded', 'mismatched', 'unused'])
    .describe(
      '`spent`: the entry is already in the base commit. `unchecked`: the base commit cannot be read. `exceeded`: the count is above `max`. `mismatched`: the differences do not match the entries. `unused`: no finding needs the entry.',
    ),
})
export type UnappliedAcceptance = z.infer<typeof unappliedAcceptanceSchema>
