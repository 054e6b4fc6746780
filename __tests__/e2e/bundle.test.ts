import { describe, expect, test } from '@jest/globals'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { commitFiles } from '../support/git.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../support/plans.ts'
import {
  CLI,
  copyFixture,
  createConfig,
  createPair,
  createWorkspace,
  OUTCOMES,
  readJson,
  ROOT,
  STOCK,
} from '../support/workspace.ts'

const computeSha256 = (content) => createHash('sha256').update(content).digest('hex')
const DETERMINISTIC_FILES = [
  'eval-result',
  'execution-gate',
  'differential',
  'profile',
  'plan-traceability',
  'release-signal',
]

const validators = new Map()

function listSchemaErrors(name, value) {
  if (!validators.has(name)) {
    const ajv = new Ajv2020({ allowUnionTypes: true, validateFormats: false, code: { optimize: false } })
    validators.set(name, ajv.compile(readJson(join(ROOT, `schemas/${name}.schema.json`))))
  }
  const validate = validators.get(name)
  validate(value)
  return validate.errors
}

function expectCompleteBundle({ bundle, evidence }) {
  const { SHA256SUMS: checksums, ...otherFiles } = bundle
  const lines = Object.entries(otherFiles).map(([name, content]) => `${computeSha256(content)}  ${name}`)
  expect(checksums.trimEnd().split('\n').sort()).toEqual(lines.sort())

  for (const name of Object.keys(bundle).filter((file) => file.endsWith('.json'))) {
    const schema = name.replace('validation-', '').replace('.json', '')
    expect([name, listSchemaErrors(schema, JSON.parse(bundle[name]))]).toEqual([name, null])
  }
  for (const ref of evidence.plan_traceability?.scenarios.flatMap((row) => row.evidence_refs) ?? []) {
    const [file, pointer] = ref.split('#/')
    const segments = pointer.split('/').map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'))
    expect([ref, segments.reduce((value, segment) => value?.[segment], JSON.parse(bundle[file]))]).toEqual([
      ref,
      expect.anything(),
    ])
  }
}

describe.each(Object.entries(OUTCOMES))('the fixture %s', (name, outcome) => {
  test('gives its outcome, and a complete bundle that follows the schemas', () => {
    const space = copyFixture(name)
    const run = space.run()
    expect([run.status, run.decision]).toEqual([outcome.decision === 'NO_GO' ? 1 : 0, outcome.decision])
    expectCompleteBundle(run)
    expect(listSchemaErrors('config', parse(space.read('tracegate.yml')))).toBeNull()
    expect('execution-scope.json' in run.bundle).toBe(space.read('tracegate.yml').includes('sqlite'))
  })

  test('gives the same bytes in another directory and zone, and from its recorded plan', () => {
    const first = copyFixture(name).run()
    const space = copyFixture(name)
    space.write('replay.json', first.bundle['validation-plan.json'])
    const second = space.run(['--plan', 'replay.json'], { env: { TZ: 'Asia/Kathmandu', LANG: 'tr_TR.UTF-8' } })
    for (const file of DETERMINISTIC_FILES) expect(second.bundle[`${file}.json`]).toBe(first.bundle[`${file}.json`])
  })
})

test('the negative control has a strong plan and a passing differential', () => {
  const { evidence } = copyFixture('negative-control').run()
  expect(evidence).toMatchObject({
    eval_result: { score: 100 },
    differential: { comparisons: { invoices: { status: 'PASS' } } },
    plan_traceability: { summary: { passed: 1, unsupported: 1 } },
    release_signal: { decision: 'NO_GO', residual_risk: 'HIGH', blocking_reasons: [{ code: 'scenario-not-executed' }] },
  })
})

test('references resolve for every capability, and for names that need escaping', () => {
  const ids = JSON.parse(createWorkspace().cli(['capabilities', '--json']).stdout).execution_capabilities.map(
    ({ id }) => id,
  )
  const comparisons = { 'eu/~stock': createConfig().comparisons.t }
  const files = { 'tracegate.yml': { comparisons }, 'p.json': createPlan(ids.map((id) => createScenario([id]))) }
  expectCompleteBundle(createPair(STOCK, STOCK.replace('4.00', '5'), {}, files).run(['--plan', 'p.json']))
})

test('a run that stops on an error has a complete bundle too', () => {
  expectCompleteBundle(createWorkspace().run())
  expectCompleteBundle(createPair(STOCK, '').run())
  expectCompleteBundle(createPair(STOCK, STOCK).run(['--plan', 'absent.json']))
})

test('the evidence has the hashes of the inputs and the commit, and no SQL', () => {
  const space = copyFixture('sql-good')
  const head = commitFiles(space)
  const { evidence, everything } = space.run()
  const file = (path) => ({ path, sha256: computeSha256(readFileSync(space.path(path))) })
  expect(evidence.inputs).toEqual({
    config: file('tracegate.yml'),
    plan: file('plan.json'),
    files: [file('setup.sql')],
  })
  expect(evidence.run).toMatchObject({ planner: 'file', commits: { head } })
  expect(evidence.run.version).toBe(readJson(join(ROOT, 'package.json')).version)
  expect(everything).not.toContain('join products')
})

test('the event log has each step, with the run and its times', () => {
  const { bundle, evidence } = createPair(STOCK, STOCK).run()
  const events = bundle['events.jsonl'].trimEnd().split('\n').map(JSON.parse)
  expect(events.map((event) => event.step).join(' ')).toBe(
    'start config plan plan-eval execution-gate comparison traceability coverage-gate release-signal',
  )
  for (const event of events) {
    expect(event).toMatchObject({ run_id: evidence.run.id, time: expect.any(String), duration_ms: expect.any(Number) })
  }
})

