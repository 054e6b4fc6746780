import type { Evidence } from '../schema/evidence/evidence.ts'

/**
 * Rewrites the evidence of an earlier release so that the current policy rules give it the meaning that it had. New
 * fields need no step here, since the schema gives them defaults.
 */
export function migrateEvidence(evidence: Evidence): Evidence {
  const [major = 0, minor = 0] = evidence.run.version.split('.').map(Number)
  return major === 0 && minor < 8 ? removeMissingRowsLimit(evidence) : evidence
}

/** Before 0.8.0, `tolerate: [missing-rows]` had no limit. */
function removeMissingRowsLimit(evidence: Evidence): Evidence {
  const migrated = structuredClone(evidence)
  for (const comparison of Object.values(migrated.config?.comparisons ?? {})) {
    comparison.tolerate = comparison.tolerate.map((entry) =>
      entry === 'missing-rows' ? { kind: entry, max: '100%' } : entry,
    )
  }
  return migrated
}
