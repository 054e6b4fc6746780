import { describe, expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs'
import { CLI, createConfig, createPair, STOCK } from '../support/workspace.ts'

const HEADER = 'kind,column,detail,baseline_at,candidate_at,baseline,candidate'
const BAD = STOCK.replace('4.00', 'hunter2')
const runDiff = (space, file) => space.cli(['diff', 'a.csv', 'b.csv', '--key', 'id', '--rows-out', file])

describe('the file', () => {
  test('is the only output with values, and only its owner can read it', () => {
    const { t } = createConfig().comparisons
    const space = createPair(
      STOCK,
      BAD,
      {},
      { 'tracegate.yml': { comparisons: { t, T: t, '../up': t, broken: { ...t, candidate: 'none.csv' } } } },
    )
    space.write('rows/broken.csv', `${HEADER}\nfrom an earlier run`)
    expect(space.run(['--rows-out', 'rows']).everything).not.toContain('hunter2')
    expect(readdirSync(space.path('rows')).sort()).toEqual(['T-2.csv', '_._up.csv', 't.csv'])
    expect(space.read('rows/t.csv')).toContain('4.00,hunter2')
    expect(statSync(space.path('rows/t.csv')).mode & 0o777).toBe(0o600)
  })

  test('replaces an earlier one', () => {
    const space = createPair(STOCK, BAD)
    runDiff(space, 'rows.csv')
    space.write('b.csv', STOCK)
    expect([runDiff(space, 'rows.csv').status, space.read('rows.csv')]).toEqual([0, `${HEADER},key:id\n`])
    space.write('b.csv', '')
    expect([runDiff(space, 'rows.csv').status, existsSync(space.path('rows.csv'))]).toEqual([2, false])
  })

  test.each(['a.csv', 'link.csv', 'tracegate.yml', '.', 'a.csv/x'])('is never %s', (file) => {
    const space = createPair(STOCK, BAD)
    symlinkSync('b.csv', space.path('link.csv'))
    expect(runDiff(space, file)).toMatchObject({ status: 2, stderr: expect.stringContaining('--rows-out') })
    expect([space.read('a.csv'), space.read('b.csv'), space.json('tracegate.yml')]).toEqual([
      STOCK,
      BAD,
      createConfig(),
    ])
  })

  test.each([
    ['tracegate-evidence', /inside the bundle's directory/],
    ['tracegate-evidence/rows', /inside the bundle's directory/],
    ['link/rows', /inside the bundle's directory/],
    ['golden', /one of the inputs/],
  ])('of a run is not put in %s', (directory, message) => {
    const space = createPair('', BAD, { baseline: 'golden/t.csv' }, { 'golden/t.csv': STOCK })
    symlinkSync('tracegate-evidence', space.path('link'))
    expect(space.run(['--rows-out', directory])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) })
    expect(space.read('golden/t.csv')).toBe(STOCK)
  })

  test("is never where the command's own output goes", () => {
    const space = createPair(STOCK, BAD)
    const command = [
      '-c',
      '"$@" >> out.csv',
      'sh',
      process.execPath,
      CLI,
      'diff',
      'a.csv',
      'b.csv',
      '--key',
      'id',
      '--rows-out',
      '/dev/stdout',
    ]
    expect([spawnSync('sh', command, { cwd: space.dir }).status, space.read('out.csv')]).toEqual([2, ''])
  })

  test('of a comparison that `--only` excludes is removed', () => {
    const { t } = createConfig().comparisons
    const space = createPair(STOCK, BAD, {}, { 'tracegate.yml': { comparisons: { t, u: t } } })
    space.run(['--rows-out', 'rows'])
    space.run(['--rows-out', 'rows', '--only', 'u'])
    expect(readdirSync(space.path('rows'))).toEqual(['u.csv'])
  })

  test('that cannot be written is an error', () => {
    expect(runDiff(createPair(STOCK, STOCK), '/dev/full')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('the disk is full'),
    })
  })
})
