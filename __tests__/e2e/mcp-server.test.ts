import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { commitFiles } from '../support/git.ts'
import { connectMcp } from '../support/mcp.ts'
import { createPlan, createScenario, FULL_SCENARIO } from '../support/plans.ts'
import { copyFixture, createConfig, createPair, createWorkspace, OUTCOMES, STOCK } from '../support/workspace.ts'

const matchError = (text) => ({ error: expect.stringContaining(text) })
const TABLE = 'create table t (id integer, v text); insert into t values (1, null);'

/**
 * Starts one server for the enclosing block, and returns a function that replaces the server's files with those of a
 * workspace and returns the client. The server reloads the config for each call, so it needs no restart.
 */
function useSharedServer() {
  const serverSpace = createPair(STOCK, STOCK)
  let server
  beforeAll(async () => {
    server = await connectMcp(serverSpace, { keepOpen: true })
  })
  afterAll(() => server.client.close())
  return (space) => {
    for (const name of readdirSync(serverSpace.dir)) rmSync(serverSpace.path(name), { recursive: true })
    cpSync(space.dir, serverSpace.dir, { recursive: true })
    return server
  }
}

const serveWorkspace = useSharedServer()

describe('the server', () => {
  test.each([
    ['the 2025 protocol', {}, '2025'],
    ['the newest protocol', { versionNegotiation: { mode: 'auto' } }, '2026'],
  ])('has five read-only tools with schemas, under %s', async (_, options, year) => {
    const { tools, client, call } = await connectMcp(createPair(STOCK, STOCK), { options })
    expect(client.getNegotiatedProtocolVersion()).toContain(year)
    expect(
      Object.fromEntries(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)])),
    ).toEqual({
      scenario_context: [],
      dataset_profile: ['comparison', 'side'],
      database_profile: ['comparison', 'side'],
      quality_capabilities: [],
      evaluate_plan: ['plan'],
    })
    for (const { annotations, outputSchema } of tools) {
      expect(annotations).toMatchObject({ readOnlyHint: true, destructiveHint: false })
      expect(outputSchema.type).toBe('object')
    }
    expect((await call('scenario_context')).comparisons).toHaveLength(1)
  })

  test('does not start with an invalid config, and exits at the end of its input', () => {
    expect(createWorkspace().cli(['mcp'])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('Create it'),
    })
    expect(createPair(STOCK, STOCK).cli(['mcp'], { isolated: true })).toMatchObject({
      status: 0,
      stdout: '',
      stderr: '',
    })
  })

  test('reloads an edited config, and writes nothing', async () => {
    const space = createPair(STOCK, STOCK)
    const { call, profile } = await connectMcp(space)
    space.write('tracegate.yml', createConfig({ rsik: 'LOW' }))
    expect(await call('scenario_context')).toEqual(matchError('nearest valid key is `risk`'))
    space.write('tracegate.yml', createConfig({ key: 'state' }))
    expect(await profile('baseline')).toMatchObject({ distinct_keys: 2, duplicate_keys: 1 })
    expect(readdirSync(space.dir)).toEqual(['a.csv', 'b.csv', 'tracegate.yml'])
  })

  test('accepts `--var`, `--base` and `--only`', async () => {
    const t = { baseline: { file: '${DAY}.csv', ref: 'base' }, candidate: '${DAY}.csv', key: 'id' }
    const space = createWorkspace({ 'tracegate.yml': { comparisons: { t, u: t } } })
    commitFiles(space, { 'mon.csv': STOCK })
    space.write('mon.csv', 'id,price\n1,2\n')
    const { call, profile } = await connectMcp(space, { args: ['--var', 'DAY=mon', '--base', 'HEAD', '--only', 't'] })
    expect((await call('scenario_context')).comparisons.map(({ name }) => name)).toEqual(['t'])
    expect([(await profile('baseline')).rows, (await profile('candidate')).rows]).toEqual([3, 1])
  })

  test('stops a query whose call is cancelled, and serves the next call', async () => {
    const query = 'with recursive n(id) as (select 1 union all select id + 1 from n) select max(id) as id from n'
    const space = createPair(STOCK, '', { candidate: { sqlite_script: 's.sql', query } }, { 's.sql': TABLE })
    const temporaryDirectory = createWorkspace()
    const { call, profile } = await connectMcp(space, { env: { TMPDIR: temporaryDirectory.dir } })
    const cancel = new AbortController()
    const endless = call('database_profile', { comparison: 't', side: 'candidate' }, { signal: cancel.signal })
    while (readdirSync(temporaryDirectory.dir).length === 0) await sleep(20)
    cancel.abort()
    await expect(endless).rejects.toThrow()
    expect(await profile('baseline')).toMatchObject({ rows: 3 })
    expect(readdirSync(temporaryDirectory.dir)).toEqual([])
  })
})

