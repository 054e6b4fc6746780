// Seeded plans, from those that check nothing to those that check everything.
import { pickRandom } from '../data.js'
import { listColumns } from './cases.js'

export const VALID_TEXT = { assertion: 'Each record keeps what the baseline has.', expected: 'No difference is found.' }
const PLACEHOLDER = { assertion: 'works', expected: 'ok' }

const NARROW = ['projected-schema-differential', 'business-key-reconciliation', 'duplicate-key-detection']
const CRITICAL = 'critical-field-differential'
const FULL_RECORD = ['record-differential', 'csv-record-differential']
const IRRELEVANT = ['database-metadata-profile', 'structured-evidence', 'execution-gating', 'mutation-testing']

export function createSeededPlan(tables, seed) {
  let count = 0
  const pickBelow = (bound) => pickRandom(seed, ++count, bound)
  const flipCoin = (probability) => pickBelow(1000) < 1000 * probability
  const pick = (items) => items[pickBelow(items.length)]
  // An author tends to remember a kind of check everywhere or nowhere, so each kind has its own probability.
  const pickProbability = () => pick([0, 0.5, 0.8, 1, 1])
  const quality = pick([0.3, 0.8, 1, 1])

  const checks = []
  const scopes = flipCoin(0.3) ? [undefined] : Object.keys(tables)
  const kinds = [...NARROW, CRITICAL].map((id) => [id, pickProbability()])
  const extras = pick([0, 0, 0.3])
  for (const comparison of scopes) {
    const table = tables[comparison] ?? pick(Object.values(tables))
    const column = () => pick(listColumns(table))
    const add = (ids, more = {}) => checks.push({ required_capabilities: ids, comparison, ...more })
    for (const [id, probability] of kinds) {
      const columnNames = id === CRITICAL && flipCoin(0.5) && (table.settings.critical ?? table.values)
      if (columnNames)
        for (const name of columnNames.filter(() => flipCoin(probability))) add([id], { columns: [name] })
      else if (flipCoin(probability)) add([id])
    }
    if (flipCoin(extras)) add([pick(FULL_RECORD)], flipCoin(0.7) ? { columns: [column()] } : {})
    if (flipCoin(extras)) add([pick(IRRELEVANT)])
    if (flipCoin(extras)) add([pick(NARROW), pick(IRRELEVANT)], { columns: [column()] })
    if (flipCoin(extras)) add([], { totals: [{ column: column() }] })
    if (flipCoin(extras)) add([], { constraints: [{ column: column(), not_null: true, max: '1000' }] })
  }
  const scenario = (check, index) => ({
    name: `Scenario ${index + 1}`,
    priority: pick(flipCoin(quality) ? ['HIGH', 'CRITICAL'] : ['LOW', 'MEDIUM']),
    ...(flipCoin(quality) ? VALID_TEXT : PLACEHOLDER),
    ...check,
  })
  return {
    plan: {
      evidence: flipCoin(quality) ? ['differential.json'] : [],
      differential_testing: true,
      human_release_approval: true,
      scenarios: checks.map(scenario),
    },
    checks: checks.map((check) => JSON.stringify(check)),
  }
}
