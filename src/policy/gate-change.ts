import type { Reason } from '../schema/evidence/signal.ts'
import { formatNameList, quoteName } from '../text/format.ts'

/** A change to one comparison's settings. */
export interface SettingChange {
  /** A verb phrase, such as "now ignores `status`". */
  description: string
  column?: string
}

export function createGateChange(comparison: string, code: string, { description, column }: SettingChange): Reason {
  return { code, message: `${description} in ${quoteName(comparison)}`, comparison, column, params: { description } }
}

/**
 * Returns one line for each distinct change. Comparisons with the same `params.description` share a line, so that an
 * edit of `defaults` does not hide the other changes. A change without that parameter keeps its `message`.
 */
export function formatGateChanges(changes: Reason[]): string[] {
  const groups = Map.groupBy(changes, ({ params, message }) => JSON.stringify(params?.description ?? { message }))
  return Array.from(groups.values(), (group) => {
    const { params, message } = group[0]!
    if (params?.description === undefined) return message
    return `${params.description} in ${formatNameList(group.flatMap(({ comparison }) => comparison ?? []))}`
  })
}
