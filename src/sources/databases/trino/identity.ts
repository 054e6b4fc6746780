import { findNames } from '../common/query-tokens.ts'
import type { IdentityRequest } from '../common/session.ts'
import { qualifyTable, STANDARD_DIALECT, wrapInParentheses } from '../common/statement.ts'
import type { TrinoClient } from './client.ts'
import { QueryError } from './protocol.ts'

const SCOPE_FUNCTION = /^current_(?:catalog|schema)$/

/** `client` must have run a query, whose ID identifies the coordinator. */
export async function resolveTrinoIdentity(
  client: TrinoClient,
  request: IdentityRequest,
): Promise<unknown[] | undefined> {
  const { coordinatorId } = client
  if (coordinatorId === undefined) return undefined
  const scope = client.address.path.slice(0, 2).map((part) => part.toLowerCase())
  const tableParts = request.tableParts?.map((part) => part.toLowerCase())
  const table = tableParts && qualifyTable(tableParts, [scope[0] ?? '', scope[1] ?? ''])
  // As a subquery, the statement cannot turn EXPLAIN into EXPLAIN ANALYZE, which would run it.
  const statement = `select * from ${wrapInParentheses(request.createStatement(table))}`
  const usesScopeFunction = findNames(request.userSql, STANDARD_DIALECT).some(({ name }) => SCOPE_FUNCTION.test(name))
  return [
    coordinatorId,
    table,
    request.userSql !== '' && (usesScopeFunction ? scope : await findRequiredScope(client, statement, scope)),
    request.hasDifferentUser && (await explainPlan(client, statement)),
  ]
}

/** Returns the shortest prefix of `scope` under which every name in the statement resolves. */
async function findRequiredScope(client: TrinoClient, statement: string, scope: string[]): Promise<string[]> {
  for (let length = 0; length < scope.length; length++) {
    const prefix = scope.slice(0, length)
    try {
      await client.queryRows(`explain (type validate) ${statement}`, { scope: prefix })
      return prefix
    } catch (error) {
      if (!(error instanceof QueryError && error.errorType === 'USER_ERROR')) throw error
    }
  }
  return scope
}

/** The plan shows the user's row filters, column masks and `current_user`. Its estimates vary over time, and are dropped. */
async function explainPlan(client: TrinoClient, statement: string): Promise<unknown> {
  const [row] = await client.queryRows(`explain (format json) ${statement}`)
  return JSON.parse(String(row?.[0]), (key, value: unknown) => (key === 'estimates' ? undefined : value))
}