test('scenario_context and quality_capabilities describe each comparison', async () => {
  const space = copyFixture('sql-good')
  const { call } = serveWorkspace(space)
  expect(await call('scenario_context')).toEqual({
    comparisons: [
      {
        name: 'order_lines',
        description: 'The order report, from the legacy table and from the normalised tables',
        risk: 'HIGH',
        key: ['order_id', 'line'],
        critical: ['quantity', 'amount_cents'],
        ignored: [],
        sources: { baseline: 'database', candidate: 'database' },
        obligations: [
          ...['schema', 'keys', 'duplicates'].map((kind) => ({ kind })),
          ...['quantity', 'amount_cents'].map((column) => ({ kind: 'critical', column })),
        ],
        renamed: {},
        columns: {},
        tolerated: [],
        totals: [],
        constraints: [],
      },
    ],
  })
  const { execution_capabilities: entries } = await call('quality_capabilities')
  expect(entries).toMatchObject(JSON.parse(space.cli(['capabilities', '--json']).stdout).execution_capabilities)
  expect(entries.filter(({ comparisons }) => comparisons.length === 0).map(({ id }) => id)).toEqual([
    'csv-record-differential',
    'control-total-reconciliation',
    'column-constraint',
  ])
})

describe('a profile', () => {
  test.each(['csv-good', 'sql-regression', 'migration', 'tax-rewrite'])(
    'equals that of a run, for %s',
    async (name) => {
      const space = copyFixture(name)
      const { profile } = serveWorkspace(space)
      const [[comparison, sides]] = Object.entries(space.run().evidence.profile.comparisons)
      for (const [side, expected] of Object.entries(sides)) {
        const tool = expected.kind === 'database' ? 'database_profile' : 'dataset_profile'
        expect(await profile(side, tool, comparison)).toEqual(expected)
      }
    },
  )

  test('reads keys by the type of the other side', async () => {
    const space = createPair(
      'id,v\n1,a\n1.0,\n',
      '',
      { candidate: { sqlite_script: 's.sql', table: 't' } },
      { 's.sql': TABLE },
    )
    expect(await serveWorkspace(space).profile('baseline')).toMatchObject({
      rows: 2,
      distinct_keys: 1,
      duplicate_keys: 1,
    })
  })

  test.each([
    ['is not built yet', undefined],
    ['is empty', ''],
    ['has no header', '1,4.00,NEW,boxed\n'],
    ['repeats a name', 'id,v,v\n1,2,3\n'],
  ])('is returned if the other side %s', async (_, candidate) => {
    const space = createPair(gzipSync(STOCK), candidate ?? '')
    if (candidate === undefined) rmSync(space.path('b.csv'))
    const { profile } = serveWorkspace(space)
    expect(await profile('baseline')).toMatchObject({ kind: 'text', rows: 3, distinct_keys: 3 })
    expect(await profile('candidate')).toEqual(matchError('`b.csv`'))
  })

  test('accepts only a comparison of the config, and a side of the right kind', async () => {
    const { call, profile } = serveWorkspace(createPair(STOCK, STOCK))
    for (const name of ['a.csv', '../a.csv', 'select 1', 'constructor', '__proto__'])
      expect(await profile('baseline', 'dataset_profile', name)).toEqual(matchError('has no comparison'))
    expect(await profile('baseline', 'database_profile')).toEqual(matchError('Call `dataset_profile`'))
    expect(await profile('both')).toEqual(matchError('side'))
    expect(await call('dataset_profile', { comparison: 't', side: 'baseline', path: 'a.csv' })).toEqual(
      matchError('path'),
    )
  })

  test.each([
    ['no row contains the key', '1,MARK-a\n2,MARK-b\n'],
    ['a cell equals the key name', 'MARK-a,ID,7\nMARK-b,OR,8\n'],
    ['a cell equals the key name, and recurs', 'MARK-a,ID\nMARK-b,OR\nMARK-c,ID\n'],
    ['a cell equals the key name, beside an address', 'MARK@example.com,ID\nother@example.com,OR\n'],
    ['a cell equals the key name, among words', 'ID,MARK,Boise\nCA,WEST,Sacramento\n'],
    ['a cell of the second row equals the key name', 'Ada,DL,\nBo,ID,MARK-7\nCy,PP,x\n'],
    ['a cell equals the key name, beside a repeat', 'MARK,MARK,ID\na,b,OR\n'],
  ])('is rejected for a file with no header: %s', async (_, rows) => {
    const { profile, everything } = serveWorkspace(createPair(rows, rows))
    for (const side of ['baseline', 'candidate']) expect(await profile(side)).toEqual(matchError('`header`'))
    expect(everything()).not.toContain('MARK')
  })

  test.each([
    ['`header` names the columns', '1,7\n2,8\n', { baseline: { file: 'a.csv', header: ['id', '5'] } }],
    ['its words are cased unlike the cells', 'id,name\nAB,Ada\n', {}],
    ['a word is over numbers', 'id,name,age\nab,ada,36\n', {}],
    ['the config names two of them', 'id,5\n1,7\n2,8\n', { critical: ['5'] }],
  ])('is returned if %s', async (_, rows, settings) => {
    const { profile } = serveWorkspace(createPair(rows, rows, settings))
    expect((await profile('baseline')).columns[0].name).toBe('id')
  })
})

