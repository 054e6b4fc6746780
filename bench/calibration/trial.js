// Finds which scenarios fail on which defect, by runs of the built CLI.
import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MAX_SCENARIOS } from '../../src/schema/limits.ts'
import { createCleanData } from './cases.js'
import { VALID_TEXT } from './plans.js'

export function createConfig(tables) {
  const comparisons = Object.entries(tables).map(([name, { key, settings, isDatabase }]) => {
    const source = (side) => (isDatabase ? { sqlite_script: `${name}-${side}`, table: 't' } : `${name}-${side}`)
    return [name, { baseline: source('baseline'), candidate: source('candidate'), key, ...settings }]
  })
  return { comparisons: Object.fromEntries(comparisons) }
}

function formatTableFile([header, ...rows], isDatabase) {
  if (!isDatabase) return [header, ...rows].join('\n')
  const columns = header.map((name) => `${name} integer`)
  return `create table t (${columns}); insert into t values ${rows.map((row) => `(${row})`)};`
}

/** Returns whether each scenario of `plan` failed. `candidates` replace the clean data, by table. */
export async function runScenarios(cli, { tables, seed }, candidates, plan) {
  const directory = mkdtempSync(join(tmpdir(), 'tracegate-calibration-'))
  try {
    const write = (name, text) => writeFileSync(join(directory, name), text)
    for (const [name, table] of Object.entries(tables)) {
      const clean = createCleanData(table, seed)
      write(`${name}-baseline`, formatTableFile(clean, table.isDatabase))
      write(`${name}-candidate`, formatTableFile(candidates[name] ?? clean, table.isDatabase))
    }
    write('tracegate.yml', JSON.stringify(createConfig(tables)))
    write('plan.json', JSON.stringify(plan))
    await new Promise((resolve) =>
      execFile(process.execPath, [cli, 'run', '--plan', 'plan.json'], { cwd: directory }, resolve),
    )
    const evidence = JSON.parse(readFileSync(join(directory, 'tracegate-evidence/evidence.json')))
    const [blocker] = [...evidence.errors, ...(evidence.execution_gate?.reasons ?? [])]
    if (blocker) throw new Error(`A run did not reach its checks: ${blocker.message}`)
    return evidence.plan_traceability.scenarios.map(({ execution_status }) => execution_status === 'FAIL')
  } finally {
    rmSync(directory, { recursive: true })
  }
}

/** This check fails on any unwaived finding, and opens the execution gate for the other checks. */
export const FULL_CHECK = JSON.stringify({ required_capabilities: ['record-differential'] })

/**
 * Returns the `checks` that fail. A scenario's result does not depend on the rest of its plan, so many plans share
 * one run. That also runs the plans that the execution gate would block.
 */
export async function findFailingChecks(cli, setting, candidates, checks) {
  const failing = new Set()
  for (let start = 0; start < checks.length; start += MAX_SCENARIOS - 1) {
    const batch = [FULL_CHECK, ...checks.slice(start, start + MAX_SCENARIOS - 1)]
    const scenarios = batch.map((check, index) => ({ name: `Check ${index}`, ...VALID_TEXT, ...JSON.parse(check) }))
    const plan = { differential_testing: true, human_release_approval: true, scenarios }
    const failures = await runScenarios(cli, setting, candidates, plan)
    for (const check of batch.filter((_, index) => failures[index])) failing.add(check)
  }
  return failing
}
