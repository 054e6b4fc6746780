import type { NativeType } from '../../dataset/column.ts'
import type { Finding } from '../../schema/evidence/finding.ts'
import { formatList, quoteName } from '../../text/format.ts'
import { compareTypes, hasBecomeFloat, type TypeRelation } from '../../values/type-widening.ts'
import type { ColumnPair } from '../schema/columns.ts'

/** The details of one `type-changed` finding. */
export type TypeChange = Pick<Finding, 'column' | 'types' | 'native_types'>

/** Compares the source types of `columns`. A column with a declared `type` is exempt. */
export function compareColumnTypes(columns: ColumnPair[]): { changes: TypeChange[]; notes: string[] } {
  const changes: TypeChange[] = []
  const widenings: string[] = []
  for (const { name: column, rule } of columns) {
    const { baseline, candidate } = rule.sides
    if (!baseline.type || !candidate.type || rule.settings.type) continue
    const types = { baseline: baseline.type, candidate: candidate.type }
    const [baselineType, candidateType] = [baseline.nativeType, candidate.nativeType]
    if (baseline.type !== candidate.type) {
      changes.push({ column, types })
    } else if (baselineType && candidateType) {
      const relation = compareNativeTypes(baselineType, candidateType)
      if (relation === 'widened')
        widenings.push(`${quoteName(column)} (${quoteName(baselineType.name)} to ${quoteName(candidateType.name)})`)
      if (relation !== 'changed') continue
      // Type names omit field names, so they are equal if a field was renamed.
      const suffix = baselineType.name === candidateType.name ? ' with other field names' : ''
      changes.push({
        column,
        types,
        native_types: { baseline: baselineType.name, candidate: candidateType.name + suffix },
      })
    }
  }
  return { changes, notes: widenings.length > 0 ? [`The candidate widens the type of ${formatList(widenings)}.`] : [] }
}

/** Database engines have different type systems, so between two of them only a loss of exactness is a change. */
function compareNativeTypes(baseline: NativeType, candidate: NativeType): TypeRelation {
  if (baseline.engine === candidate.engine) return compareTypes(baseline, candidate)
  return hasBecomeFloat(baseline, candidate) ? 'changed' : 'same'
}
