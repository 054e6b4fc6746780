import { describe, expect, test } from '@jest/globals'
import { createColumnCsv } from '../support/in-memory.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../support/plans.ts'
import { copyFixture, createPair, STOCK } from '../support/workspace.ts'

describe('a constraint', () => {
  test('does not ignore a leading zero under a type that the config does not declare', () => {
    const t = {
      candidate: { sqlite_script: 's.sql', table: 'b' },
      constraints: [{ column: 'v', allowed: ['01', '2.0'] }],
    }
    const script = 'create table b (id integer, v integer); insert into b values (1, 1), (2, 2)'
    expect(createPair(createColumnCsv('1', '2'), '', t, { 's.sql': script }).run().result.findings).toMatchObject([
      { count: 1 },
    ])
  })

  test('whose bound is invalid for the column is a config error', () => {
    const { status, stderr } = createPair(STOCK, STOCK, { constraints: [{ column: 'price', min: 'zq' }] }).run()
    expect([status, stderr]).toEqual([2, expect.stringMatching(/constraint on `price` .* `min` is not a number/)])
  })
})

test("the execution scope does not pass a scenario's total that could not run", () => {
  const getTotalStatus = (column) => {
    const space = copyFixture('sql-good')
    space.write('plan.json', createPlan([FULL_SCENARIO, createScenario([], { totals: [{ column }] })]))
    return space.run().evidence.execution_scope.capabilities['control-total-reconciliation']
  }
  expect(['quantity', 'weight'].map(getTotalStatus)).toEqual(['PASS', 'NOT_EXECUTED'])
})

test('a migration with defects reports their causes, and no value', () => {
  const space = copyFixture('migration')
  const defects = `update payments set paid_at = datetime(paid_at, '+1 hour');
    update payments set amount = -amount where payment_id = 7004; update payments set status = 'zq' where payment_id = 7005;`
  space.write('setup.sql', space.read('setup.sql') + defects)
  const { evidence, everything } = space.run()
  expect(evidence.release_signal.blocking_reasons.map(({ message }) => message)).toEqual([
    '`Bezahlt am` shifted by +1 h in 7 of 8 rows of `payments`',
    '`Betrag` changed sign in 1 of 8 rows of `payments`',
    '`Status` changed in 1 of 8 rows of `payments`',
    '`sum(Betrag)` in `payments` differs in 1 of 3 groups by `Währung`',
    'the constraint on `Status` of `payments` is broken in 1 of 8 rows (`allowed`)',
  ])
  expect(evidence.execution_scope.capabilities).toMatchObject({ 'control-total-reconciliation': 'FAIL' })
  expect(everything).not.toMatch(/zq|EUR|86[.,]4|1661[.,]97|Aurora/)
})
