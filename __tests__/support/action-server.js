// Usage: fork('action-server.js', [BUNDLE, END_MARKER]). Runs the built Action once for each `{ cwd, env }` message.
import { pathToFileURL } from 'node:url'

const [bundle, endMarker] = process.argv.slice(2)
const { runAction } = await import(pathToFileURL(bundle))

// The Action schedules a forced exit for a few seconds after each run.
process.exit = () => {}

process.on('message', async ({ cwd, env }) => {
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)
  process.chdir(cwd)
  await runAction()
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners('error').write(`${endMarker}${process.exitCode}\n`)
})
