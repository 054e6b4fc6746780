import { afterAll } from '@jest/globals'
import { execFileSync, spawn } from 'node:child_process'
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { readLine } from './read-line.js'

let server

function startServer(bundle) {
  const directory = mkdtempSync(join(tmpdir(), 'tracegate-fifo-'))
  const paths = ['requests', 'responses'].map((name) => join(directory, name))
  execFileSync('mkfifo', paths)
  const args = [join(import.meta.dirname, 'cli-server.js'), bundle, ...paths]
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] })
  const [requests, responses] = [openSync(paths[0], 'w'), openSync(paths[1], 'r')]
  rmSync(directory, { recursive: true })
  return { child, requests, responses }
}

function stopServer() {
  if (!server) return
  closeSync(server.requests)
  closeSync(server.responses)
  server.child.kill()
  server = undefined
}

afterAll(stopServer)

/** Runs the built CLI in one process that a test file reuses, which saves about 0.2 s of start-up for each call. */
export function runSharedCli(bundle, request) {
  server ??= startServer(bundle)
  writeFileSync(server.requests, `${JSON.stringify(request)}\n`)
  const response = readLine(server.responses)
  if (response) return JSON.parse(response)
  stopServer()
  throw new Error(`The CLI process ended or timed out during: ${request.args.join(' ')}`)
}
