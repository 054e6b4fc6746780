export type GitSettings = [name: string, value: string][]

/**
 * Git sets these for its hooks, and they would redirect a command to another repository or working tree. The list is
 * `git rev-parse --local-env-vars`, without the user's config variables, plus those that change how paths are matched.
 */
const EXCLUDED_VARIABLES = new Set([
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_ATTR_SOURCE',
  'GIT_COMMON_DIR',
  'GIT_CONFIG',
  'GIT_DIR',
  'GIT_GLOB_PATHSPECS',
  'GIT_GRAFT_FILE',
  'GIT_ICASE_PATHSPECS',
  'GIT_IMPLICIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_INTERNAL_SUPER_PREFIX',
  'GIT_NOGLOB_PATHSPECS',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
  'GIT_REPLACE_REF_BASE',
  'GIT_SHALLOW_FILE',
  'GIT_WORK_TREE',
])

/**
 * Returns the environment for a git process. `settings` are passed as variables because one may contain a token, and
 * any process can read a command line.
 */
export function createGitEnvironment(settings: GitSettings): NodeJS.ProcessEnv {
  // Variable names are case-insensitive on Windows.
  const inherited = Object.entries(process.env).filter(([name]) => !EXCLUDED_VARIABLES.has(name.toUpperCase()))
  const inheritedCount = Number(process.env.GIT_CONFIG_COUNT ?? 0)
  const variables = settings.flatMap(([name, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${inheritedCount + index}`, name],
    [`GIT_CONFIG_VALUE_${inheritedCount + index}`, value],
  ])
  return {
    ...Object.fromEntries([...inherited, ...variables]),
    GIT_CONFIG_COUNT: String(inheritedCount + settings.length),
    GIT_LITERAL_PATHSPECS: '1',
    // Disables the credential prompts of git and Git Credential Manager, which would block the run.
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'Never',
  }
}
