import { renderHtmlReport } from '../report/html/page.ts'
import { renderJunit } from '../report/junit.ts'
import { renderComment } from '../report/markdown/comment.ts'
import type { Evidence } from '../schema/evidence/evidence.ts'

export const PLAN_FILE = 'validation-plan.json'
export const SIGNAL_FILE = 'release-signal.json'
export const EVENTS_FILE = 'events.jsonl'
export const EVIDENCE_FILE = 'evidence.json'
export const CHECKSUMS_FILE = 'SHA256SUMS'

/** The part of the evidence that each JSON file contains. The signal must be last: files are written in this order. */
export const JSON_FILES: Record<string, (evidence: Evidence) => object | null> = {
  [PLAN_FILE]: (evidence) => evidence.validation_plan,
  'eval-result.json': (evidence) => evidence.eval_result,
  'execution-gate.json': (evidence) => evidence.execution_gate,
  'differential.json': (evidence) => evidence.differential,
  'profile.json': (evidence) => evidence.profile,
  'plan-traceability.json': (evidence) => evidence.plan_traceability,
  'execution-scope.json': (evidence) => evidence.execution_scope,
  [EVIDENCE_FILE]: (evidence) => evidence,
  [SIGNAL_FILE]: (evidence) => evidence.release_signal,
}

/** The renderer of each report, with a pattern that extracts the decision from that file in any version. */
export const REPORT_FILES: Record<string, { render: (evidence: Evidence) => string; decisionPattern: RegExp }> = {
  'summary.md': { render: renderComment, decisionPattern: /^\*\*(\w+):/ },
  'report.html': { render: renderHtmlReport, decisionPattern: /<title>(\w+):/ },
  'junit.xml': { render: renderJunit, decisionPattern: /<property name="decision" value="(\w+)"/ },
}

export const BUNDLE_FILES = [EVENTS_FILE, ...Object.keys(JSON_FILES), ...Object.keys(REPORT_FILES), CHECKSUMS_FILE]
