import { describe, expect, test } from '@jest/globals'
import { rmSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { History } from '../../src/git/history.ts'
import { readCommittedFile } from '../../src/sources/storage/git-storage.ts'
import { commitFiles, runGit } from '../support/git.ts'
import { createPlan, FULL_SCENARIO } from '../support/plans.ts'
import { createConfig, createPair } from '../support/workspace.ts'

const LF = 'id,note\n1,"two\nlines"\n'
const CRLF = LF.replaceAll('\n', '\r\n')
/** As a CSV library writes it: CRLF between rows, and the line end in the cell unchanged. */
const CRLF_ROWS = 'id,note\r\n1,"two\nlines"\r\n'
const BASE_REF_SOURCE = { baseline: { file: 'b.csv', ref: 'base' } }

function checkOutFiles(space, settings = { 'core.autocrlf': 'true' }) {
  for (const setting of Object.entries(settings)) runGit(space, 'config', ...setting)
  for (const name of runGit(space, 'ls-files').split('\n')) if (name !== '.gitattributes') rmSync(space.path(name))
  runGit(space, 'checkout', '.')
  return space
}

function createRepository(settings, files) {
  const space = createPair(LF, LF, settings, files)
  commitFiles(space)
  return space
}

const runAgainstBase = (space, base = 'main') => space.run(['--base', base]).evidence.release_signal

describe.each([
  ['core.autocrlf', { 'core.autocrlf': 'true' }, {}],
  ['core.eol', { 'core.eol': 'crlf' }, { '.gitattributes': '* text=auto\n' }],
])('when %s converts a checkout to CRLF', (_, settings, files) => {
  test.each([
    ['checked out', undefined, 'GO'],
    ['rebuilt', LF, 'GO'],
    ['rebuilt with CRLF between its rows', CRLF_ROWS, 'GO'],
    ['built with CRLF only in a cell', LF.replace('two\n', 'two\r\n'), 'NO_GO'],
  ])('a file that is %s, against its base', (_, builtText, decision) => {
    const space = checkOutFiles(createRepository(BASE_REF_SOURCE, files), settings)
    expect(space.read('b.csv')).toBe(CRLF)
    if (builtText) space.write('b.csv', builtText)
    expect(runAgainstBase(space).decision).toBe(decision)
  })

  test.each([
    ['checked out', 'b.csv', CRLF, 'GO'],
    ['built', 'built.csv', LF, 'GO'],
    ['built with CRLF in a cell', 'built.csv', CRLF, 'NO_GO'],
  ])('a candidate that is %s, against another file of the base', (_, candidate, text, decision) => {
    const space = checkOutFiles(
      createRepository({ baseline: { file: 'a.csv', ref: 'base' }, candidate }, files),
      settings,
    )
    space.write(candidate, text)
    expect(runAgainstBase(space).decision).toBe(decision)
  })

  test('a golden file, a config and a plan are gate changes only once they are edited', () => {
    const gate = { 'p.json': createPlan([FULL_SCENARIO]), 'tracegate.yml': { plan: 'p.json', ...createConfig() } }
    const space = checkOutFiles(createRepository({}, { ...files, ...gate }), settings)
    expect(space.read('p.json')).toContain('\r\n')
    expect(runAgainstBase(space)).toMatchObject({ decision: 'GO', gate_changes: [] })
    space.write('a.csv', CRLF.replace('two', 'three'))
    expect(runAgainstBase(space).gate_changes).toMatchObject([{ code: 'baseline-edited' }])
  })
})

test('a committed change of the line end in a cell is detected', () => {
  const space = createRepository(BASE_REF_SOURCE)
  commitFiles(space, { 'b.csv': CRLF })
  expect(runAgainstBase(checkOutFiles(space), 'HEAD~').decision).toBe('NO_GO')
})

test('a filter, such as that of Git LFS, still runs', () => {
  const space = createPair('', CRLF_ROWS, BASE_REF_SOURCE, { '.gitattributes': 'b.csv filter=base64 -text' })
  runGit(space, 'init', '--quiet', '--initial-branch=main')
  runGit(space, 'config', 'filter.base64.clean', 'base64')
  runGit(space, 'config', 'filter.base64.smudge', 'base64 -d')
  commitFiles(space)
  expect(runAgainstBase(checkOutFiles(space)).decision).toBe('GO')
})

test.each([
  ['a file that is checked out', ['b.csv'], CRLF],
  ['a file that is built', ['built.csv'], LF],
  ['no file', [], LF],
])('a committed file that is compared with %s gets its line ends', async (_, counterparts, text) => {
  const space = checkOutFiles(createRepository())
  space.write('built.csv', CRLF)
  const history = await History.open({ config: space.path('tracegate.yml') })
  const { chunks } = await readCommittedFile(
    history,
    { file: 'a.csv' },
    'main',
    space.path('a.csv'),
    counterparts.map(space.path),
  )
  expect(String(await buffer(chunks))).toBe(text)
})
