import { compareSources, WorkerPool } from '../../src/engine/comparison.ts'
import { assembleEvidence, createNotRunChecks } from '../../src/evidence/assemble.ts'
import { derivePlan } from '../../src/plan/derive.ts'
import { evaluatePlan } from '../../src/plan/evaluate.ts'
import { evaluateExecutionGate } from '../../src/policy/evaluate-policy.ts'
import { runChecks } from '../../src/run/checks.ts'
import { comparisonSchema, configSchema } from '../../src/schema/config/config.ts'
import { planSchema } from '../../src/schema/config/plan.ts'
import { formatSourceLabel } from '../../src/schema/config/source.ts'
import { openDataset } from '../../src/sources/formats/registry.ts'
import { createByteSource } from '../../src/sources/storage/byte-source.ts'
import { RandomAccessFile } from '../../src/sources/storage/random-access-file.ts'
import { SpoolGroup } from '../../src/sources/storage/spool.ts'

// Runs the real readers, engine and policy without a child process or disk, for tests that need thousands of runs.

export const createOpener = (files) => ({
  async open(source, _, { key }) {
    const file = RandomAccessFile.fromBuffer(Buffer.from(files[source.file]))
    return openDataset(await createByteSource(formatSourceLabel(source), file, new SpoolGroup()), source, key)
  },
})

const idlePools = []

/** Calls `operation` with an idle pool. Pools are reused, since the memory of thousands would not be freed in time. */
export async function withPool(operation) {
  const pool = idlePools.pop() ?? new WorkerPool({ memory: 2 ** 26, threads: 1 })
  return operation(pool).finally(() => idlePools.push(pool))
}

/** Compares two file contents. `settings.baseline` and `settings.candidate` are the source options of each. */
export function compareTexts(baseline, candidate, settings = {}, extras = {}) {
  const sides = {
    baseline: { file: 'a.csv', ...settings.baseline },
    candidate: { file: 'b.csv', ...settings.candidate },
  }
  const comparison = comparisonSchema.parse({ key: 'id', ...settings, ...sides })
  const files = createOpener({ [sides.baseline.file]: baseline, [sides.candidate.file]: candidate })
  return withPool((pool) => compareSources(comparison, files, { pool, ...extras }))
}

export const getResult = async (...args) => (await compareTexts(...args)).result

/** Returns a CSV with the columns `id` and `v`, and one row for each of `cells`. */
export const createColumnCsv = (...cells) =>
  `id,v\n${cells.map((cell, id) => `${id + 1},"${cell.replaceAll('"', '""')}"\n`).join('')}`

export const SEEDED = {
  seed: Number(process.env.PROPERTY_SEED ?? 20_270_102),
  numRuns: Number(process.env.PROPERTY_RUNS ?? 400),
}

export const TODAY = '2027-01-15'
const RUN = {
  id: '',
  time: `${TODAY}T23:59:59.999Z`,
  version: '0',
  commits: { head: null, base: null, checkout: null, parents: [] },
  options: { config: 'tracegate.yml', vars: {}, require_approval: 'never' },
}

/** Returns the evidence of a run. `comparisons` are config entries whose sides are file contents. */
export async function createEvidence(comparisons, explicitPlan = undefined, { base = undefined, options = {} } = {}) {
  const files = {}
  const entries = Object.entries(comparisons).map(([name, settings], index) => {
    files[`a${index}`] = settings.baseline
    files[`b${index}`] = settings.candidate
    return [name, { key: 'id', ...settings, baseline: `a${index}`, candidate: `b${index}` }]
  })
  const config = configSchema.parse({ comparisons: Object.fromEntries(entries) })
  const plan = explicitPlan ? planSchema.parse(explicitPlan) : derivePlan(config)
  const evalResult = evaluatePlan(plan, config)
  const executionGate = evaluateExecutionGate(plan, evalResult)
  const checks = executionGate.allowed
    ? await withPool((pool) => runChecks(config, plan, createOpener(files), { day: TODAY, base, pool }))
    : createNotRunChecks(config)
  return assembleEvidence(
    { ...RUN, options: { ...RUN.options, ...options } },
    {
      base,
      config: { config, file: null, directory: '.' },
      plan: { plan, file: null, evalResult, executionGate },
      checks: { ...checks, files: [] },
      errors: [],
      written: { bundle: true, events: true },
    },
  )
}
