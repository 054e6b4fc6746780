import { configSchema, configFileSchema, type Config } from '../schema/config/config.ts'
import { PATH_SETTINGS } from '../schema/config/source.ts'
import { COMPARISON_VARIABLE, substituteVariables, type Variables } from '../schema/config/variables.ts'
import { SIDES } from '../schema/side.ts'
import { quoteName } from '../text/format.ts'
import { applyDefaults, isMapping, type Mapping } from './defaults.ts'
import type { UserDocument } from './document.ts'

const LOCATION_SETTINGS: string[] = [...PATH_SETTINGS, 'ref', 'table']
const SQL_SETTINGS = ['query', 'where']

/**
 * The key path of the mapping that declares a comparison, such as `['comparisons', 'orders']`. Errors report its line,
 * and `tracegate accept` inserts entries there.
 */
export type Origin = readonly string[]

/** A config file's value, after `writtenConfigSchema` has validated it. */
interface WrittenConfig {
  plan?: string
  defaults?: Mapping
  comparisons: Record<string, Mapping | null>
}

/** A comparison before defaults and variables are applied. */
interface Declaration {
  name: string
  settings: Mapping
  origin: Origin
}

/** Returns the comparisons that one section of `config` declares. */
type Expander = (config: WrittenConfig) => Declaration[]

const EXPANDERS: Expander[] = [expandComparisonsSection]

/** One use of `${NAME}` in a config or a query file. */
export interface Placeholder {
  name: string
  /** The key path of the setting that contains it. */
  path: string[]
  /** Undefined in `plan`. */
  comparison?: string
  isInSql: boolean
}

export interface ExpandedConfig {
  config: Config
  /** By comparison name. */
  origins: ReadonlyMap<string, Origin>
  placeholders: Placeholder[]
  /** The file paths of all sources, both with and without their `--var` variables substituted. */
  sourcePaths: string[]
}

/**
 * Collects the comparisons that `expanders` find in `document`, applies the defaults, substitutes `variables` and
 * validates the result. An undefined variable stays as written, because `only` may exclude its comparison.
 */
export function expandConfig(document: UserDocument, variables: Variables, expanders = EXPANDERS): ExpandedConfig {
  document.validate(configFileSchema)
  const written = document.value as WrittenConfig
  const origins = new Map<string, Origin>()
  const placeholders: Placeholder[] = []
  const sourcePaths: string[] = []

  const substitute = (text: string, path: string[], comparison?: string): string =>
    substituteAt({ path, comparison, isInSql: SQL_SETTINGS.includes(path.at(-1) ?? '') }, text, variables, placeholders)

  function resolveSource(source: unknown, path: string[], comparison: string): unknown {
    if (!isMapping(source)) return typeof source === 'string' ? substitute(source, path, comparison) : source
    const keys = [...LOCATION_SETTINGS, ...SQL_SETTINGS].filter((key) => key in source)
    const entries = keys.map((key) => [key, substitute(source[key] as string, [...path, key], comparison)] as const)
    return { ...source, ...Object.fromEntries(entries) }
  }

  function resolveComparison({ name, settings, origin }: Declaration): Mapping {
    const comparison = applyDefaults(written.defaults ?? {}, settings)
    for (const side of SIDES) {
      const unresolvedPaths = listSourcePaths(comparison[side]).map((path) =>
        substituteVariables(path, (variable) => (variable === COMPARISON_VARIABLE ? name : undefined)),
      )
      comparison[side] = resolveSource(comparison[side], [...origin, side], name)
      sourcePaths.push(...listSourcePaths(comparison[side]), ...unresolvedPaths)
    }
    if (typeof comparison.where === 'string')
      comparison.where = substitute(comparison.where, [...origin, 'where'], name)
    return comparison
  }

  const comparisons: Record<string, Mapping> = {}
  for (const declaration of expanders.flatMap((expand) => expand(written))) {
    const { name, origin } = declaration
    if (origins.has(name))
      throw document.createError({ path: [...origin], message: `declares ${quoteName(name)} again. Rename one` })
    origins.set(name, origin)
    comparisons[name] = resolveComparison(declaration)
  }
  const plan = written.plan && substitute(written.plan, ['plan'])
  const config = document.validate(configSchema, { plan, comparisons }, (path) => toDocumentPath(path, origins))
  return { config, origins, placeholders, sourcePaths }
}

function expandComparisonsSection({ comparisons }: WrittenConfig): Declaration[] {
  return Object.entries(comparisons).map(([name, settings]) => ({
    name,
    settings: settings ?? {},
    origin: ['comparisons', name],
  }))
}

/** Converts `path`, a key path in the expanded config, to the corresponding key path in the file. */
function toDocumentPath(path: PropertyKey[], origins: ExpandedConfig['origins']): PropertyKey[] {
  const [section, name, ...settingPath] = path
  const origin = section === 'comparisons' ? origins.get(String(name)) : undefined
  return origin ? [...origin, ...settingPath] : path
}

/** Returns `text` with `variables` substituted, and appends each use, at `location`, to `placeholders`. */
export function substituteAt(
  location: Omit<Placeholder, 'name'>,
  text: string,
  variables: Variables,
  placeholders: Placeholder[],
): string {
  return substituteVariables(text, (name) => {
    placeholders.push({ name, ...location })
    return name === COMPARISON_VARIABLE ? location.comparison : variables.get(name)
  })
}

function listSourcePaths(source: unknown): string[] {
  const values = isMapping(source) ? PATH_SETTINGS.map((key) => source[key]) : [source]
  return values.filter((path) => typeof path === 'string')
}
