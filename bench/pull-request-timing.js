// Times the Action with its calls to GitHub, which go to the tests' mock server on loopback.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync, writeFileSync } from 'node:fs'
import { getRunnerVariables, startGitHub, TOKEN } from '../__tests__/support/github-server.ts'
import { ACTION, commitFiles, ENV, findMedianRun, RUNS } from './measurement.js'

/** Times a pull request that does not change the config in the working directory. */
export async function measurePullRequest(name) {
  commitFiles('tracegate.yml')
  const sha = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).trim()
  const pull = { number: 7, user: { login: 'author' }, head: { sha, repo: { full_name: 'acme/data' } }, base: { sha } }
  writeFileSync('event.json', JSON.stringify({ pull_request: pull }))
  const runs = []
  while (runs.length < RUNS) {
    const github = Object.assign(await startGitHub(), { head: sha, base: sha })
    const event = { GITHUB_EVENT_NAME: 'pull_request', GITHUB_EVENT_PATH: 'event.json', 'INPUT_GITHUB-TOKEN': TOKEN }
    const files = { GITHUB_OUTPUT: 'runner-file', GITHUB_STEP_SUMMARY: 'runner-file' }
    const env = { ...ENV, ...getRunnerVariables(github), ...event, ...files }
    const start = performance.now()
    await once(spawn(process.execPath, [ACTION], { env, stdio: 'ignore' }), 'exit')
    runs.push({ seconds: (performance.now() - start) / 1000 })
    await github.stop()
    if (github.comments.length !== 1 || github.artifacts.size !== 1)
      throw new Error(`Expected one comment and one artifact: ${name}`)
  }
  rmSync('.git', { recursive: true })
  console.log(`| ${name} | | ${findMedianRun(runs).seconds.toFixed(2)} | |`)
}
