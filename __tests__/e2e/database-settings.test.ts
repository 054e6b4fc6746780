import { describe, expect, test } from '@jest/globals'
import Database from 'better-sqlite3'
import { commitFiles } from '../support/git.ts'
import { startGitHub } from '../support/github-server.ts'
import { connectMcp } from '../support/mcp.ts'
import { runAction } from '../support/runner.ts'
import { createConfig, createWorkspace } from '../support/workspace.ts'

// Database settings that can be tested without a server. No test connects to the server URLs here.

const SCRIPT =
  "create table a (id integer, v decimal); insert into a values (1, 1.5), (2, 2), (77777, 3); create table b (id integer, v decimal); insert into b values (1, '1.50'), (2, 2);"
const createScriptSource = (selection) => ({ sqlite_script: 'db.sql', ...selection })
const SIDES = { baseline: createScriptSource({ table: 'a' }), candidate: createScriptSource({ table: 'b' }) }
const createScriptWorkspace = (settings, files = {}) =>
  createWorkspace({ 'db.sql': SCRIPT, 'tracegate.yml': createConfig({ ...SIDES, ...settings }), ...files })

function addDatabase(space, name, script = SCRIPT) {
  new Database(space.path(name)).exec(script).close()
  return space
}

describe('a connection URL', () => {
  const URL = 'postgres://u:hunter2@db.example/shop'
  test.each([
    URL,
    { file: URL },
    { url_env: URL, table: 't' },
    { url: URL, table: 't' },
    { [URL]: null },
    { url_env: 'DB', table: URL },
    'host=h password=hunter2',
  ])('in the config, as %j, is rejected and not echoed', (candidate) => {
    const { status, stderr, everything } = createScriptWorkspace({ candidate }).run()
    expect([status, stderr]).toEqual([2, expect.stringContaining('url_env')])
    expect(everything).not.toContain('hunter2')
  })

  test.each([[['run', URL]], [['run', `--url=${URL}`]], [['run', '--out', URL]], [['verify', URL]], [[URL]]])(
    'as an argument, in %j, is rejected and not echoed',
    (args) => {
      const space = createScriptWorkspace({})
      const { status, stderr } = space.cli(args)
      expect([status, stderr]).toEqual([2, expect.stringContaining('url_env')])
      expect(
        stderr + (args.length === 2 && args[0] === 'run' ? space.read('tracegate-evidence/evidence.json') : ''),
      ).not.toContain('hunter2')
    },
  )

  test("as the Action's `config`, is rejected and not echoed", async () => {
    const [space, github] = [createScriptWorkspace({}), await startGitHub()]
    const step = await runAction(space, github, { inputs: { config: URL } }).finally(() => github.stop())
    expect([step.status, step.summary]).toEqual([1, expect.stringContaining('must not contain a database URL')])
    expect(step.log + space.read('tracegate-evidence/evidence.json')).not.toContain('hunter2')
  })

  test('that is not set fails only its comparison', () => {
    const comparisons = { t: { ...SIDES, candidate: { url_env: 'DB', table: 'b' } }, u: SIDES }
    const { status, evidence } = createScriptWorkspace(
      {},
      { 'tracegate.yml': { defaults: { key: 'id' }, comparisons } },
    ).run()
    const { t, u } = evidence.differential.comparisons
    expect([status, t.error.message, u.status]).toEqual([
      2,
      '`t`: Cannot read table `b` of `$DB`: the variable is empty or not set. Set it to the URL.',
      'FAIL',
    ])
  })

  test('of SQLite is read, hashed, and named by its variable', () => {
    const space = addDatabase(createScriptWorkspace({ candidate: { url_env: 'DB', table: 'a' } }), 'private-name.db')
    const { decision, evidence, everything } = space.run([], { env: { DB: 'sqlite:private-name.db' } })
    expect([decision, evidence.inputs.files.map(({ path }) => path)]).toEqual(['GO', ['$DB', 'db.sql']])
    const missingFileRun = space.run([], { env: { DB: 'sqlite:private-name-2.db' } })
    expect(missingFileRun.stderr).toContain('`$DB`: it does not exist')
    expect(everything + missingFileRun.everything).not.toContain('private-name')
  })
})

