import { expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { commitFiles, runGit } from '../support/git.ts'
import { createColumnCsv } from '../support/in-memory.ts'
import { CLI, createPair, createWorkspace, STOCK } from '../support/workspace.ts'

const ROW_COUNT = 12_000
const createCsv = (rowCount) =>
  `id,a,b\n${Array.from({ length: rowCount }, (_, row) => `${row},"é😀 ""${row}""\nnext",${'ü'.repeat(250)}\n`).join('')}`

/** Longer than the prefix in which the header is detected. */
const CLEAN = createCsv(ROW_COUNT)

test('the evidence has the hash of the complete content of a file, a pipe and a committed file', () => {
  const text = createCsv(3 * ROW_COUNT)
  const compressed = gzipSync(text, { level: 1 })
  const comparisons = {
    t: { baseline: { file: 'a.csv', ref: 'HEAD' }, candidate: '/dev/stdin', key: 'id' },
    u: { baseline: 'a.csv', candidate: 'a.gz', key: 'id' },
  }
  const space = createWorkspace({ 'a.csv': text, 'a.gz': compressed, 'tracegate.yml': { comparisons } })
  runGit(space, 'init')
  commitFiles(space)
  const { status } = spawnSync('sh', ['-c', 'cat a.csv | "$@"', 'sh', process.execPath, CLI, 'run'], { cwd: space.dir })
  const { inputs, differential } = space.json('tracegate-evidence/evidence.json')
  expect([status, differential.comparisons.t.compared]).toEqual([0, 3 * ROW_COUNT])
  const hashes = [text, text, text, compressed].map((bytes) => createHash('sha256').update(bytes).digest('hex'))
  expect(inputs.files.map(({ sha256 }) => sha256)).toEqual(hashes)
})

test.each([
  ['a wrong header', 'yes x,y', 'has no header'],
  ['a wrong header in gzip', 'yes x,y | gzip -1', 'has no header'],
  ['bytes that are not text', 'cat /dev/zero', 'not text'],
  ['no line end', 'yes | tr -d "\\n"', 'limit of 64 MiB'],
])('an infinite pipe with %s is an error', (_, producer, message) => {
  const command = [process.execPath, CLI, 'diff', 'a.csv', '/dev/stdin', '--key', 'id']
  // The file size limit, in blocks of 512 bytes, bounds the spool if the check fails.
  const script = `ulimit -f 2000000; ${producer} | "$@"`
  const cwd = createWorkspace({ 'a.csv': 'id,v\n1,a\n' }).dir
  const { status, stderr } = spawnSync('sh', ['-c', script, 'sh', ...command], { cwd, encoding: 'utf8' })
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
})

test('a comparison that ends in an error still records the hashes of its files', () => {
  const comparisons = { t: { baseline: 'a.csv', candidate: 'b.csv', key: 'absent' } }
  const { status, evidence } = createWorkspace({
    'a.csv': CLEAN,
    'b.csv': CLEAN,
    'tracegate.yml': { comparisons },
  }).run()
  const sha256 = createHash('sha256').update(CLEAN).digest('hex')
  expect([status, evidence.inputs.files]).toEqual([2, ['a.csv', 'b.csv'].map((path) => ({ path, sha256 }))])
})

test.each([
  ['text outside ASCII', {}, '日'.repeat(9_000_000)],
  ['digits', { tolerance: '1' }, `${'7'.repeat(2_000_000)}.`],
  ['exponents', { type: 'json' }, `[${'1e10000,'.repeat(100_000)}0]`],
])('a huge cell of %s is compared like any other', (_, rule, start) => {
  const [before, after] = ['1$&', '2$&'].map((ending) => createColumnCsv(start.replace(/.$/, ending)))
  expect(createPair(before, after, { columns: { v: rule } }).run().result.status).toBe('FAIL')
})

test('a record with millions of quotes is read in a file that is not canonical CSV', () => {
  const names = Array.from({ length: 4000 }, (_, field) => `c${field}`)
  const createText = (ending) =>
    `id,${names}${ending}1,${names.map(() => `"${'""'.repeat(1000)}"`)}${ending}2,${names}${ending}`
  expect(createPair(createText('\n'), createText('\r')).run().result).toMatchObject({ status: 'PASS', compared: 2 })
})

test('a record above the size limit is an error', () => {
  const { stderr } = createPair(STOCK, `${STOCK}4,1,NEW,${'z'.repeat(2 ** 26)}\n`).run()
  expect(stderr).toMatch(/`b.csv`, line 5, is past the limit of 64 MiB for a record/)
})
