// Runs the built CLI on each fixture, and fails if one gives another outcome than fixtures/outcomes.json.
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'

process.chdir(resolve(import.meta.dirname, '..'))
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

let mismatchCount = 0
for (const [name, { decision }] of Object.entries(readJson('fixtures/outcomes.json'))) {
  const config = `fixtures/${name}/tracegate.yml`
  const out = `tracegate-evidence/${name}`
  console.log(`${readFileSync(config, 'utf8').split('\n', 1)[0]}\n$ tracegate run ${config} --out ${out}\n`)
  const { status } = spawnSync(process.execPath, ['dist/cli.js', 'run', config, '--out', out], { stdio: 'inherit' })
  const isExpected =
    status === (decision === 'NO_GO' ? 1 : 0) && readJson(`${out}/release-signal.json`).decision === decision
  if (!isExpected) mismatchCount++
  console.log(`\n${isExpected ? `${decision}, as this example should give.` : `This should have given ${decision}.`}`)
  console.log(`${'─'.repeat(100)}`)
}
process.exitCode = mismatchCount > 0 ? 1 : 0
