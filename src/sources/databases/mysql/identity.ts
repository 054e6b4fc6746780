import { findNames, type SqlName } from '../common/query-tokens.ts'
import type { IdentityRequest } from '../common/session.ts'
import { MYSQL_DIALECT, qualifyTable } from '../common/statement.ts'

/**
 * MariaDB has no `server_uuid`, and copies of a MySQL data directory share theirs. The last group of `uuid()` identifies
 * the machine, and the high bits of `uuid_short()` contain the server's ID and start time.
 */
const SESSION_SQL = `
  select concat_ws(' ', @@hostname, @@port, hex(@@datadir), right(uuid(), 12), uuid_short() >> 24),
    database(), @@lower_case_table_names, substring_index(user(), '@', 1)`

/** A definition is empty or NULL where the user may not read it. */
const DEFINITIONS_SQL = `
  select view_definition from information_schema.views where table_name in (?)
  union all select routine_definition from information_schema.routines where routine_name in (?)`

const LOGIN_FUNCTION = /^(?:(?:current_|session_|system_)?user|current_role)$/i
const DATABASE_FUNCTION = /^(?:database|schema)$/i

export interface IdentityProbe {
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]>
  /** Prepares the statement on a connection that has no default database. */
  canPrepareWithoutDatabase(statement: string): Promise<boolean>
}

export async function resolveMysqlIdentity(probe: IdentityProbe, request: IdentityRequest): Promise<unknown[]> {
  const [row] = await probe.query<[string, string | null, number, string]>(SESSION_SQL)
  const [server, database, lowerCaseTableNames, user] = row!
  const foldCase = (name: string): string => (lowerCaseTableNames ? name.toLowerCase() : name)
  const table = request.tableParts && qualifyTable(request.tableParts, [database ?? ''])
  const names = findNames(request.userSql, MYSQL_DIALECT)
  const dependsOnDatabase =
    database !== null &&
    request.userSql !== '' &&
    (names.some(({ name, isCall }) => isCall && DATABASE_FUNCTION.test(name)) ||
      !(await probe.canPrepareWithoutDatabase(request.createStatement(table))))
  const dependsOnLogin =
    request.hasDifferentUser &&
    (await containsLoginFunction(probe, findNames(request.createStatement(table), MYSQL_DIALECT)))
  return [server, table?.map(foldCase), dependsOnDatabase && foldCase(database), dependsOnLogin && user]
}

/** Searches `names`, and recursively the views and functions that they refer to, for a function that returns the login. */
async function containsLoginFunction(
  probe: IdentityProbe,
  names: SqlName[],
  visited: Set<string> = new Set(),
): Promise<boolean> {
  // A bare `user` is a column or a table.
  if (names.some(({ name, isCall }) => LOGIN_FUNCTION.test(name) && (isCall || name.includes('_')))) return true
  const unvisited = [...new Set(names.map(({ name }) => name)).difference(visited)]
  if (unvisited.length === 0) return false
  const definitions = await probe.query<[string | null]>(DEFINITIONS_SQL, [unvisited, unvisited])
  const nestedNames = definitions.flatMap(([definition]) => findNames(String(definition ?? ''), MYSQL_DIALECT))
  return containsLoginFunction(probe, nestedNames, visited.union(new Set(unvisited)))
}
