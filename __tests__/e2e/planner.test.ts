import { describe, expect, test } from '@jest/globals'
import { setTimeout as sleep } from 'node:timers/promises'
import { createErrorHandler, KEY, startOpenAi } from '../support/openai-server.ts'
import { createProposal, createProposedScenario, runDefaultScript, VALID_PROPOSAL } from '../support/scripted-model.ts'
import { copyFixture, createPair, STOCK } from '../support/workspace.ts'

const PLAN_COMMAND = ['plan', '--planner', 'openai']

/** Runs `tracegate plan` against a mock API that follows `script`, and asserts that the key does not leak. */
async function runPlanner(script, { space = createPair(STOCK, STOCK), args = [], env = {} } = {}) {
  const api = await startOpenAi(script)
  const result = await space.spawn([...PLAN_COMMAND, ...args], { env: { ...api.env, OPENAI_LOG: 'debug', ...env } })
  expect(result.stdout + result.stderr + api.getTraffic()).not.toContain(KEY)
  return { ...result, api, space }
}

test("the derived plan is printed as a run would use it, regardless of the config's plan", () => {
  const space = copyFixture('csv-good')
  const { status, stdout, stderr } = space.cli(['plan'])
  expect([status, stderr, stdout]).toEqual([0, '', space.run().bundle['validation-plan.json']])
  expect(JSON.parse(copyFixture('weak-plan').cli(['plan']).stdout).generated_by).toBe('derived')
})

describe('a model', () => {
  test('uses the tools to write a plan that runs without a key', async () => {
    const { status, stdout, stderr, api, space } = await runPlanner(runDefaultScript, {
      space: copyFixture('migration'),
    })
    expect(status).toBe(0)
    expect(JSON.parse(stdout)).toMatchObject({
      generated_by: 'openai:gpt-5.6-luna-snapshot',
      requested_tools: [
        'scenario_context',
        'quality_capabilities',
        'dataset_profile',
        'database_profile',
        'evaluate_plan',
      ],
    })
    expect(stderr).toContain("not OpenAI's (6 tool calls, 5,250 tokens)")
    expect(stderr).toContain('It has 5 scenarios, and scores 100 of 100.')
    expect(api.requests.map(({ model }) => model)).toEqual(Array(5).fill('gpt-5.6-luna'))

    space.write('saved.json', stdout)
    const { decision, evidence, bundle } = space.run(['--plan', 'saved.json'])
    expect([decision, evidence.plan_traceability.summary.passed, bundle['validation-plan.json']]).toEqual([
      'GO',
      5,
      stdout,
    ])
  })

  test('may take longer to respond than the default timeout of `fetch`', async () => {
    const shortTimeoutScript = `new Headers()
      for (const key of [1, 2].map((version) => Symbol.for('undici.globalDispatcher.' + version))) {
        const agent = globalThis[key]
        const dispatch = agent?.dispatch.bind(agent)
        if (agent) agent.dispatch = (options, handler) => dispatch({ headersTimeout: 100, ...options }, handler)
      }`
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(shortTimeoutScript)}` }
    const { status, api } = await runPlanner(() => sleep(2000, { output: VALID_PROPOSAL }), { env })
    expect([status, api.requests.length]).toEqual([0, 1])
  })

  test('has every digit and character of its checks preserved in the saved plan', async () => {
    const allowed = ['NEW', 'USED', 'null', '010', ' a\u0085\u2028\u007f\ud83d##[x]', '${X}']
    const constraints = [
      { column: 'price', min: 'DIGITS' },
      { column: 'state', allowed },
    ]
    const output = JSON.stringify(
      createProposal([...VALID_PROPOSAL.scenarios, createProposedScenario('Rules', [], { constraints })]),
    )
    const { stdout, space } = await runPlanner(() => ({
      output: output.replace('"DIGITS"', '0.500000000000000000001'),
    }))
    space.write('saved.json', stdout)
    const { evidence, decision } = space.run(['--plan', 'saved.json'])
    expect(evidence.validation_plan.scenarios[1].constraints).toEqual([
      { column: 'price', min: '0.500000000000000000001' },
      { column: 'state', allowed },
    ])
    expect(decision).toBe('NO_GO')
  })
})

test('a tool call that does not finish fails at the total timeout', async () => {
  const query = 'with recursive n(id) as (select 1 union all select id + 1 from n) select max(id) as id from n'
  const space = createPair(
    STOCK,
    '',
    { candidate: { sqlite_script: 's.sql', query } },
    { 's.sql': 'create table t (id);' },
  )
  const calls = [['database_profile', { comparison: 't', side: 'candidate' }]]
  const { status, stderr } = await runPlanner(() => ({ calls }), { space, args: ['--timeout', '1s'] })
  expect([status, stderr]).toEqual([2, expect.stringContaining('stopped at 5 times its timeout of `1s`')])
})

test('a rejected key is an error that does not contain the key', async () => {
  const { status, stdout, stderr } = await runPlanner(() => ({
    http: createErrorHandler(401, `Incorrect API key: ${KEY}`),
  }))
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('the API rejected the key (401)')])
})

test('the process exits at the timeout, without waiting for a long `retry-after`', async () => {
  const http = createErrorHandler(429, 'Later', null, { 'retry-after': '55' })
  const { status, stderr } = await runPlanner(() => ({ http }), { args: ['--timeout', '700ms'] })
  expect([status, stderr]).toEqual([2, expect.stringContaining('longer than the timeout of `700ms`')])
})

test('an empty change on stdin is an error before any request', async () => {
  const { status, stderr, api } = await runPlanner(runDefaultScript, { args: ['--change', '-'] })
  expect([status, stderr, api.requests]).toEqual([2, expect.stringContaining('The change on stdin is empty'), []])
})
