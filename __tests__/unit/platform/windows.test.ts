import { afterEach, expect, jest, test } from '@jest/globals'
import { readdirSync } from 'node:fs'
import * as path from 'node:path'
import { createWorkspace } from '../../support/workspace.ts'

// These tests mock `node:path` and `process.platform`. They verify this code, not the behavior of Windows.

const { platform } = process
afterEach(() => {
  Object.defineProperty(process, 'platform', { value: platform })
  jest.unstable_unmockModule('node:path')
  jest.resetModules()
})

function mockWindowsPaths() {
  jest.unstable_mockModule('node:path', () => path.win32)
}

test('the evidence has slashes in the paths of the config and the plan', async () => {
  mockWindowsPaths()
  const { identifyRun } = await import('../../../src/evidence/run-identity.ts')
  const { getPlanPath } = await import('../../../src/config/load-plan.ts')
  expect(identifyRun({ config: 'gate\\t.yml', plan: 'gate\\p.json' }).options).toMatchObject({
    config: 'gate/t.yml',
    plan: 'gate/p.json',
  })
  expect(getPlanPath({ plan: 'plans/p.json' }, 'gate')).toBe('gate/plans/p.json')
})

test('a file on another drive is outside the directory', async () => {
  mockWindowsPaths()
  const { getPathInside } = await import('../../../src/platform/paths.ts')
  expect([getPathInside('C:\\repo', 'D:\\me\\x.sql'), getPathInside('C:\\repo', 'c:\\Repo\\x.sql')]).toEqual([
    undefined,
    'x.sql',
  ])
})

test('no difference file has a reserved device name', async () => {
  const { createDifferenceFiles } = await import('../../../src/evidence/difference-files.ts')
  Object.defineProperty(process, 'platform', { value: 'win32' })
  const space = createWorkspace()
  const comparisons = Object.fromEntries(
    ['aux', 'aux_', 'NUL.old', 'com1', 'console'].map((name) => [name, { baseline: {}, candidate: {} }]),
  )
  const files = createDifferenceFiles(
    space.path('rows'),
    { fullConfig: { comparisons }, directory: space.dir },
    space.path('out'),
  )
  for (const file of files.values()) await file.writeWith(async () => undefined)
  expect(readdirSync(space.path('rows')).sort()).toEqual([
    'NUL_.old.csv',
    'aux_-2.csv',
    'aux_.csv',
    'com1_.csv',
    'console.csv',
  ])
})
