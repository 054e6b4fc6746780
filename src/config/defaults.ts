import { SELECTION_KEYS, SOURCE_TYPES } from '../schema/config/source.ts'
import { SIDES } from '../schema/side.ts'

export type Mapping = Record<string, unknown>

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Returns `settings` merged over `defaults`. Mappings merge key by key; a list or a scalar replaces the default. */
export function applyDefaults(defaults: Mapping, settings: Mapping): Mapping {
  const sides = SIDES.filter((side) => side in defaults && side in settings)
  const sources = sides.map(
    (side) => [side, mergeSources(toSourceMapping(defaults[side]), toSourceMapping(settings[side]))] as const,
  )
  return { ...mergeMappings(defaults, settings), ...Object.fromEntries(sources) }
}

function mergeMappings(base: Mapping, overrides: Mapping): Mapping {
  const entries = Object.entries(overrides).map(([key, value]) => {
    const baseValue = base[key]
    return [key, isMapping(baseValue) && isMapping(value) ? mergeMappings(baseValue, value) : value] as const
  })
  return { ...base, ...Object.fromEntries(entries) }
}

function toSourceMapping(source: unknown): Mapping {
  return isMapping(source) ? source : { file: source }
}

/** A source of another type inherits nothing from `base`. `table`, `query` and `query_file` replace each other. */
function mergeSources(base: Mapping, overrides: Mapping): Mapping {
  const [baseType, overrideType] = [base, overrides].map((source) => SOURCE_TYPES.find((type) => type in source))
  if (baseType && overrideType && baseType !== overrideType) return overrides
  const hasSelection = SELECTION_KEYS.some((key) => key in overrides)
  const inherited = Object.entries(base).filter(
    ([key]) => !(hasSelection && SELECTION_KEYS.some((name) => name === key)),
  )
  return { ...Object.fromEntries(inherited), ...overrides }
}
