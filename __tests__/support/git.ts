import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const COMMIT_DATE = '2027-01-01T00:00:00Z'

/** Ignores the machine's git config and fixes names and dates, so that the same files give the same commit id. */
export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_AUTHOR_DATE: COMMIT_DATE,
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
  GIT_COMMITTER_DATE: COMMIT_DATE,
}

export const runGit = ({ dir }, ...args) =>
  execFileSync('git', args, { cwd: dir, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe' }).trim()

/** Writes `files`, commits the entire workspace, and returns the commit id. */
export function commitFiles(workspace, files = {}) {
  for (const [name, content] of Object.entries(files)) workspace.write(name, content)
  if (!existsSync(workspace.path('.git'))) runGit(workspace, 'init', '--quiet', '--initial-branch=main')
  runGit(workspace, 'add', '--all', '--', '.', ':!tracegate-evidence')
  runGit(workspace, '-c', 'maintenance.auto=false', 'commit', '--quiet', '--allow-empty', '--message=change')
  return runGit(workspace, 'rev-parse', 'HEAD')
}
