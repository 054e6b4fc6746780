import { expect, test } from '@jest/globals'
import { appendFileSync, chmodSync, linkSync, utimesSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { InputFiles } from '../../../../src/sources/storage/input-files.ts'
import { SpoolGroup } from '../../../../src/sources/storage/spool.ts'
import { createWorkspace } from '../../../support/workspace.ts'

/** Five chunks of `RandomAccessFile`. */
const CONTENT = 'next\n'.repeat(1024 * 1024)

test('a file that changes while it is read is an error', async () => {
  const space = createWorkspace({ 'a.csv': CONTENT })
  const chunks = new InputFiles(space.dir).openDataFile('a.csv', new SpoolGroup()).readChunks()
  chunks.next()
  appendFileSync(space.path('a.csv'), '1,a,b\n')
  expect(() => chunks.next()).toThrow('`a.csv` changed while it was read')
})

test('a write that restores size and mtime is an error, but a hard link or chmod is not', async () => {
  const space = createWorkspace({ 'a.csv': CONTENT })
  const path = space.path('a.csv')
  utimesSync(path, 1000, 1000)
  const chunks = new InputFiles(space.dir).openDataFile('a.csv', new SpoolGroup()).readChunks()
  const readAfterChange = async (change) => {
    // ctime advances by clock ticks.
    await setTimeout(30)
    change()
    return chunks.next().done
  }
  expect(await readAfterChange(() => linkSync(path, space.path('link.csv')))).toBe(false)
  expect(await readAfterChange(() => chmodSync(path, 0o700))).toBe(false)
  const overwriteFile = () => {
    writeFileSync(path, CONTENT.replace('next', 'NEXT'))
    utimesSync(path, 1000, 1000)
  }
  await expect(readAfterChange(overwriteFile)).rejects.toThrow('changed while it was read')
})