describe("the bundle's directory", () => {
  test.each([
    ['a broken config', (space) => space.write('tracegate.yml', '{'), []],
    ['an unknown option', () => {}, ['--jsno']],
    ['an invalid option value', () => {}, ['--fail-on', 'never']],
  ])('keeps nothing of an earlier run after %s, but keeps unrelated files', (_, breakConfig, args) => {
    const space = copyFixture('sql-good')
    space.run()
    space.write('tracegate-evidence/notes.txt', 'mine')
    breakConfig(space)
    const { status, decision, bundle } = space.run(args)
    expect([status, decision, bundle['notes.txt']]).toEqual([2, 'NO_GO', 'mine'])
    expect(Object.keys(bundle)).not.toContain('execution-scope.json')
    expect(Object.keys(bundle)).not.toContain('validation-plan.json')
  })

  test('is found among options that cannot be parsed', () => {
    const space = createPair(STOCK, STOCK)
    const { status, stdout } = space.cli(['run', '--fail-on', 'x', '--out', 'output', '--json'])
    expect(status).toBe(2)
    expect(JSON.parse(stdout)).toEqual(space.json('output/release-signal.json'))
  })

  test("is rejected if a user's file has the name of a bundle file", () => {
    const space = createPair(STOCK, STOCK, {}, { 'summary.md': 'My summary' })
    const { status, stderr } = space.cli(['run', '--out', '.'])
    expect([status, space.read('summary.md')]).toEqual([2, 'My summary'])
    expect(stderr).toMatch(/`summary.md`, which no earlier run wrote/)
  })

  test('can supply the plan to replay, and keeps an edited plan that is invalid', () => {
    const space = createPair(STOCK, STOCK)
    const path = 'tracegate-evidence/validation-plan.json'
    space.run()
    expect(space.run(['--plan', path]).decision).toBe('GO')
    space.write(path, '{ "half": ')
    expect(space.run(['--plan', path]).status).toBe(2)
    expect(space.read(path)).toBe('{ "half": ')
  })

  test.each([
    ['beside a finished run', 'execution-scope.json', (space) => space.run()],
    [
      'beside a signal alone',
      'summary.md',
      (space) => space.write('tracegate-evidence/release-signal.json', { decision: 'GO' }),
    ],
  ])("keeps the user's file %s, and no GO", (_, name, arrange) => {
    const space = createPair(STOCK, STOCK)
    arrange(space)
    space.write(`tracegate-evidence/${name}`, 'mine')
    for (const attempt of [1, 2]) expect([attempt, space.cli(['run']).status]).toEqual([attempt, 2])
    expect(space.read(`tracegate-evidence/${name}`)).toBe('mine')
    expect(existsSync(space.path('tracegate-evidence/evidence.json'))).toBe(false)
    expect(space.json('tracegate-evidence/release-signal.json').decision).toBe('NO_GO')
  })

  test('keeps no GO if an earlier run cannot be cleared', () => {
    const space = createPair(STOCK, STOCK)
    space.run()
    rmSync(space.path('tracegate-evidence/summary.md'))
    space.write('tracegate-evidence/summary.md/inside', '')
    expect(space.cli(['run']).status).toBe(2)
    expect(space.json('tracegate-evidence/release-signal.json').decision).toBe('NO_GO')
  })

  test("may not contain the config's plan, and keeps an edited plan if the config is invalid", () => {
    const space = createPair(STOCK, STOCK)
    const path = 'tracegate-evidence/validation-plan.json'
    space.run()
    space.write(path, createPlan([FULL_SCENARIO]))
    space.write('tracegate.yml', '{')
    space.run()
    space.write('tracegate.yml', { plan: path, ...createConfig() })
    expect(space.run().stderr).toMatch(/Copy it out/)
    expect(space.json(path)).toEqual(createPlan([FULL_SCENARIO]))
  })

  test('is never written through a link', () => {
    const space = createPair(STOCK, STOCK, {}, { 'user-file.txt': 'mine' })
    space.run()
    rmSync(space.path('tracegate-evidence/summary.md'))
    symlinkSync(space.path('user-file.txt'), space.path('tracegate-evidence/summary.md'))
    expect(space.run().decision).toBe('GO')
    expect(space.read('user-file.txt')).toBe('mine')
  })

  test('gives NO_GO if it cannot be created', () => {
    const { status, stdout } = createPair(STOCK, STOCK).cli(['run', '--out', 'a.csv/evidence', '--json'])
    expect(status).toBe(2)
    expect(JSON.parse(stdout)).toMatchObject({ decision: 'NO_GO', blocking_reasons: [{ code: 'evidence-error' }] })
  })

  test('has a NO_GO signal and no checksums if writing fails part-way', () => {
    const space = createPair(
      STOCK,
      STOCK,
      {},
      { 'p.json': createPlan([FULL_SCENARIO, createScenario(['structured-evidence'])]) },
    )
    // No file may grow past 2 KiB, which lets the small ones through and stops evidence.json.
    const limited = ['-c', 'ulimit -f 2; exec "$@"', 'bash', process.execPath, CLI, 'run', '--plan', 'p.json']
    expect(spawnSync('bash', limited, { cwd: space.dir }).status).toBe(2)
    expect(readdirSync(space.path('tracegate-evidence'))).toEqual(['events.jsonl', 'release-signal.json'])
    expect(space.json('tracegate-evidence/release-signal.json').decision).toBe('NO_GO')
    expect(existsSync(space.path('tracegate-evidence/SHA256SUMS'))).toBe(false)
  })
})