describe('the workspace', () => {
  const OUTER = 'id,outer_column\n1,a\n'
  const space = createWorkspace({ 'out/a.csv': OUTER, 'out/s.sql': TABLE, 'in-2/a.csv': OUTER, 'in/b.csv': STOCK })
  const setBaseline = (baseline) => space.write('in/tracegate.yml', createConfig({ baseline }))
  let server
  beforeAll(async () => {
    const links = {
      'file.csv': '../out/a.csv',
      'deleted.csv': '../out/a.csv',
      directory: '../out',
      'chain.csv': 'file.csv',
      'inside.csv': 'data/a.csv',
    }
    for (const [name, target] of Object.entries(links)) symlinkSync(target, space.path(`in/${name}`))
    commitFiles(space, { 'in/data/a.csv': STOCK, 'in/tracegate.yml': createConfig() })
    server = await connectMcp(space, { directory: 'in', keepOpen: true })
  })
  afterAll(() => server.client.close())

  test.each([
    ['`..`', '../out/a.csv'],
    ['`..` after a directory', 'data/../../out/a.csv'],
    ['a directory whose name starts alike', '../in-2/a.csv'],
    ['an absolute path', space.path('out/a.csv')],
    ['a link to a file', 'file.csv'],
    ['a link to a directory', 'directory/a.csv'],
    ['a link to a link', 'chain.csv'],
    ['a file that does not exist', '../out/none.csv'],
    ['a script', { sqlite_script: 'directory/s.sql', table: 't' }],
    ['a database', { sqlite: '../out/d.db', table: 't' }],
    ['a commit', { file: '../out/a.csv', ref: 'HEAD' }],
  ])('cannot be escaped through %s', async (_, baseline) => {
    setBaseline(baseline)
    const { profile, everything } = server
    expect(await profile('baseline', baseline.table && 'database_profile')).toEqual(matchError('outside the workspace'))
    expect(await profile('candidate')).toMatchObject({ rows: 3 })
    expect(everything()).not.toContain('outer_column')
  })

  test('cannot be escaped through a link that exists only in a commit', async () => {
    setBaseline({ file: 'deleted.csv', ref: 'HEAD' })
    rmSync(space.path('in/deleted.csv'))
    expect(await server.profile('baseline')).toEqual(matchError('behind a symbolic link'))
  })

  test('cannot be escaped through a script or a linked config', async () => {
    setBaseline({ sqlite_script: 's.sql', table: 't' })
    space.write('in/s.sql', `attach '${space.path('out/d.db')}' as other; ${TABLE}`)
    expect(await server.profile('baseline', 'database_profile')).toEqual(matchError('another database file'))
    space.write('out/tracegate.yml', createConfig())
    expect(space.cli(['mcp', 'directory/tracegate.yml'], { directory: 'in' }).stderr).toContain('outside the workspace')
  })

  test('allows links and `..` that stay inside it, even if it is entered through a link', async () => {
    symlinkSync('in', space.path('alias'))
    const { profile } = await connectMcp(space, { directory: 'alias' })
    for (const path of ['inside.csv', '../in/data/a.csv']) {
      setBaseline(path)
      expect(await profile('baseline')).toMatchObject({ rows: 3 })
    }
  })

  test('rejects a pipe', async () => {
    setBaseline('pipe')
    execFileSync('mkfifo', [space.path('in/pipe')])
    expect(await server.profile('baseline')).toEqual(matchError('is a pipe'))
  })
})

