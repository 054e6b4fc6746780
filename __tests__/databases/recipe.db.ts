import { afterEach, beforeEach, describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { readRecipe } from '../support/docs.ts'
import { startGitHub } from '../support/github-server.ts'
import { runAction } from '../support/runner.ts'
import { createWorkspace } from '../support/workspace.ts'
import { executeSql, KINDS, URLS } from './support/servers.ts'

let github
beforeEach(async () => {
  github = await startGitHub()
})
afterEach(() => github.stop())

const [config, steps] = readRecipe("Production against a pull request's schema")

/** Creates the tables that dbt would build. Each build also has a late-arriving row that the others do not. */
function buildSchema(kind, schema, amount, lateOrderId) {
  const buildOrderSql = (id, day, cents) =>
    `select ${id} as order_id, date '${day}' as ordered_at, 'PAID' as status, cast(${cents} as decimal(9,2)) as amount, ${lateOrderId} as dbt_loaded_at`
  return executeSql(
    kind,
    `create schema ${schema}`,
    `create table ${schema}.customers as select 1 as customer_id, 'Ada' as name`,
    `create table ${schema}.orders as ${buildOrderSql(1, '2020-01-01', amount)} union all ${buildOrderSql(2, '2020-01-02', 5)} union all ${buildOrderSql(lateOrderId, '2999-01-01', 1)}`,
  )
}

describe.each(KINDS)('on %s', (kind) => {
  async function runPullRequest(number, amount) {
    const expressions = {
      'secrets.WAREHOUSE_URL': URLS[kind],
      'github.event.pull_request.number || github.run_id': number,
    }
    const [, dbt, gate] = parse(steps.replace(/\$\{\{ (.*?) }}/g, (_, expression) => expressions[expression]))
    await buildSchema(kind, dbt.env.DBT_SCHEMA, amount, 100 + number)
    const step = await runAction(createWorkspace({ 'tracegate.yml': config }), github, {
      inputs: gate.with,
      env: gate.env,
    })
    return [step.outputs.decision, step.status, step.summary.includes('The join was pushed down')]
  }

  test('a refactoring passes, and a pull request that changes an amount does not', async () => {
    await buildSchema(kind, 'analytics', 10.5, 100)
    expect((await runPullRequest(7, 10.5)).slice(0, 2)).toEqual(['GO', 0])
    expect(await runPullRequest(8, 10.51)).toEqual(['NO_GO', 1, kind === 'trino'])
  })
})
