import { join } from 'node:path'
import type { Repository } from '../../git/repository.ts'
import { MAX_CODE_FILE_BYTES } from '../../schema/limits.ts'
import { quoteName } from '../../text/format.ts'
import { extractDiffContent, type Change, type ChangedFile, type FileContent } from './changed-file.ts'

/** Lists the files that differ between `HEAD` and its merge base with `branch`. */
export async function readBranchChange(
  repository: Repository | undefined,
  branch: string | undefined,
): Promise<Change> {
  if (!repository) return { unavailableReason: 'the config is not in a git repository. Check out the repository' }
  if (branch === undefined) return { unavailableReason: 'the event names no default branch' }
  const mergeBase = await repository.findForkPoint(branch)
  const runDiff = (...args: string[]): Promise<Buffer | undefined> =>
    repository.runGitCommand(
      ['diff', '--no-ext-diff', '--no-textconv', '--no-color', '--find-renames', mergeBase!, 'HEAD', ...args],
      {
        // Git treats a larger file as binary, and does not compare its lines.
        settings: [['core.bigFileThreshold', String(MAX_CODE_FILE_BYTES)]],
      },
    )
  const nameStatus = mergeBase === undefined ? undefined : await runDiff('--name-status', '-z')
  if (nameStatus === undefined) {
    return { unavailableReason: `git found no merge base with ${quoteName(branch)}. Check out with \`fetch-depth: 0\`` }
  }
  const entries = String(nameStatus).matchAll(/[RC]\d*\0([^\0]+)\0([^\0]+)\0|[A-Z]\0([^\0]+)\0/g)
  const files = Array.from(entries, ([, oldPath, newPath, path]): ChangedFile => {
    const paths: ChangedFile['paths'] = path === undefined ? [newPath!, oldPath!] : [path]
    const readContent = async (): Promise<FileContent> =>
      extractDiffContent(String((await runDiff('--', ...paths)) ?? ''))
    return { paths, location: join(repository.root, paths[0]), readContent }
  })
  return { files }
}
