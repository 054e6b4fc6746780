// For the workflow: checks a step that ran the Action on FIXTURE against fixtures/outcomes.json.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'

const { FIXTURE, OUTPUTS, OUTCOME } = process.env
const expected = JSON.parse(readFileSync(new URL('../fixtures/outcomes.json', import.meta.url), 'utf8'))[FIXTURE]
const outputs = JSON.parse(OUTPUTS)

assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, outputs[name]])), expected)
assert.equal(OUTCOME, expected.decision === 'NO_GO' ? 'failure' : 'success')
assert.ok(outputs['artifact-url'], 'the bundle was not uploaded')
console.log(`${FIXTURE}: ${outputs.decision}, as expected`)
