import { describe, expect, test } from '@jest/globals'
import { chmodSync, lstatSync, renameSync, statSync, symlinkSync } from 'node:fs'
import { commitFiles } from '../support/git.ts'
import { createConfig, createPair, STOCK } from '../support/workspace.ts'

const RENAMED = STOCK.replaceAll('NEW', 'MINT')
const SIDES = 'baseline: a.csv, candidate: b.csv, key: id'
const BLOCK = '    baseline: a.csv\n    candidate: b.csv\n    key: id'
const DIGEST = '3673660b749517af'
const NEW_ENTRY = `{ kind: changed-values, column: state, max: 2, digest: ${DIGEST}, reason: why, expires: 2099-01-01 }`
const OLD_ENTRY = '{ kind: missing-rows, max: 1, reason: old, expires: 2098-01-01 }'

const createWithConfig = (text, candidate = RENAMED) =>
  createPair(STOCK, candidate, {}, { 'tracegate.yml': text, 'c.csv': STOCK })
const runAccept = (space, ...args) => space.cli(['accept', '--reason', 'why', '--expires', '2099-01-01', ...args])

describe('only the entries are added to a config', () => {
  // «» marks what the command adds, and ‹› what it replaces.
  test.each([
    [
      'in block style',
      `# top\ncomparisons:\n  t: # why\n${BLOCK} # the key«\n    accept:\n      - ${NEW_ENTRY}»\n\n# end\n`,
    ],
    ['without a final newline', `comparisons:\n  t:\n${BLOCK}«\n    accept:\n      - ${NEW_ENTRY}»`],
    ['with CRLF', `comparisons:\n  t:\n${BLOCK}«\n    accept:\n      - ${NEW_ENTRY}»\n`.replaceAll('\n', '\r\n')],
    [
      'that ends in a block scalar',
      `comparisons:\n  t:\n${BLOCK}\n    description: |\n      One\n      # two«\n    accept:\n      - ${NEW_ENTRY}»\n`,
    ],
    [
      'that ends in a nested list',
      `comparisons:\n  t:\n${BLOCK}\n    ignore:\n    - remark«\n    accept:\n      - ${NEW_ENTRY}»\n  # next\n`,
    ],
    ['that has a list', `comparisons:\n  t:\n    accept:\n    - ${OLD_ENTRY} # old«\n    - ${NEW_ENTRY}»\n${BLOCK}\n`],
    ['that has an empty list', `comparisons:\n  t:\n    accept: [« ${NEW_ENTRY} »]\n${BLOCK}\n`],
    ['on one line', `comparisons:\n  t: { ${SIDES}«, accept: [ ${NEW_ENTRY} ]» } # t\n`],
    ['with a trailing comma', `comparisons:\n  t: { ${SIDES}, accept: [${OLD_ENTRY}«, ${NEW_ENTRY}»,] }\n`],
    [
      'that is all defaults',
      `defaults: { ${SIDES} }\ncomparisons:\n  t: # t«\n    accept:\n      - ${NEW_ENTRY}»\n  u: { candidate: c.csv }\n`,
    ],
    [
      'whose defaults have entries',
      `defaults: { ${SIDES}, accept: [${OLD_ENTRY}] }\ncomparisons:\n  t: {« accept: [ ${OLD_ENTRY}, ${NEW_ENTRY} ] »}\n`,
    ],
    [
      'that another comparison merges',
      `comparisons:\n  t: &t\n${BLOCK}«\n    accept:\n      - ${NEW_ENTRY}»\n  u:\n    <<: *t\n    candidate: c.csv«\n    accept: []»\n`,
    ],
    [
      'that is an alias',
      `defaults: &all { ${SIDES} }\ncomparisons:\n  t: ‹*all›«{ <<: *all, accept: [ ${NEW_ENTRY} ] }»\n`,
    ],
    ['whose name is a number', `comparisons:\n  007: { ${SIDES}«, accept: [ ${NEW_ENTRY} ]» }\n`],
  ])('%s', (_, marked) => {
    const space = createWithConfig(marked.replace(/«[^»]*»|[‹›]/g, ''))
    expect(space.run().decision).toBe('NO_GO')
    expect(runAccept(space)).toMatchObject({ status: 0, stderr: '' })
    const [{ findings }] = Object.values(space.json('tracegate-evidence/differential.json').comparisons)
    const { digest } = findings[0]
    expect(space.read('tracegate.yml')).toBe(marked.replace(/‹[^›]*›|[«»]/g, '').replace(DIGEST, digest))
    expect(space.run().decision).toBe('CONDITIONAL_GO')
  })

  test('which stays JSON', () => {
    const space = createWithConfig(createConfig())
    space.run()
    runAccept(space)
    const entry = {
      kind: 'changed-values',
      column: 'state',
      max: 2,
      digest: DIGEST,
      reason: 'why',
      expires: '2099-01-01',
    }
    expect(space.json('tracegate.yml')).toEqual(createConfig({ accept: [entry] }))
  })

  test('through a link, with its mode', () => {
    const space = createWithConfig(createConfig())
    renameSync(space.path('tracegate.yml'), space.path('real.yml'))
    symlinkSync('real.yml', space.path('tracegate.yml'))
    chmodSync(space.path('real.yml'), 0o640)
    space.run()
    runAccept(space)
    expect(lstatSync(space.path('tracegate.yml')).isSymbolicLink()).toBe(true)
    expect([statSync(space.path('real.yml')).mode & 0o777, space.read('real.yml')]).toEqual([
      0o640,
      expect.stringContaining('why'),
    ])
  })
})

