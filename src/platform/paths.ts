import { realpathSync, statSync, type Stats } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'

/** Resolves the symbolic links in `path`. Its last components do not have to exist. */
export function resolveRealPath(path: string): string {
  const absolutePath = resolve(path)
  try {
    return realpathSync.native(absolutePath)
  } catch {
    return dirname(absolutePath) === absolutePath
      ? absolutePath
      : join(resolveRealPath(dirname(absolutePath)), basename(absolutePath))
  }
}

/** Like `statSync`, but returns undefined on any error. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path)
  } catch {
    return undefined
  }
}

/** Returns `path` relative to `directory` (empty for the directory itself), or undefined if it is outside. */
export function getPathInside(directory: string, path: string): string | undefined {
  const relativePath = relative(directory, path)
  return relativePath.split(sep)[0] === '..' || isAbsolute(relativePath) ? undefined : relativePath
}

/** Converts to forward slashes, which git, the evidence and messages use on every system. Windows accepts them too. */
export function toPosixPath(path: string): string {
  return path.replaceAll(sep, '/')
}
