import type { TypeDescriptor, TypeLimits } from '../dataset/column.ts'

export type TypeRelation = 'same' | 'widened' | 'changed'

/** `widened` means that `candidate` has the same kind as `baseline`, no lower limit and at least one higher limit. */
export function compareTypes(baseline: TypeDescriptor, candidate: TypeDescriptor): TypeRelation {
  if (baseline.kind === 'unknown' || candidate.kind === 'unknown') return 'same'
  if (baseline.kind !== candidate.kind) return 'changed'
  if ((baseline.hasTimeZone ?? candidate.hasTimeZone) !== (candidate.hasTimeZone ?? baseline.hasTimeZone))
    return 'changed'
  const children = pairChildren(baseline, candidate)
  if ([baseline, candidate].some((type) => (type.children?.length ?? 0) !== children.length)) return 'changed'
  const relations = [
    ...compareLimits(baseline.limits ?? {}, candidate.limits ?? {}),
    ...children.map((pair) => compareTypes(...pair)),
  ]
  return relations.includes('changed') ? 'changed' : relations.includes('widened') ? 'widened' : 'same'
}

/** Tests whether an exact number became a float, at any depth. The two types may be from different engines. */
export function hasBecomeFloat(baseline: TypeDescriptor, candidate: TypeDescriptor): boolean {
  if (baseline.kind === 'exact') return candidate.kind === 'float'
  return pairChildren(baseline, candidate).some((pair) => hasBecomeFloat(...pair))
}

function compareLimits(baseline: TypeLimits, candidate: TypeLimits): TypeRelation[] {
  return (Object.keys(baseline) as (keyof TypeLimits)[]).map((limit) => {
    const [before, after] = [baseline[limit], candidate[limit]]
    if (before === undefined || after === undefined || before === after) return 'same'
    return Number(after) > Number(before) ? 'widened' : 'changed'
  })
}

function pairChildren(baseline: TypeDescriptor, candidate: TypeDescriptor): [TypeDescriptor, TypeDescriptor][] {
  const candidateChildren = new Map(candidate.children)
  return (baseline.children ?? []).flatMap(([key, child]): [TypeDescriptor, TypeDescriptor][] => {
    const match = candidateChildren.get(key)
    return match ? [[child, match]] : []
  })
}
