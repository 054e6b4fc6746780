import { CAPABILITIES } from '../../policy/capabilities.ts'
import type { Evidence } from '../../schema/evidence/evidence.ts'
import type { TracedCheck, TracedScenario } from '../../schema/evidence/gates.ts'
import { collapseWhitespace } from '../../text/format.ts'
import { markup, type Content, type Markup } from '../markup.ts'
import { formatCoverageLine, listScoreDeductions } from '../verdict.ts'
import {
  toAnchorId,
  renderBadge,
  renderList,
  renderMessage,
  renderScrollContainer,
  renderSection,
  renderTable,
} from './parts.ts'

/** Limits the columns for unregistered capability IDs. The others appear only in the scenario's reason. */
const MAX_UNREGISTERED_COLUMNS = 10

export function renderScenarios(evidence: Evidence): Content {
  const scenarios = evidence.plan_traceability?.scenarios
  if (!scenarios) return undefined
  const requiredIds = new Set(scenarios.flatMap(({ required_capabilities: ids }) => ids))
  const registered = CAPABILITIES.map(({ id }) => id).filter((id) => requiredIds.has(id))
  const ids = [
    ...registered,
    ...[...requiredIds].filter((id) => !registered.includes(id)).slice(0, MAX_UNREGISTERED_COLUMNS),
  ]

  const head = [
    markup`<th scope="col">Scenario</th><th scope="col">Result</th>`,
    ids.map((id) => markup`<th scope="col"><code>${id}</code></th>`),
  ]
  const rows = scenarios.map((scenario, index) => [
    renderScenarioCells(scenario, evidence.validation_plan?.scenarios[index]?.assertion ?? ''),
    ids.map((id) => markup`<td>${renderCheck(scenario.checks.find(({ capability }) => capability === id))}</td>`),
  ])
  const deductions = listScoreDeductions(evidence)
  return renderSection('scenarios', 'Scenarios and capabilities', [
    markup`<p>${formatCoverageLine(evidence)} Each result links to its evidence.</p>`,
    renderScrollContainer('Scenarios by capability', renderTable('matrix', head, rows)),
    deductions.length > 0 && markup`<h3>Points that the plan lost</h3>${renderList(deductions)}`,
  ])
}

function renderScenarioCells(
  { name, priority, mapping_status: mapping, execution_status: status, reason }: TracedScenario,
  assertion: string,
): Markup {
  const explanation = reason === undefined ? collapseWhitespace(assertion) : renderMessage(reason)
  return markup`<th scope="row">${name}<small>${explanation}</small></th><td>${renderBadge(status)}<small>${priority}, ${mapping}</small></td>`
}

/** Links a comparison's check to its result on this page, and a run-level check to its file in the bundle. */
function renderCheck(check: TracedCheck | undefined): Content {
  if (!check) return undefined
  const { status, evidence_ref: ref } = check
  if (ref === undefined) return renderBadge(status)
  const target = ref.includes('#/comparisons/') ? `#${toAnchorId(ref)}` : ref
  return markup`<a href="${target}" title="${ref}">${renderBadge(status)}</a>`
}
