import { wrapInParentheses } from '../common/statement.ts'
import type { TrinoClient } from './client.ts'
import { QueryError, type SessionProperties, type TrinoColumn } from './protocol.ts'

const TIMESTAMP_PRECISION = 'timestamp_precision'

/** By default a Hive catalog rounds timestamps to milliseconds, and a JDBC catalog omits columns of unsupported types. */
const LOSSLESS_VALUES = new Map([
  [TIMESTAMP_PRECISION, 'NANOSECONDS'],
  ['unsupported_type_handling', 'CONVERT_TO_VARCHAR'],
])

/** The lookup takes longer than a small query, so its result is reused for later sources with the same URL. */
const CACHE_MS = 60_000

export interface LosslessProperties {
  /** The properties that the user may set. */
  permitted: SessionProperties
  /** The catalogs whose `timestamp_precision` is too low, and which the user may not set. */
  roundingCatalogs: string[]
}

type SessionRow = [name: string, value: string, defaultValue: string, type: string, description: string]
type Property = [name: string, value: string]

interface IoPlan {
  inputTableColumnInfos: { table: { catalog: string } }[]
}

const cache = new Map<string, LosslessProperties>()

/** Finds the session properties that stop each catalog from losing data. */
export async function findLosslessProperties(client: TrinoClient): Promise<LosslessProperties> {
  const cacheKey = JSON.stringify(client.address)
  const cached = cache.get(cacheKey)
  if (cached) return cached
  const required = await listRequiredProperties(client)
  const permitted = Object.fromEntries(await filterPermitted(client, required))
  const roundingCatalogs = required.flatMap(([name]) => {
    const [catalog = '', property] = name.split('.')
    return property === TIMESTAMP_PRECISION && !(name in permitted) ? catalog : []
  })
  const properties = { permitted, roundingCatalogs }
  cache.set(cacheKey, properties)
  setTimeout(() => cache.delete(cacheKey), CACHE_MS).unref()
  return properties
}

/** Returns true if `statement` returns a timestamp and reads one of `roundingCatalogs`. It is planned, and not run. */
export async function hasRoundedTimestamps(
  client: TrinoClient,
  statement: string,
  columns: TrinoColumn[],
  roundingCatalogs: string[],
): Promise<boolean> {
  if (roundingCatalogs.length === 0 || !columns.some(({ type }) => /\btimestamp\(/.test(type))) return false
  const [row] = await client.queryRows(`explain (type io, format json) select * from ${wrapInParentheses(statement)}`)
  const { inputTableColumnInfos } = JSON.parse(String(row?.[0])) as IoPlan
  return inputTableColumnInfos.some(({ table }) => roundingCatalogs.includes(table.catalog))
}

async function listRequiredProperties(client: TrinoClient): Promise<Property[]> {
  const rows = (await client.queryRows("show session like '%.%'")) as SessionRow[]
  return rows.flatMap(([name, value, , , description]): Property[] => {
    const lossless = LOSSLESS_VALUES.get(name.slice(name.indexOf('.') + 1))
    return lossless !== undefined && value !== lossless && description.includes(lossless) ? [[name, lossless]] : []
  })
}

/**
 * Returns the `properties` that the user may set. One denied property fails every query, whichever catalog it reads.
 */
async function filterPermitted(client: TrinoClient, properties: Property[]): Promise<Property[]> {
  try {
    if (properties.length > 0) await client.queryRows('select 1', { defaults: Object.fromEntries(properties) })
    return properties
  } catch (error) {
    if (!(error instanceof QueryError && error.errorName === 'PERMISSION_DENIED')) throw error
    const permitted: Property[] = []
    if (properties.length > 1)
      for (const property of properties) permitted.push(...(await filterPermitted(client, [property])))
    return permitted
  }
}
