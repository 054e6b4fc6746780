import { formatShortCommit } from '../../policy/checkout-text.ts'
import type { Evidence } from '../../schema/evidence/evidence.ts'
import { formatCount, quoteName, truncateList } from '../../text/format.ts'
import { createAcceptSuggestion } from '../accept-suggestion.ts'
import {
  COMPARISON_HEADER,
  formatComparisonRow,
  MAX_TABLE_ROWS,
  FIRST_COUNT_COLUMN,
  selectTableRows,
} from '../comparison-table.ts'
import { describeNextStep } from '../next-step.ts'
import { formatPlannerLine } from '../planning-text.ts'
import {
  formatCheckedLine,
  formatCoverageLine,
  formatHeadline,
  listOtherGateChanges,
  listOtherReasons,
  listSuggestedSettings,
} from '../verdict.ts'
import { listWarnings } from '../warnings.ts'
import {
  renderDetailBlocks,
  MAX_VISIBLE_GATE_CHANGES,
  MAX_VISIBLE_REASONS,
  type DetailLimits,
} from './comment-details.ts'
import { renderCodeBlock, renderDetails, renderInline, renderList, renderTable } from './markdown.ts'

/**
 * GitHub's limit is 65,536 characters, some of which the marker needs. The byte count is an upper bound on the
 * character count.
 */
const MAX_COMMENT_BYTES = 65_000

/** Tried in order until the comment fits. Only complete items are dropped, so the Markdown stays valid. */
const DETAIL_LEVELS: DetailLimits[] = [
  { maxItems: 1000, maxSamples: 5 },
  { maxItems: 200, maxSamples: 1 },
  { maxItems: 50, maxSamples: 1 },
  { maxItems: 10, maxSamples: 0 },
]

/** Information that is available only after the bundle is finalized. */
export interface PublishResult {
  /** The outcome of the bundle's upload, if one was attempted. */
  upload?: { url: string } | { failure: string }
  /** Whether the comment is posted on behalf of another run, which a fork controls. */
  isRelayed?: boolean
}

const RELAY_WARNING =
  "This is relayed from a run of the fork's own code and workflow, so trust it only as far as you trust those."

export function renderComment(evidence: Evidence, publishResult: PublishResult = {}): string {
  const isGo = evidence.release_signal.decision === 'GO'
  const summary = [
    `**${renderInline(formatHeadline(evidence))}**`,
    ...(isGo ? renderGoSummary(evidence) : renderViolationSummary(evidence)),
  ]
  const { upload, isRelayed } = publishResult
  const warnings = [
    ...(isRelayed ? [RELAY_WARNING] : []),
    ...listWarnings(evidence),
    ...(upload && 'failure' in upload ? [upload.failure] : []),
  ]
  const visible = [
    ...summary,
    ...[formatPlannerLine(evidence) ?? []].flat().map(renderInline),
    ...warnings.map((line) => `⚠️ ${renderInline(line)}`),
    renderInline(describeNextStep(evidence)),
    ...renderAcceptSuggestion(evidence),
  ]
  const joinBlocks = (details: string[]): string =>
    `${[...visible, ...details, renderFooter(evidence, publishResult)].join('\n\n')}\n`

  const isTableComplete = !isGo && Object.keys(evidence.differential.comparisons).length <= MAX_TABLE_ROWS
  for (const limits of DETAIL_LEVELS) {
    const blocks = renderDetailBlocks(evidence, limits, !isTableComplete)
    const comment = joinBlocks(blocks.length > 0 ? [renderDetails('Details', blocks)] : [])
    if (Buffer.byteLength(comment) <= MAX_COMMENT_BYTES) return comment
  }
  // Reached only with many very long names. Drop the longest blocks, but never the headline.
  const truncationNote = ['The rest is too long for a comment. It is in the evidence.']
  while (visible.length > 2 && Buffer.byteLength(joinBlocks(truncationNote)) > MAX_COMMENT_BYTES) {
    const longest = visible.slice(1).reduce((a, b) => (b.length > a.length ? b : a))
    visible.splice(visible.indexOf(longest), 1)
  }
  return joinBlocks(truncationNote)
}

function renderGoSummary(evidence: Evidence): string[] {
  return [renderInline(`${formatCheckedLine(evidence)} ${formatCoverageLine(evidence) ?? ''}`)]
}

function renderViolationSummary(evidence: Evidence): string[] {
  const blocks = [
    ...renderGateChanges(evidence),
    ...renderReasons(evidence),
    ...truncateList(
      listSuggestedSettings(evidence),
      MAX_VISIBLE_REASONS,
      (omittedCount) => `The details have ${formatCount(omittedCount, 'more setting')} to try.`,
    ).map(renderInline),
    ...renderComparisonTable(evidence),
    renderInline(formatCoverageLine(evidence) ?? ''),
  ]
  return blocks.filter(Boolean)
}

function renderGateChanges(evidence: Evidence): string[] {
  const lines = listOtherGateChanges(evidence)
  if (lines.length === 0) return []
  const shown = truncateList(
    lines,
    MAX_VISIBLE_GATE_CHANGES,
    (count) => `makes ${formatCount(count, 'more gate change')}, listed in the details`,
  )
  return ['⚠️ **This change modifies its own gate.** It:', renderList(shown)]
}

function renderReasons(evidence: Evidence): string[] {
  const reasons = listOtherReasons(evidence)
  const shown = reasons.slice(0, MAX_VISIBLE_REASONS - Number(evidence.errors.length === 0))
  const omittedCount = reasons.length - shown.length
  // Markdown would merge two adjacent lists.
  const separator = shown.length > 0 && renderGateChanges(evidence).length > 0 ? 'Also:' : ''
  return [
    separator,
    renderList(shown),
    omittedCount > 0 ? `The details have ${formatCount(omittedCount, 'more reason')}.` : '',
  ]
}

function renderComparisonTable({ differential }: Evidence): string[] {
  const { shown, rest } = selectTableRows(differential, MAX_TABLE_ROWS)
  return [
    shown.length > 0 ? renderTable(COMPARISON_HEADER, shown.map(formatComparisonRow), FIRST_COUNT_COLUMN) : '',
    rest,
  ]
}

function renderAcceptSuggestion(evidence: Evidence): string[] {
  const suggestion = createAcceptSuggestion(evidence)
  return suggestion
    ? [
        renderDetails('If this is intended', [
          renderInline(suggestion.advice),
          ...(suggestion.entries.length > 0 ? [renderCodeBlock('yaml', suggestion.entries)] : []),
        ]),
      ]
    : []
}

function renderFooter({ run, release_signal: signal }: Evidence, { upload }: PublishResult): string {
  const { id } = run.options
  const parts = [
    renderInline(`Tracegate ${run.version}`),
    id !== undefined && renderInline(quoteName(id)),
    `residual risk ${signal.residual_risk}`,
    run.commits.head !== null && `commit ${renderInline(formatShortCommit(run.commits.head))}`,
    upload !== undefined && 'url' in upload && `[evidence](${upload.url})`,
  ]
  return `<sub>${parts.filter(Boolean).join(' · ')}</sub>`
}
