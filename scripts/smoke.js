// Tries the built CLI on what differs between systems: threads, temporary files, git, line ends, paths and the SQLite addon.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'

const ROWS = 50_000
const CLI = resolve(import.meta.dirname, '../dist/cli.js')
const cwd = mkdtempSync(join(tmpdir(), 'tracegate smoke é-'))

const writeFile = (path, text) => writeFileSync(join(cwd, path), text)
const runGit = (...args) =>
  execFileSync('git', ['-c', 'user.name=Smoke', '-c', 'user.email=smoke@example.com', ...args], { cwd })

function runTracegate(status, ...args) {
  const env = { ...process.env, TRACEGATE_MEMORY: '1M', TRACEGATE_THREADS: '2' }
  const run = spawnSync(process.execPath, [CLI, ...args], { cwd, env, encoding: 'utf8' })
  assert.equal(run.status, status, run.stdout + run.stderr)
  return run.stdout
}

const createTable = (end) =>
  `id,note${end}${Array.from({ length: ROWS }, (_, id) => `${id + 1},née ${id + 1}${end}`).join('')}`
const script = `create table notes as with recursive n (id) as (select 1 union all select id + 1 from n where id < ${ROWS})
  select id, 'née ' || id as note from n`
const CONFIG = `comparisons:
  file: { baseline: { file: notes.csv, ref: base }, candidate: notes.csv, key: id }
  table: { baseline: { file: notes.csv, ref: base }, candidate: { sqlite_script: notes.sql, table: notes }, key: id }
`
const run = ['run', join('gate', 'tracegate.yml'), '--base', 'HEAD', '--json']

try {
  mkdirSync(join(cwd, 'gate'))
  writeFile('gate/notes.csv', createTable('\n'))
  writeFile('gate/notes.sql', script)
  writeFile('gate/tracegate.yml', CONFIG)
  runGit('init', '--quiet')
  runGit('add', '--all')
  runGit('commit', '--quiet', '--message=Base')

  writeFile('gate/notes.csv', createTable('\r\n'))
  writeFile('gate/tracegate.yml', CONFIG.replaceAll('\n', '\r\n'))
  assert.equal(JSON.parse(runTracegate(0, ...run)).decision, 'GO')

  writeFile('gate/notes.csv', createTable('\r\n').replace('née 7', 'nee 7'))
  runTracegate(1, ...run, '--rows-out', 'rows')
  assert.match(readFileSync(join(cwd, 'rows', 'file.csv'), 'utf8'), /née 7,nee 7/)
  assert.doesNotMatch(readFileSync(join(cwd, 'tracegate-evidence', 'evidence.json'), 'utf8'), /gate\\\\/)
  runTracegate(0, 'verify')

  runTracegate(0, 'accept', run[1], '--reason', 'No accent')
  assert.equal(JSON.parse(runTracegate(0, ...run)).gate_changes.length, 1)
  console.log(`The CLI works on ${process.platform}, with Node ${process.versions.node}.`)
} finally {
  rmSync(cwd, { recursive: true, force: true, maxRetries: 5 })
}
