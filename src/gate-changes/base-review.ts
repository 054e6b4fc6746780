import { posix, resolve } from 'node:path'
import { parseUserDocument, type UserDocument } from '../config/document.ts'
import { expandConfig } from '../config/expand-config.ts'
import type { LoadedConfig } from '../config/load-config.ts'
import { getPlanPath, type LoadedPlan } from '../config/load-plan.ts'
import { TracegateError } from '../errors/errors.ts'
import type { History } from '../git/history.ts'
import type { Snapshot } from '../git/snapshot.ts'
import { listEditedPaths } from '../git/tree-edits.ts'
import type { Config } from '../schema/config/config.ts'
import { planSchema } from '../schema/config/plan.ts'
import { BASE_REF } from '../schema/config/source.ts'
import type { BaseReview, Reason } from '../schema/evidence/signal.ts'
import { MAX_DOCUMENT_BYTES } from '../schema/limits.ts'
import { SIDES } from '../schema/side.ts'
import { quoteName } from '../text/format.ts'
import { findBaselineEdits } from './baseline-edits.ts'
import { findConfigChanges, findSpentEntries } from './config-changes.ts'
import { findPlanChanges } from './plan-changes.ts'
import { findPreviousConfig } from './previous-config.ts'
import { computeValueLimits, type ValueLimits } from './value-disclosure.ts'

/** The config and plan of the change under review. */
interface Gate {
  config: LoadedConfig
  plan: LoadedPlan
  /** The plan file from the request, which overrides the config's. */
  requestedPlanPath: string | undefined
  /** Whether a model proposed `plan`. It is then reviewed as if it had been saved over the config's plan. */
  isProposed: boolean
}

interface BaseResult {
  commit?: string
  review: BaseReview
  valueLimits: ValueLimits
}

/** Returns the changes to `gate` since the base commit. Anything that cannot be read is also a gate change. */
export async function reviewAgainstBase(history: History, gate: Gate): Promise<BaseResult> {
  const base = await history.getSnapshot(BASE_REF)
  if (!('reason' in base)) return { commit: base.commit, ...(await reviewSnapshot(base, history, gate)) }
  const change = createUnreadableChange(`its base commit cannot be read (${base.reason})`)
  return {
    review: { lacks_config: false, gate_changes: [change], spent: null },
    valueLimits: computeValueLimits(undefined, gate.config.fullConfig, new Set()),
  }
}

async function reviewSnapshot(base: Snapshot, history: History, gate: Gate): Promise<BaseResult> {
  // `spent` stays null if the base's config cannot be read, since any `accept` entry may then be spent.
  const review: BaseReview = { lacks_config: false, gate_changes: [], spent: null }
  const { fullConfig, file, variables } = gate.config

  async function tryFindChanges(subject: string, find: () => Promise<Reason[]>): Promise<Reason[]> {
    try {
      return await find()
    } catch (error) {
      if (!(error instanceof TracegateError)) throw error
      return [createUnreadableChange(`the base commit's ${subject} cannot be read`)]
    }
  }

  const baselineChanges = await tryFindChanges('baselines', () => findBaselineEdits(base, history, gate.config))
  let before: Config | undefined
  const configChanges = await tryFindChanges(quoteName(file.path), async () => {
    const document = await readBaseDocument(base, file.path, 'config')
    review.lacks_config = document === undefined || (await isLinkToOtherDirectory(base, gate.config))
    const previous = review.lacks_config ? await findPreviousConfig(base, gate.config) : undefined
    if (previous) {
      review.previous_configs = previous.paths
      before = previous.config
    } else if (document) {
      before = document.file.sha256 === file.sha256 ? fullConfig : expandConfig(document, variables).config
    } else {
      review.spent = {}
      return []
    }
    review.spent = findSpentEntries(before, fullConfig)
    return before === fullConfig ? [] : findConfigChanges(before, fullConfig)
  })
  const planChanges = await tryFindChanges('plan', () => reviewPlan(base, before, gate))
  let valueLimits = computeValueLimits(undefined, fullConfig, new Set())
  const queryErrors = await tryFindChanges('query files', async () => {
    if (valueLimits.size > 0)
      valueLimits = computeValueLimits(before, fullConfig, await findEditedQueries(base, gate.config))
    return []
  })
  return {
    review: { ...review, gate_changes: [...baselineChanges, ...configChanges, ...planChanges, ...queryErrors] },
    valueLimits,
  }
}

/** Returns the names of the comparisons with a `query_file`, on either side, that the change edits. */
async function findEditedQueries(base: Snapshot, { fullConfig, directory }: LoadedConfig): Promise<Set<string>> {
  const queries = Object.entries(fullConfig.comparisons).flatMap(([name, comparison]) =>
    SIDES.flatMap((side) => comparison[side].query_file ?? [])
      .flatMap((path) => base.repository.listRepositoryPaths(resolve(directory, path)))
      .map((path) => ({ name, path })),
  )
  const edited = new Set(await listEditedPaths(base, [...new Set(queries.map(({ path }) => path))]))
  return new Set(queries.filter(({ path }) => edited.has(path)).map(({ name }) => name))
}

/** A new link to a config in another directory is a new config, since its relative paths resolve to other files. */
async function isLinkToOtherDirectory(base: Snapshot, { file, directory }: LoadedConfig): Promise<boolean> {
  if (base.repository.listRepositoryPaths(file.path).length === 1) return false
  const entry = await base.findEntry(file.path)
  return entry?.kind === 'blob' && !base.repository.listRepositoryPaths(directory).includes(posix.dirname(entry.path))
}

function createUnreadableChange(cause: string): Reason {
  return { code: 'base-unreadable', message: `may have loosened the gate, as ${cause}` }
}

/** Returns undefined if `base` has no file at `location`. */
async function readBaseDocument(
  base: Snapshot,
  location: string,
  kind: 'config' | 'plan',
): Promise<UserDocument | undefined> {
  const entry = await base.findEntry(location)
  if (entry === undefined || entry.kind === 'absent') return undefined
  if (entry.kind === 'blob' && entry.size <= MAX_DOCUMENT_BYTES)
    return parseUserDocument(await base.readBlob(entry), location, kind)
  throw new TracegateError(`${kind}-error`, `${quoteName(location)} is not a readable file in the base commit.`)
}

/** Returns the changes to the plan. A derived plan adds no checks, so replacing it is always a tightening. */
async function reviewPlan(
  base: Snapshot,
  before: Config | undefined,
  { config, plan, requestedPlanPath, isProposed }: Gate,
): Promise<Reason[]> {
  const configuredPath = getPlanPath(before ?? config.fullConfig, config.directory)
  const readBasePlan = (path: string | undefined): Promise<UserDocument | undefined> | undefined =>
    path === undefined ? undefined : readBaseDocument(base, path, 'plan')
  const basePlan = (await readBasePlan(requestedPlanPath)) ?? (await readBasePlan(configuredPath))

  const isEdited = basePlan && (isProposed || (plan.file && basePlan.file.sha256 !== plan.file.sha256))
  const changes = isEdited ? findPlanChanges(basePlan.validate(planSchema), plan.fullPlan) : []
  const isMoved = configuredPath !== undefined && configuredPath !== getPlanPath(config.fullConfig, config.directory)
  // A renamed plan was compared above, unless the request overrides the plan.
  if (isMoved && !(basePlan && plan.file && requestedPlanPath === undefined))
    changes.push(`no longer follows the plan ${quoteName(configuredPath)}`)
  return changes.map((message) => ({ code: 'plan-changed', message }))
}
