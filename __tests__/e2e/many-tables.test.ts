import { describe, expect, test } from '@jest/globals'
import { expectGolden } from '../support/golden.ts'
import { createPlan, FULL_SCENARIO } from '../support/plans.ts'
import { createConfig, createPair, createWorkspace, STOCK } from '../support/workspace.ts'

const DEFAULTS = { baseline: 'old/${comparison}.csv', candidate: 'new/${comparison}.csv', key: 'id' }

describe('variables', () => {
  const createQueryConfig = (text) => createConfig({ candidate: { sqlite_script: 's.sql', query: text } })

  test('never come from the environment', () => {
    const run = createPair(STOCK, STOCK, { candidate: '${SIDE}.csv' }).run([], { env: { SIDE: 'b' } })
    expect([run.status, run.stderr]).toEqual([2, expect.stringMatching(/line 5: .*`\$\{SIDE\}`.*--var SIDE=VALUE/)])
  })

  test('that only SQL uses stay out of the evidence', () => {
    const files = {
      's.sql': "create table s (id); insert into s values ('1')",
      'tracegate.yml': createQueryConfig("select id from s where id < '${WHO}'"),
    }
    files['tracegate.yml'].comparisons.t.baseline = '${SIDE}.csv'
    const run = createPair(STOCK, STOCK, {}, files).run([
      '--var',
      'WHO=hunter2',
      '--var',
      'SIDE=a',
      '--var',
      'SPARE=hunter2',
    ])
    expect(run.result.compared).toBe(1)
    expect(run.bundle['summary.md']).toContain('--var WHO=… --var SIDE=a`')
    expect(run.everything).not.toContain('hunter2')
  })
})

describe('only', () => {
  const createTables = () =>
    createWorkspace({
      'old/t.csv': STOCK,
      'new/t.csv': STOCK,
      'tracegate.yml': {
        defaults: DEFAULTS,
        comparisons: { t: {}, unbuilt: { candidate: '${LATER}.csv' }, 'a, b': {} },
      },
      'p.json': createPlan([FULL_SCENARIO, { ...FULL_SCENARIO, name: 'Other', comparison: 'unbuilt' }]),
    })

  test('excludes the other comparisons from the run and the plan, and reports them', () => {
    const { decision, evidence, bundle } = createTables().run(['--only', 't', '--plan', 'p.json'])
    expect([decision, evidence.release_signal.left_out]).toEqual(['GO', ['unbuilt', 'a, b']])
    expect(evidence.plan_traceability.summary).toMatchObject({ planned_scenarios: 1, passed: 1 })
    expectGolden('only', bundle['summary.md'])
  })

  test('keeps a scenario of a comparison that is not in the config', () => {
    const workspace = createTables()
    workspace.write('p.json', createPlan([FULL_SCENARIO, { ...FULL_SCENARIO, comparison: 'gone' }]))
    expect(workspace.run(['--only', 't', '--plan', 'p.json']).decision).toBe('NO_GO')
  })

  test('accepts a name with a comma', () => {
    expect(createTables().run(['--only', 'a, b', '--only', 't']).evidence.release_signal.left_out).toEqual(['unbuilt'])
  })

  test.each([
    ['t,unbiult', /Did you mean `unbuilt`/],
    ['', /names no comparison/],
    [',', /names no comparison/],
    ['constructor', /is no comparison/],
  ])('rejects %j', (only, message) => {
    expect(createTables().run(['--only', only])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) })
  })
})

test('a config with 40 comparisons needs one line for each, and gives a short comment', () => {
  const names = Array.from({ length: 40 }, (_, index) => `table_${index + 1}`)
  const defaults = `defaults:\n  baseline: old/\${comparison}.csv\n  candidate: new/\${comparison}.csv\n  key: id\n  ignore: [remark]\n`
  const workspace = createWorkspace({
    'tracegate.yml': `${defaults}comparisons:\n${names.map((name) => `  ${name}:\n`).join('')}`,
  })
  for (const name of names) for (const side of ['old', 'new']) workspace.write(`${side}/${name}.csv`, STOCK)
  const listVisibleLines = (run) => run.bundle['summary.md'].split('<details>')[0].trim().split(/\n+/)
  expect(listVisibleLines(workspace.run())).toHaveLength(4)

  workspace.write('new/table_7.csv', STOCK.replace('18.25', '18.3'))
  workspace.write('new/table_31.csv', STOCK.replace(/3,.*\n/, ''))
  const run = workspace.run()
  expect(listVisibleLines(run).length).toBeLessThan(12)
  expectGolden('forty-tables', run.bundle['summary.md'])
})
