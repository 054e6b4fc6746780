// Usage: node cli-server.js BUNDLE REQUEST_FIFO RESPONSE_FIFO. Runs the built CLI once for each line of JSON.
import { openSync, writeFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { readLine } from './read-line.js'

const [bundle, requestPath, responsePath] = process.argv.slice(2)
const [requests, responses] = [openSync(requestPath, 'r'), openSync(responsePath, 'w')]
const { runCli } = await import(pathToFileURL(bundle))
const TIMEOUT_MS = 50_000

for (let line; (line = readLine(requests));) {
  const { args, cwd, env } = JSON.parse(line)
  const output = { stdout: '', stderr: '' }
  for (const name of Object.keys(output)) {
    process[name].removeAllListeners('error').write = (text) => {
      output[name] += text
      return true
    }
  }
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)
  process.chdir(cwd)
  process.argv.splice(2, Infinity, ...args)
  process.exitCode = 0
  const timer = setTimeout(() => process.exit(1), TIMEOUT_MS)
  await runCli()
  clearTimeout(timer)
  writeFileSync(responses, `${JSON.stringify({ status: process.exitCode, ...output })}\n`)
}
