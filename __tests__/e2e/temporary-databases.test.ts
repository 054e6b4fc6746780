import { expect, test } from '@jest/globals'
import Database from 'better-sqlite3'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { globSync, readdirSync, symlinkSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { CLI, createConfig, createWorkspace } from '../support/workspace.ts'

const INFINITE_QUERY = 'with recursive n(id) as (select 1 union all select id + 1 from n) select max(id) as id from n'

function createScriptWorkspace(files = {}) {
  const createScriptConfig = (query) =>
    createConfig({ baseline: { sqlite_script: 's.sql', table: 'a' }, candidate: { sqlite_script: 's.sql', query } })
  return createWorkspace({
    's.sql': 'create table a as select 1 as id',
    'tracegate.yml': createScriptConfig('select 1 as id'),
    'infinite.yml': createScriptConfig(INFINITE_QUERY),
    'tmp/keep': '',
    ...files,
  })
}

async function waitUntil(predicate) {
  for (const deadline = Date.now() + 60_000; !predicate(); await sleep(20)) expect(Date.now()).toBeLessThan(deadline)
}

test("a live run keeps its database, and SIGKILL of the run's process group leaves none", async () => {
  const space = createScriptWorkspace()
  const env = { PATH: process.env.PATH, TMPDIR: space.path('tmp') }
  const options = { cwd: space.dir, env, stdio: 'ignore', detached: true }
  const run = spawn(process.execPath, [CLI, 'run', 'infinite.yml', '--out', 'infinite'], options)
  const findDatabases = () => globSync('tmp/*/1', { cwd: space.dir })
  try {
    await waitUntil(() => findDatabases().length === 1)
    expect(space.run([], { env }).decision).toBe('GO')
    expect(findDatabases()).toHaveLength(1)
  } finally {
    process.kill(-run.pid, 'SIGKILL')
  }
  await once(run, 'exit')
  await waitUntil(() => readdirSync(space.path('tmp')).length === 1)
})

test('a script run removes only unlocked directories with a database, and follows no link', () => {
  const directories = ['tmp/tracegate-sqlite-abandoned', 'tmp/tracegate-sqlite-locked', 'tmp/other', 'target']
  const space = createScriptWorkspace({
    ...Object.fromEntries(
      directories.flatMap((path) => [
        [`${path}/lock`, ''],
        [`${path}/1`, 'data'],
      ]),
    ),
    'tmp/tracegate-sqlite-starting/lock': '',
  })
  symlinkSync(space.path('target'), space.path('tmp/tracegate-sqlite-link'))
  symlinkSync(space.path('target'), space.path('tmp/tracegate-sqlite-abandoned/2'))
  const lock = new Database(space.path('tmp/tracegate-sqlite-locked/lock')).exec('begin exclusive')
  const { decision } = space.run([], { env: { TMPDIR: space.path('tmp') } })
  lock.close()
  expect([decision, readdirSync(space.path('target')).sort()]).toEqual(['GO', ['1', 'lock']])
  expect(readdirSync(space.path('tmp')).sort()).toEqual([
    'keep',
    'other',
    'tracegate-sqlite-link',
    'tracegate-sqlite-locked',
    'tracegate-sqlite-starting',
  ])
})
