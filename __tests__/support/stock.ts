import { derivePlan } from '../../src/plan/derive.ts'
import { rederiveEvidence } from '../../src/plan/rederive.ts'
import { createEvidence } from './in-memory.ts'
import { STOCK } from './workspace.ts'

export const SCHEMA = 'projected-schema-differential'
export const KEYS = 'business-key-reconciliation'
export const DUPLICATES = 'duplicate-key-detection'
export const CELLS = 'critical-field-differential'
export const COUNTS = 'database-metadata-profile'
export const TOTALS = 'control-total-reconciliation'
export const CONSTRAINTS = 'column-constraint'

/** Candidates for `STOCK`, each with at most one defect. */
export const STOCK_VARIANTS = {
  same: STOCK,
  price: STOCK.replace('4.00', '5.00'),
  remark: STOCK.replace('boxed', 'loose'),
  nullRemark: STOCK.replace('boxed', ''),
  missingRow: STOCK.replace(/^1,.*\n/m, ''),
  unexpectedRow: `${STOCK}4,1.00,NEW,x\n`,
  duplicateKey: `${STOCK}3,0.50,NEW,Åre\n`,
  renamed: STOCK.replace('remark', 'comment'),
  noKeyColumn: STOCK.replace('id', 'sku'),
  empty: STOCK.replace(/\n[^]*/, ''),
  malformed: `${STOCK}"`,
}

/** Returns a comparison for `createEvidence`, whose candidate is `STOCK_VARIANTS[variant]`. */
export const createStockComparison = (variant, settings = {}) => ({
  baseline: STOCK,
  candidate: STOCK_VARIANTS[variant],
  ...settings,
})

/** With these settings, a changed remark gives CONDITIONAL_GO. */
export const LENIENT = { risk: 'MEDIUM', critical: ['price'] }

export const createAcceptEntry = (kind, overrides = {}) => ({
  kind,
  max: 1,
  reason: 'Sold out',
  expires: '2027-03-01',
  ...overrides,
})

export const createBaseReview = (overrides = {}) => ({ lacks_config: false, gate_changes: [], spent: {}, ...overrides })

/** Re-evaluates `evidence` as if the candidate of `t` were a database table. */
export function markAsDatabase(evidence) {
  const copy = structuredClone(evidence)
  copy.config.comparisons.t.candidate = { sqlite: 'stock.db', table: 'stock' }
  return rederiveEvidence(copy)
}

const evidenceCache = new Map()

/** Equivalent to `createEvidence` with the derived plan, but runs the engine once for each distinct comparison. */
export async function createCachedEvidence(comparisons) {
  const parts = []
  for (const [name, t] of Object.entries(comparisons)) {
    const cacheKey = JSON.stringify(t)
    if (!evidenceCache.has(cacheKey)) evidenceCache.set(cacheKey, await createEvidence({ t }))
    parts.push([name, evidenceCache.get(cacheKey)])
  }
  const [config, differential, profile] = ['config', 'differential', 'profile'].map((field) => ({
    comparisons: Object.fromEntries(
      parts.flatMap(([name, part]) => Object.values(part[field].comparisons).map((value) => [name, value])),
    ),
  }))
  return rederiveEvidence({ ...parts[0][1], config, differential, profile, validation_plan: derivePlan(config) })
}