describe('evaluate_plan', () => {
  // A separate server, because cached profiles affect the result.
  const serveUnprofiled = useSharedServer()

  test.each(Object.keys(OUTCOMES))('agrees with a run of %s', async (name) => {
    const space = copyFixture(name)
    const { validation_plan, eval_result, execution_gate } = space.run().evidence
    const result = await serveUnprofiled(space).call('evaluate_plan', { plan: validation_plan })
    expect(result).toMatchObject({ eval_result, execution_gate })
  })

  test('maps each scenario as a run does, and opens no source', async () => {
    const plan = createPlan([
      FULL_SCENARIO,
      createScenario(['mutation-testing']),
      createScenario([]),
      createScenario(['database-metadata-profile']),
      createScenario(['record-differential'], { comparison: 'other' }),
      createScenario(['critical-field-differential'], { columns: ['PRICE'] }),
      createScenario(['critical-field-differential'], { columns: ['state'] }),
      createScenario(['record-differential'], { columns: ['remark'] }),
      createScenario(['business-key-reconciliation'], { columns: ['price'] }),
      createScenario(['control-total-reconciliation']),
      createScenario([], { totals: [{ column: 'price', by: 'state', tolerance: 0.5 }], columns: ['state'] }),
      createScenario([], { constraints: [{ column: 'state', allowed: ['NEW', 7, true, null] }] }),
    ])
    const space = createPair(
      STOCK,
      STOCK.replace('4.00', '9'),
      { critical: ['price'], ignore: ['remark'] },
      { 'p.json': plan },
    )
    const { scenarios } = space.run(['--plan', 'p.json']).evidence.plan_traceability
    for (const file of ['a.csv', 'b.csv']) rmSync(space.path(file))
    const result = await serveUnprofiled(space).call('evaluate_plan', { plan })
    expect(result.scenarios).toEqual(
      scenarios.map(({ name, priority, mapping_status, reason }) => ({
        name,
        priority,
        mapping_status,
        reason: mapping_status === 'SUPPORTED' ? undefined : reason,
      })),
    )
    expect(result.scenarios.map(({ mapping_status }) => mapping_status[0]).join('')).toBe('SUDDDSDDDDSS')
  })

  test('knows the columns of the sides that were profiled, and the settings of any column', async () => {
    const plan = createPlan([
      FULL_SCENARIO,
      createScenario(['record-differential'], { columns: ['condition'] }),
      createScenario([], { constraints: [{ column: 'price', min: 'zero' }] }),
      createScenario(['record-differential'], { columns: ['cost'] }),
      createScenario([], { totals: [{ column: 'cost' }] }),
      createScenario([], { constraints: [{ column: 'state', not_null: true }] }),
    ])
    const settings = { rename: { state: 'condition' }, columns: { price: { type: 'decimal' } } }
    const space = createPair(STOCK, STOCK.replace('state', 'condition'), settings, { 'p.json': plan })
    const { call, profile } = await connectMcp(space)
    const listMappings = ({ scenarios }) => scenarios.map(({ mapping_status, reason }) => [mapping_status, reason])
    const run = listMappings(space.run(['--plan', 'p.json']).evidence.plan_traceability)
    const supported = ['SUPPORTED', undefined]
    expect(run[1][1]).toContain("a plan uses the baseline's name, `state`")
    expect(listMappings(await call('evaluate_plan', { plan }))).toEqual([
      ...run.slice(0, 3),
      ...Array(3).fill(supported),
    ])
    await Promise.all([profile('baseline'), profile('candidate')])
    expect(listMappings(await call('evaluate_plan', { plan }))).toEqual(run)
    expect(run.map(([status]) => status[0]).join('')).toBe('SDDDDS')
  })

  test('explains why a plan is invalid', async () => {
    const { call } = serveUnprofiled(createPair(STOCK, STOCK))
    expect(await call('evaluate_plan', { plan: createPlan([{ ...FULL_SCENARIO, colums: [] }]) })).toEqual(
      matchError('`columns`'),
    )
    expect(await call('evaluate_plan', { plan: createPlan([{ ...FULL_SCENARIO, comparison: null }]) })).toEqual(
      matchError('comparison'),
    )
    expect(await call('evaluate_plan', { plan: createPlan([{ ...FULL_SCENARIO, capabilities: [] }]) })).toEqual(
      matchError('`required_capabilities`'),
    )
    expect(await call('evaluate_plan', { plan: 'plan.json' })).toEqual(matchError('plan'))
  })
})

