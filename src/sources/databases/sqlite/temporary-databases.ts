import type { Database } from 'better-sqlite3'
import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { removeOnExit } from '../../../platform/signals.ts'
import { createTemporaryFileError } from '../../../platform/temporary-file.ts'
import { openDatabase } from './reader/database.ts'

const DIRECTORY_PREFIX = 'tracegate-sqlite-'
const LOCK_FILE = 'lock'

/**
 * A private temporary directory for the databases that scripts build. The creating process locks a file in it, and the
 * kernel releases the lock when that process exits. Unlike a process ID, the lock is also valid across containers and
 * reboots.
 */
export class TemporaryDatabases {
  private readonly directory: string
  private readonly triggerRemoval: () => void
  private readonly lock: Database | undefined
  private databaseCount = 0

  constructor() {
    removeAbandonedDirectories()
    try {
      this.directory = mkdtempSync(join(tmpdir(), DIRECTORY_PREFIX))
    } catch (error) {
      throw createTemporaryFileError(error)
    }
    this.triggerRemoval = removeOnExit(this.directory)
    this.lock = tryLock(this.directory)
  }

  createPath(): string {
    return join(this.directory, String(++this.databaseCount))
  }

  remove(): void {
    this.lock?.close()
    try {
      removeDirectory(this.directory)
    } finally {
      this.triggerRemoval()
    }
  }
}

/** Returns a connection that has the lock of `directory`, or undefined if the lock is taken or cannot be acquired. */
function tryLock(directory: string): Database | undefined {
  let lock: Database | undefined
  try {
    lock = openDatabase(join(directory, LOCK_FILE), { timeout: 0 })
    return lock.exec('pragma journal_mode = memory; begin exclusive')
  } catch {
    lock?.close()
    return undefined
  }
}

function removeDirectory(directory: string): void {
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 })
}

/** Removes what `removeOnExit` could not: after a power failure, a killed container, or a killed run on Windows. */
function removeAbandonedDirectories(): void {
  ignoreErrors(() => {
    for (const name of readdirSync(tmpdir())) {
      if (name.startsWith(DIRECTORY_PREFIX)) ignoreErrors(() => removeIfAbandoned(join(tmpdir(), name)))
    }
  })
}

function removeIfAbandoned(directory: string): void {
  const stats = lstatSync(directory)
  // Windows has no user IDs, and gives each user a temporary directory.
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return
  // The owner acquires the lock before it creates a database, so a directory without a database may be in use.
  if (readdirSync(directory).length < 2 || !lstatSync(join(directory, LOCK_FILE)).isFile()) return
  const lock = tryLock(directory)
  if (!lock) return
  lock.close()
  removeDirectory(directory)
}

/** Another run may be removing the same directory, and a failed cleanup must not fail this run. */
function ignoreErrors(operation: () => void): void {
  try {
    operation()
  } catch {
    // The next run tries again.
  }
}
