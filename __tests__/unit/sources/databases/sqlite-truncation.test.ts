import { describe, expect, test } from '@jest/globals'
import Database from 'better-sqlite3'
import { statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { rejectTruncatedDatabase } from '../../../../src/sources/databases/sqlite/reader/truncation.ts'
import { createWorkspace } from '../../../support/workspace.ts'

describe('rejectTruncatedDatabase', () => {
  function createDatabase(space, pragmas) {
    const path = join(space.dir, 'b.db')
    const database = new Database(path)
    database.exec(`${pragmas}; create table t (id, v); insert into t values (1, zeroblob(200000))`)
    return { path, database }
  }

  test.each([
    ['pragma page_size = 4096', 1],
    ['pragma page_size = 4096', 4096],
    ['pragma page_size = 65536', 4096],
    ['pragma journal_mode = wal', 1],
  ])('a file written after "%s" is rejected without its last %i bytes', (pragmas, missingBytes) => {
    const { path, database } = createDatabase(createWorkspace({}), pragmas)
    database.close()
    expect(() => rejectTruncatedDatabase(path)).not.toThrow()
    truncateSync(path, statSync(path).size - missingBytes)
    expect(() => rejectTruncatedDatabase(path)).toThrow('the file is truncated')
  })

  test('a file whose pages are still in the write-ahead log is not truncated', () => {
    const { path, database } = createDatabase(createWorkspace({}), 'pragma journal_mode = wal')
    expect(() => rejectTruncatedDatabase(path)).not.toThrow()
    database.close()
  })
})
