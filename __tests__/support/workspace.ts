import { afterAll } from '@jest/globals'
import { execFile, spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { runSharedCli } from './shared-cli.ts'

export const ROOT = resolve(import.meta.dirname, '../..')
export const CLI = join(ROOT, '.build/dist/cli.js')

const parent = fs.mkdtempSync(join(tmpdir(), 'tracegate-test-'))
afterAll(() => fs.rmSync(parent, { recursive: true, force: true }))

export const readJson = (path) => JSON.parse(fs.readFileSync(path, 'utf8'))
export const OUTCOMES = readJson(join(ROOT, 'fixtures/outcomes.json'))

/** A directory outside the repository, with these files. An object is written as JSON. */
export function createWorkspace(files = {}) {
  const dir = fs.mkdtempSync(join(parent, 'w'))
  const space = {
    dir,
    path: (name) => join(dir, name),
    read: (name) => fs.readFileSync(join(dir, name), 'utf8'),
    json: (name) => readJson(join(dir, name)),
    write(name, content) {
      fs.mkdirSync(dirname(join(dir, name)), { recursive: true })
      const isRaw = typeof content === 'string' || Buffer.isBuffer(content)
      fs.writeFileSync(join(dir, name), isRaw ? content : JSON.stringify(content, null, 2))
    },
    /** Runs the CLI. It gets a process of its own with `isolated`, or with an option that Node reads at start-up. */
    cli(args, { node, nodeArgs, env = {}, directory = '.', isolated = false } = {}) {
      const options = { cwd: join(dir, directory), env: { PATH: process.env.PATH, ...env } }
      if (!isolated && !node && !nodeArgs && !Object.keys(env).some((name) => /^(NODE_|LANG|LC_|TZ)/.test(name)))
        return runSharedCli(join(dirname(CLI), 'tracegate.js'), { args, ...options })
      const command = [...(nodeArgs ?? []), CLI, ...args]
      return spawnSync(node ?? process.execPath, command, { ...options, encoding: 'utf8', timeout: 50_000 })
    },
    /** For a command that calls a server in this process. */
    spawn: (args, { env = {}, directory = '.', input = '' } = {}) =>
      new Promise((resolve) => {
        const options = { cwd: join(dir, directory), env: { PATH: process.env.PATH, ...env }, timeout: 50_000 }
        execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
          resolve({ status: error ? error.code : 0, stdout, stderr }),
        ).stdin.end(input)
      }),
    /** `tracegate run`, with all that it printed and wrote. */
    run(args = [], options = {}) {
      const { status, stdout, stderr } = space.cli(['run', ...args], options)
      const out = join(dir, 'tracegate-evidence')
      const bundle = Object.fromEntries(
        fs.readdirSync(out).map((name) => [name, fs.readFileSync(join(out, name), 'utf8')]),
      )
      const evidence = JSON.parse(bundle['evidence.json'])
      const everything = [stdout, stderr, ...Object.values(bundle)].join('\n')
      const { decision } = evidence.release_signal
      return {
        status,
        stdout,
        stderr,
        bundle,
        evidence,
        everything,
        decision,
        result: evidence.differential.comparisons.t,
      }
    },
  }
  for (const [name, content] of Object.entries(files)) space.write(name, content)
  return space
}

export function copyFixture(name) {
  const space = createWorkspace()
  fs.cpSync(join(ROOT, 'fixtures', name), space.dir, { recursive: true })
  return space
}

export const createConfig = (settings = {}) => ({
  comparisons: { t: { baseline: 'a.csv', candidate: 'b.csv', key: 'id', ...settings } },
})

/** Two files and a config with the one comparison `t`. */
export const createPair = (baseline, candidate, settings = {}, files = {}) =>
  createWorkspace({ 'a.csv': baseline, 'b.csv': candidate, 'tracegate.yml': createConfig(settings), ...files })

export const STOCK = 'id,price,state,remark\n1,4.00,NEW,boxed\n2,18.25,USED,"scratched, lid"\n3,0.50,NEW,Åre\n'