test.each(['007', 'true', 'a: b # c', 'it\'s "so"', 'two\nlines', '${DAY}', '- [x]'])(
  'the reason %j round-trips',
  (reason) => {
    const space = createWithConfig(`comparisons:\n  t:\n${BLOCK}\n`)
    space.run()
    space.cli(['accept', `--reason=${reason}`])
    const { evidence, result } = space.run()
    const { acceptance } = result.findings[0]
    expect(acceptance.reason).toBe(reason)
    expect([29, 30]).toContain(
      (Date.parse(acceptance.expires) - Date.parse(evidence.run.time.slice(0, 10))) / 86_400_000,
    )
  },
)

test('a second call adds nothing, and needs no variable', () => {
  const space = createWithConfig(createConfig({ candidate: '${SIDE}.csv' }))
  space.run(['--var', 'SIDE=b'])
  runAccept(space)
  const afterFirstCall = space.read('tracegate.yml')
  expect(runAccept(space)).toMatchObject({ status: 0, stdout: expect.stringContaining('Nothing was added') })
  expect(space.read('tracegate.yml')).toBe(afterFirstCall)
})

test('`--only` and `--column` filter the entries, and the remaining blockers are listed', () => {
  const { t } = createConfig().comparisons
  const space = createWithConfig({ comparisons: { t, u: t } }, RENAMED.replace('4.00', '5'))
  space.run()
  const { status, stdout } = runAccept(space, '--only', 'u', '--column', 'STATE')
  expect([status, stdout.match(/^Still blocking/gm).length]).toEqual([1, 3])
  expect(space.json('tracegate.yml').comparisons).toEqual({
    t,
    u: { ...t, accept: [expect.objectContaining({ column: 'state' })] },
  })
})

test('an edit that would exceed the size limit is rejected', () => {
  const text = `comparisons:\n  t:\n${BLOCK}\n#`.padEnd(2 ** 20 - 10, 'x')
  const space = createWithConfig(text)
  space.run()
  expect(runAccept(space)).toMatchObject({ status: 2, stderr: expect.stringContaining('1 MiB') })
  expect(space.read('tracegate.yml')).toBe(text)
})

test('a spent entry gets a replacement, which must differ from it', () => {
  const space = createWithConfig(`comparisons:\n  t: { ${SIDES}, accept: [${NEW_ENTRY}] }\n`)
  commitFiles(space)
  space.run(['--base', 'HEAD'])
  expect(runAccept(space)).toMatchObject({ status: 2, stderr: expect.stringContaining('spent') })
  expect(space.cli(['accept', '--reason', 'again']).status).toBe(0)
  expect(space.run(['--base', 'HEAD']).evidence.release_signal).toMatchObject({
    decision: 'CONDITIONAL_GO',
    gate_changes: [{ message: expect.stringContaining('now accepts') }],
  })
})

test.each([
  ['a missing key column', STOCK.replace('id,', 'no,'), [], 1, /no row of `t` was compared/],
  ['a source that cannot be read', '', [], 1, /is empty/],
  ['a blank reason', RENAMED, ['--reason', ' '], 2, /--reason/],
  ['a date in the past', RENAMED, ['--expires', '2020-01-01'], 2, /--expires/],
  ['an invalid date', RENAMED, ['--expires', 'never'], 2, /--expires/],
  ['no bundle', RENAMED, ['--from', 'absent'], 2, /Cannot read the bundle/],
  ['a directory that is not a bundle', RENAMED, ['--from', '.'], 2, /failed verification/],
  ['a config with other data under that name', RENAMED, ['prod.yml'], 2, /another config/],
  ['an unknown comparison', RENAMED, ['--only', 'x'], 2, /no comparison/],
  ["another config's bundle", RENAMED, ['other.yml'], 2, /another config/],
])('the config is unchanged for %s', (_, candidate, args, status, expected) => {
  const space = createWithConfig(createConfig(), candidate)
  space.write('prod.yml', createConfig({ candidate: 'c.csv' }))
  space.write('other.yml', { comparisons: { u: createConfig().comparisons.t } })
  space.run()
  const run = runAccept(space, ...args)
  expect([run.status, run.stdout + run.stderr]).toEqual([status, expect.stringMatching(expected)])
  expect(space.json('tracegate.yml')).toEqual(createConfig())
})

test('`--lasting` writes entries that later changes can use', () => {
  const space = createPair(STOCK, STOCK.replace('boxed', 'loose'))
  space.run()
  expect(space.cli(['accept', '--reason', 'The export is frozen', '--lasting']).status).toBe(0)
  commitFiles(space)
  expect(space.run(['--base', 'HEAD']).decision).toBe('CONDITIONAL_GO')
})