test('no result contains a cell value, even with `show_values`', async () => {
  const rows = 'id,amount,note\nMARK-key,918273.5,MARK-cell\nMARK-key,1,\n'
  const shared = {
    key: 'id',
    show_values: true,
    description: 'From postgres://app:MARK-pw@MARK-host/db',
    constraints: [
      { column: 'note', allowed: ['MARK-allowed'] },
      { column: 'amount', max: '918273' },
    ],
    accept: [{ kind: 'missing-rows', max: 1, reason: 'MARK-reason', expires: '2099-01-01' }],
  }
  const createDatabaseSource = (query) => ({ sqlite_script: 's.sql', query })
  const comparisons = {
    files: { baseline: { file: 'a.csv', null_values: ['MARK-null'] }, candidate: 'ragged.csv' },
    queries: {
      baseline: createDatabaseSource("select * from t where note <> 'MARK-sql'"),
      candidate: createDatabaseSource("select id, 'MARK-name' from t"),
    },
    errors: {
      baseline: createDatabaseSource("select id, json_extract('{}', note) as v from t"),
      candidate: createDatabaseSource('select "MARK-word" as id from t'),
    },
  }
  const space = createWorkspace({
    'tracegate.yml': { defaults: shared, comparisons },
    'a.csv': rows,
    'ragged.csv': `${rows}MARK-short,"MARK-open\n`,
    's.sql': "create table t (id, amount, note); insert into t values ('MARK-key', 918273.5, 'MARK-cell');",
  })
  const { call, profile, everything } = await connectMcp(space)
  await Promise.all([
    call('scenario_context'),
    call('quality_capabilities'),
    call('evaluate_plan', { plan: createPlan([FULL_SCENARIO]) }),
  ])
  const results = await Promise.all(
    Object.keys(comparisons).flatMap((name) =>
      ['baseline', 'candidate'].map((side) => profile(side, name === 'files' ? undefined : 'database_profile', name)),
    ),
  )
  expect(results.map(({ rows }) => rows)).toEqual([2, undefined, 1, undefined, undefined, undefined])
  expect(everything()).not.toMatch(/MARK|918273/)
})
