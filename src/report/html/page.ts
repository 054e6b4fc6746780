import { formatGateChanges } from '../../policy/gate-change.ts'
import type { Evidence } from '../../schema/evidence/evidence.ts'
import { collapseWhitespace, quoteName } from '../../text/format.ts'
import { createAcceptSuggestion } from '../accept-suggestion.ts'
import { markup, type Content, type Markup } from '../markup.ts'
import { describeNextStep } from '../next-step.ts'
import { describePlanning } from '../planning-text.ts'
import { formatCheckedLine, describeMainCause, formatHeadline, listOtherReasons } from '../verdict.ts'
import { listWarnings } from '../warnings.ts'
import { renderComparisons } from './comparisons.ts'
import { renderBadge, renderList, renderMessage, renderSection, getTone } from './parts.ts'
import { renderScenarios } from './scenario-matrix.ts'
import { renderSteps } from './steps.ts'
import { STYLE } from './style.ts'

/** The page has no script. As defense in depth against an escaping bug, this blocks scripts and network requests. */
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

const MAX_VISIBLE_REASONS = 8

/** Renders the report as one self-contained HTML file. */
export function renderHtmlReport(evidence: Evidence): string {
  const { decision } = evidence.release_signal
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${formatHeadline(evidence).replaceAll('`', '')}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<header class="${getTone(decision)}">
<p class="quiet">Tracegate report</p>
<h1>${renderBadge(decision)} <span>${renderMessage(describeMainCause(evidence))}</span></h1>
${renderSteps(evidence)}
<p>${renderMessage(describeNextStep(evidence))}</p>
</header>
${renderReasons(evidence)}${renderComparisons(evidence)}${renderScenarios(evidence)}${renderAcceptSuggestion(evidence)}${renderRunDetails(evidence)}</main>
</body>
</html>
`.source
}

function renderReasons(evidence: Evidence): Content {
  const { decision, gate_changes: changes } = evidence.release_signal
  const reasons = decision === 'GO' ? [formatCheckedLine(evidence)] : listOtherReasons(evidence)
  const collapsedReasons = reasons.slice(MAX_VISIBLE_REASONS)
  const warnings = listWarnings(evidence, Infinity)
  const title = { GO: 'What was checked', CONDITIONAL_GO: 'More conditions', NO_GO: 'Other blockers' }[decision]
  return [
    changes.length > 0 &&
      renderSection(
        'gate-changes',
        'Gate changes',
        renderList(formatGateChanges(changes).map((line) => `It ${line}.`)),
      ),
    reasons.length > 0 &&
      renderSection('reasons', evidence.errors.length > 0 ? 'Errors' : title, [
        renderList(reasons.slice(0, MAX_VISIBLE_REASONS)),
        collapsedReasons.length > 0 &&
          markup`<details><summary>${collapsedReasons.length} more</summary>${renderList(collapsedReasons)}</details>`,
      ]),
    warnings.length > 0 && renderSection('warnings', 'Not checked, or waived', renderList(warnings)),
  ]
}

function renderAcceptSuggestion(evidence: Evidence): Content {
  const suggestion = createAcceptSuggestion(evidence)
  const lines = suggestion?.entries.map((line) => markup`${line}\n`)
  return (
    suggestion &&
    renderSection(
      'accept',
      'If this is intended',
      markup`<p>${renderMessage(suggestion.advice)}</p>${Boolean(lines?.length) && markup`<pre tabindex="0">${lines}</pre>`}`,
    )
  )
}

function renderRunDetails({ run, inputs, planning, validation_plan: plan }: Evidence): Markup {
  const { head, base, checkout } = run.commits
  const renderCode = (text: string | null): Content => text !== null && markup`<code>${text}</code>`
  const files = [inputs.config, inputs.plan, ...inputs.files].filter((file) => file !== null)
  const properties: [string, Content][] = [
    ['Objective', plan && collapseWhitespace(plan.objective)],
    ['Planner', planning && plan && renderMessage(describePlanning(planning))],
    ['Its rationale', planning && plan && collapseWhitespace(plan.rationale)],
    ['Time', run.time],
    ['Commit', renderCode(head)],
    ['Base', renderCode(base)],
    ['Checkout', checkout !== head && renderCode(checkout)],
    ['Run', markup`${renderCode(run.id)}, by Tracegate ${run.version}`],
    ['Evidence', markup`<a href="evidence.json">evidence.json</a>, which <code>tracegate verify</code> checks`],
  ]
  const checksums = files.map(
    ({ path, commit, sha256 }) => `${quoteName(path)}${commit ? ` at ${quoteName(commit)}` : ''}: ${quoteName(sha256)}`,
  )
  return renderSection('run', 'This run', [
    markup`<dl>${properties.map(([name, value]) => Boolean(value) && markup`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`,
    checksums.length > 0 && markup`<details><summary>SHA-256 of the inputs</summary>${renderList(checksums)}</details>`,
  ])
}
