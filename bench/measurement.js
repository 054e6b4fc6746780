// Times whole processes of the built CLI and Action, and verifies each result.
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'

export const RUNS = 5
const dist = resolve(import.meta.dirname, process.env.BUNDLE ?? '../dist')
export const CLI = join(dist, 'cli.js')
export const ACTION = join(dist, 'index.js')

/** The environment of every timed process. */
export const ENV = { PATH: process.env.PATH }

export async function withTemporaryDirectory(callback) {
  const directory = mkdtempSync(join(tmpdir(), 'tracegate-timings-'))
  process.chdir(directory)
  await callback().finally(() => {
    process.chdir(tmpdir())
    rmSync(directory, { recursive: true })
  })
}

/** Prints a table of the timings that `callback` measures. */
export function printTimingTable(rows, callback) {
  return withTemporaryDirectory(() => {
    writeFileSync('peak.cjs', `process.on('exit', () => console.error(process.resourceUsage().maxRSS))`)
    console.log(`${rows} rows.\n\n| Workload | CLI, s | Action, s | Peak MB |\n| --- | --: | --: | --: |`)
    return callback()
  })
}

export function commitFiles(...files) {
  for (const args of [['init'], ['add', ...files], ['commit', '--allow-empty', '--message=base']]) {
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], { stdio: 'ignore' })
  }
}

/** Returns the median time in seconds, and the main process's peak memory in MB. */
export function measureProcess(args, env = {}, reset = () => {}) {
  const runs = Array.from({ length: RUNS }, () => {
    reset()
    const start = performance.now()
    const { stderr } = spawnSync(process.execPath, ['--require', './peak.cjs', ...args], { env, encoding: 'utf8' })
    return { seconds: (performance.now() - start) / 1000, megabytes: parsePeakMegabytes(stderr) }
  })
  return findMedianRun(runs)
}

/** The last line of `stderr`, after any progress lines, is the peak in KiB. */
const parsePeakMegabytes = (stderr) => (Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6

export const findMedianRun = (runs) => runs.sort((a, b) => a.seconds - b.seconds)[runs.length >> 1]

export function printRow(name, { seconds, megabytes }) {
  console.log(`| ${name} | ${seconds.toFixed(2)} | | ${megabytes.toFixed(0)} |`)
}

export function measureComparison(name, pairs, changedRows, settings = {}, base = undefined) {
  const comparisons = pairs.map(([baseline, candidate], index) => [
    `t${index}`,
    { baseline, candidate, key: 'order_id', ...settings },
  ])
  writeFileSync('tracegate.yml', JSON.stringify({ comparisons: Object.fromEntries(comparisons) }))
  if (base) commitFiles('tracegate.yml', 'a.csv')
  writeFileSync('runner-file', '')
  const runner = { 'INPUT_UPLOAD-ARTIFACT': 'false', GITHUB_OUTPUT: 'runner-file', GITHUB_STEP_SUMMARY: 'runner-file' }
  const [cli, action] = [[CLI, 'run', ...(base ? ['--base', base] : [])], [ACTION]].map((args) => {
    rmSync('tracegate-evidence', { recursive: true, force: true })
    const timing = measureProcess(args, { ...ENV, ...runner, INPUT_BASE: base })
    const results = Object.values(JSON.parse(readFileSync('tracegate-evidence/differential.json')).comparisons)
    if (results.some((result) => result.changed_rows !== changedRows)) throw new Error(`Incorrect result: ${name}`)
    return timing
  })
  console.log(`| ${name} | ${cli.seconds.toFixed(2)} | ${action.seconds.toFixed(2)} | ${cli.megabytes.toFixed(0)} |`)
}

/** Times a command that only the CLI has. */
export function measureCommand(name, args, isCorrect, reset) {
  const timing = measureProcess([CLI, ...args], ENV, reset)
  if (!isCorrect()) throw new Error(`Incorrect result: ${name}`)
  printRow(name, timing)
}

/** Times an MCP call, from the server's start to its response. */
export async function measureTool(name, tool, input, isCorrect) {
  const runs = []
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now()
    const client = new Client({ name: 'timings', version: '1' })
    const args = ['--require', './peak.cjs', CLI, 'mcp']
    const transport = new StdioClientTransport({ command: process.execPath, args, env: ENV, stderr: 'pipe' })
    const peak = text(transport.stderr)
    await client.connect(transport)
    const { structuredContent: response } = await client.callTool(
      { name: tool, arguments: input },
      { timeout: 600_000 },
    )
    const seconds = (performance.now() - start) / 1000
    await client.close()
    if (!response || !isCorrect(response)) throw new Error(`Incorrect result: ${name}`)
    runs.push({ seconds, megabytes: parsePeakMegabytes(await peak) })
  }
  printRow(name, findMedianRun(runs))
}

export function measureProfile(name, tool, count) {
  const isCorrect = ({ distinct_keys: keys }) => keys === count
  return measureTool(`MCP: a profile of ${name}`, tool, { comparison: 't0', side: 'candidate' }, isCorrect)
}
