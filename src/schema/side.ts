export const SIDES = ['baseline', 'candidate'] as const
export type Side = (typeof SIDES)[number]
export type BySide<T> = Record<Side, T>

export function mapSides<T>(getValue: (side: Side) => T): BySide<T> {
  return { baseline: getValue('baseline'), candidate: getValue('candidate') }
}

export function getOtherSide(side: Side): Side {
  return side === 'baseline' ? 'candidate' : 'baseline'
}

/** Returns `values[side]` without a dynamic property lookup, for use in hot loops. */
export function getForSide<T>(side: Side, values: BySide<T>): T {
  return side === 'baseline' ? values.baseline : values.candidate
}