describe('`where`', () => {
  test('filters a table and a query, keeps their types, and is recorded as a hash', () => {
    const space = createScriptWorkspace({
      candidate: createScriptSource({ query: 'select * from b; -- all' }),
      where: 'id < ${LAST}',
    })
    const { decision, result, evidence, bundle, everything } = space.run(['--var', 'LAST=77777'])
    expect([decision, result.compared, evidence.run.options.vars]).toEqual(['GO', 2, { LAST: null }])
    expect(evidence.profile.comparisons.t.candidate.columns[1].type).toBe('decimal')
    expect(evidence.config.comparisons.t.where_sha256).toMatch(/^\w{64}$/)
    expect(bundle['summary.md']).toContain('Only the rows that `where` selects were compared in `t`')
    expect(everything).not.toContain('77777')
    expect(space.cli(['verify']).status).toBe(0)
  })

  test('that selects nothing is NO_GO', () => {
    expect(createScriptWorkspace({ where: 'id < 0' }).run().result.findings).toMatchObject([
      { kind: 'nothing-compared' },
    ])
  })

  test('needs two databases, and cannot add a statement', () => {
    expect(createScriptWorkspace({ baseline: 'a.csv', where: 'id < 3' }).run().stderr).toContain(
      'the baseline is a file',
    )
    expect(createScriptWorkspace({ where: '1); delete from a; select (1' }).run().stderr).toContain(
      'more than one statement',
    )
  })

  test.each([
    [undefined, 'id < 3', ['now filters the rows by `where` in `t`']],
    ['id < 3', 'id < 2', ['changes `where` in `t`']],
    ['id < 3', undefined, []],
  ])('from %s to %s', (before, after, changes) => {
    const space = createScriptWorkspace({ where: before })
    commitFiles(space)
    space.write('tracegate.yml', createConfig({ ...SIDES, where: after }))
    expect(space.run(['--base', 'main']).evidence.release_signal.gate_changes.map(({ message }) => message)).toEqual(
      changes,
    )
  })
})

describe('`query_file`', () => {
  const QUERY = 'select * from a where id < ${LAST};\n'
  const FROM_FILE = { baseline: createScriptSource({ query_file: 'q.sql' }) }
  const LAST = ['--var', 'LAST=77777']

  test('expands variables, is hashed, and is not copied into the evidence', () => {
    const space = createScriptWorkspace(FROM_FILE, { 'q.sql': Buffer.from(`\ufeff${QUERY}`, 'utf16le') })
    const { decision, evidence, everything } = space.run(LAST)
    expect([decision, evidence.inputs.files.map(({ path }) => path)]).toEqual(['GO', ['db.sql', 'q.sql']])
    expect(everything).not.toMatch(/77777|from a where/)
    expect(space.run().stderr).toContain('`comparisons.t.baseline.query_file` uses `${LAST}`, which has no value')
  })

  test.each([
    [{}, 'Cannot read `q.sql`: it does not exist'],
    [{ 'q.sql/x': '' }, 'not a regular file'],
    [{ 'q.sql': Buffer.from('select 1 -- \xe9', 'latin1') }, 'not valid in the UTF-8'],
    [{ 'q.sql': ' '.repeat(2 ** 20 + 1) }, 'limit of 1 MiB'],
  ])('that cannot be read fails its comparison, but not `plan` (%#)', (files, expectedText) => {
    const space = createScriptWorkspace(FROM_FILE, files)
    expect(space.run().result.error.message).toContain(expectedText)
    expect(space.cli(['plan']).status).toBe(0)
  })

  test("replaces a default's table", () => {
    const config = { defaults: { ...SIDES, key: 'id' }, comparisons: { t: { baseline: { query_file: 'q.sql' } } } }
    expect(createScriptWorkspace({}, { 'tracegate.yml': config, 'q.sql': QUERY }).run(LAST).decision).toBe('GO')
  })
})

test("an edit to the baseline's query file, or to the file of its `sqlite:` URL, is a gate change", () => {
  const sides = {
    baseline: { url_env: 'DB', query_file: 'q.sql' },
    candidate: createScriptSource({ query_file: 'c.sql' }),
  }
  const space = addDatabase(
    createScriptWorkspace(sides, { 'q.sql': 'select * from a\n', 'c.sql': 'select * from a\n' }),
    'a.db',
  )
  commitFiles(space)
  space.write('q.sql', 'select * from b\n')
  space.write('c.sql', 'select * from b\n')
  addDatabase(space, 'a.db', 'create table c (id)')
  const { decision, evidence } = space.run(['--base', 'main'], { env: { DB: 'sqlite:a.db' } })
  expect([decision, ...evidence.release_signal.gate_changes.map(({ message }) => message)]).toEqual([
    'CONDITIONAL_GO',
    'edits the baseline `$DB` in `t`',
    "edits the baseline's query `q.sql` (1 line added, 1 removed) in `t`",
  ])
})

test('MCP rejects a query file or a `sqlite:` URL outside the workspace', async () => {
  const outside = addDatabase(createWorkspace({ 'q.sql': 'select * from a' }), 'a.db')
  const space = createScriptWorkspace({
    baseline: createScriptSource({ query_file: outside.path('q.sql') }),
    candidate: { url_env: 'DB', table: 'a' },
  })
  const server = await connectMcp(space, { env: { DB: `sqlite://${outside.path('a.db')}` } })
  expect((await server.profile('baseline', 'database_profile')).error).toContain('q.sql` is outside the workspace')
  expect((await server.profile('candidate', 'database_profile')).error).toContain('`$DB` is outside the workspace')
})
