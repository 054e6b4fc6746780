import Database from 'better-sqlite3'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ClassifiedError } from '../../common/database-errors.ts'

let addon: object | undefined

export function openDatabase(path: string, options: Database.Options): Database.Database {
  addon ??= loadAddon()
  // `nativeBinding` accepts a loaded addon as well as a path, which the type definitions omit.
  return new Database(path, { ...options, nativeBinding: addon as unknown as string })
}

/** Replaces better-sqlite3's loader, which searches relative to source files that the bundle does not have. */
function loadAddon(): object {
  const isMusl = process.platform === 'linux' && readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-')
  const target = `${isMusl ? 'linuxmusl' : process.platform}-${process.arch}`
  const module = { exports: {} }
  try {
    process.dlopen(module, join(import.meta.dirname, 'prebuilds', `${target}.node`))
  } catch {
    throw new ClassifiedError('addonUnavailable', { platform: target })
  }
  return module.exports
}
