import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { verifyBundle } from '../../src/evidence/verification.ts'
import { SEEDED } from '../support/in-memory.ts'
import { CLI, createPair, ROOT, STOCK } from '../support/workspace.ts'

// `FAULT_STRIDE=1` tests every injection point, and ten times as many signal delays.
const STRIDE = Number(process.env.FAULT_STRIDE ?? 10)
const TIMEOUT_MS = 1_200_000 / STRIDE
const PRELOAD_URL = pathToFileURL(join(ROOT, '__tests__/support/fault-injection.js')).href
const THREADED_ENV = { TRACEGATE_MEMORY: '1M', TRACEGATE_THREADS: '2' }
const IDS = Array.from({ length: 20_000 }, (_, id) => id)
const createCsv = (ids) => `id,v\n${ids.map((id) => `${id},${'a'.repeat(20)}\n`).join('')}`
const CSV = createCsv(IDS)

/** Returns the decision in the release signal file, if any, and whether the bundle passes verification. */
function readOutcome(space) {
  const signal = existsSync(space.path('tracegate-evidence/release-signal.json'))
    ? space.read('tracegate-evidence/release-signal.json')
    : ''
  const isVerified = signal !== '' && 'evidence' in verifyBundle(space.path('tracegate-evidence'))
  return { decision: /"decision": "(\w+)"/.exec(signal)?.[1], isVerified }
}

/** Excludes the checksums. They are written after the release signal, so a kill can leave them missing or empty. */
const listBundleFiles = ({ bundle }) => Object.keys(bundle).filter((name) => name !== 'SHA256SUMS')

/** Yields one run for every `stride`th injection point of `kind`, until a run ends before its point. */
function* runWithFaults(kind, createSpace, { env = {}, stride = STRIDE } = {}) {
  for (let point = 1; ; point += stride) {
    const space = createSpace()
    const run = space.cli(['run'], {
      nodeArgs: ['--import', PRELOAD_URL],
      env: { ...env, INJECT_FAULT: `${kind}:${point}` },
    })
    if (!run.stderr.includes('FAULT INJECTED')) return expect([point > 1, run.status]).toEqual([true, 0])
    yield { ...run, ...readOutcome(space), space }
  }
}

test(
  'a run that is killed at any write leaves a GO only with complete evidence, and the next run succeeds',
  () => {
    const files = listBundleFiles(createPair(STOCK, STOCK).run())
    for (const { signal, decision, space } of runWithFaults('kill', () => createPair(STOCK, STOCK), {
      stride: Math.ceil(STRIDE / 3),
    })) {
      expect(signal).toBe('SIGKILL')
      if (decision) expect(readdirSync(space.path('tracegate-evidence'))).toEqual(expect.arrayContaining(files))
      expect(space.run().decision).toBe('GO')
    }
  },
  TIMEOUT_MS,
)

test(
  'a full disk at any write results in exit status 2 and NO_GO',
  () => {
    for (const { status, decision, stderr } of runWithFaults('disk-full', () => createPair(CSV, CSV), {
      env: { TRACEGATE_MEMORY: '4M' },
      stride: Math.ceil(STRIDE / 3),
    }))
      expect([status, decision, stderr]).toEqual([2, 'NO_GO', expect.stringContaining('the disk is full')])
  },
  TIMEOUT_MS,
)

// Under `THREADED_ENV`, these rows take about 25 chunk messages a side. More would only repeat that injection point.
const SHORT_IDS = IDS.slice(0, 2000)
const SHORT_CSV = createCsv(SHORT_IDS)

describe.each([
  ['an engine worker', () => createPair(SHORT_CSV, SHORT_CSV)],
  [
    'a Parquet decoder',
    () => {
      const columnData = [
        { name: 'id', data: SHORT_IDS, type: 'INT32' },
        { name: 'v', data: SHORT_IDS.map(() => 'a'.repeat(20)) },
      ]
      return createPair(
        SHORT_CSV,
        Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED', rowGroupSize: 500 })),
      )
    },
  ],
])('when %s terminates', (_, createSpace) => {
  test(
    'the run ends with an error, or compares every row',
    () => {
      const runs = [
        ...runWithFaults('thread-exit', createSpace, { env: THREADED_ENV, stride: Math.max(STRIDE - 1, 1) }),
      ]
      for (const { status, decision, isVerified, space } of runs) {
        const { compared } = space.json('tracegate-evidence/differential.json').comparisons.t
        expect([status, decision, isVerified, compared]).toEqual(
          status === 0 ? [0, 'GO', true, SHORT_IDS.length] : [2, 'NO_GO', true, undefined],
        )
      }
      expect(runs.map(({ status }) => status)).toContain(2)
    },
    TIMEOUT_MS,
  )
})

test(
  'a file that changes at any read is an error, or is compared and hashed in the same state',
  () => {
    const text = CSV.replaceAll('a'.repeat(20), 'a'.repeat(250))
    const sha256 = createHash('sha256').update(text).digest('hex')
    const runs = [...runWithFaults('file-change', () => createPair(text, text), { stride: Math.ceil(STRIDE / 3) })]
    for (const { status, stderr, space } of runs) {
      const hash = space
        .json('tracegate-evidence/evidence.json')
        .inputs.files.find(({ path }) => path === 'b.csv')?.sha256
      if (status === 2) expect(stderr).toContain('`b.csv` changed while it was read')
      else expect(status).toBe(hash === sha256 ? 0 : 1)
    }
    expect(runs.map(({ status }) => status)).toContain(2)
  },
  TIMEOUT_MS,
)

test.each(['SIGTERM', 'SIGKILL'])(
  '%s at any time terminates a run, and leaves no GO with incomplete evidence',
  async (signal) => {
    const script = `create table t as with recursive n (id) as (select 0 union all select id + 1 from n limit ${IDS.length})
      select id, '${'a'.repeat(20)}' as v from n`
    const createSpace = () =>
      createPair(CSV, '', { candidate: { sqlite_script: 's.sql', table: 't' } }, { 's.sql': script })
    const startTime = performance.now()
    const files = listBundleFiles(createSpace().run([], { env: THREADED_ENV }))
    const duration = performance.now() - startTime

    for (const percent of await fc.sample(fc.integer({ min: 0, max: 100 }), {
      ...SEEDED,
      numRuns: 60 / STRIDE,
      unbiased: true,
    })) {
      const space = createSpace()
      mkdirSync(space.path('tmp'))
      const env = { PATH: process.env.PATH, TMPDIR: space.path('tmp'), ...THREADED_ENV }
      const timing = { timeout: 1 + Math.round((duration * percent) / 100), killSignal: signal }
      const child = spawn(process.execPath, [CLI, 'run'], { cwd: space.dir, env, stdio: 'ignore', ...timing })
      const [status, exitSignal] = await once(child, 'exit')
      const { decision, isVerified } = readOutcome(space)
      if (exitSignal === null) expect([status, decision, isVerified]).toEqual([0, 'GO', true])
      else expect(exitSignal).toBe(signal)
      if (decision) expect(readdirSync(space.path('tracegate-evidence'))).toEqual(expect.arrayContaining(files))
      if (signal === 'SIGTERM') expect(readdirSync(space.path('tmp'))).toEqual([])
    }
  },
  TIMEOUT_MS,
)
