export const DEFAULT_CONFIG = 'tracegate.yml'
export const DEFAULT_OUTPUT_DIRECTORY = 'tracegate-evidence'

export const FAIL_ON = ['no-go', 'conditional-go'] as const
export type FailOn = (typeof FAIL_ON)[number]

export const REQUIRE_APPROVAL = ['gate-changes', 'never', 'always'] as const
export type RequireApproval = (typeof REQUIRE_APPROVAL)[number]

/**
 * The first columns of a difference export. They distinguish an earlier export from a file that must not be
 * overwritten.
 */
export const EXPORT_COLUMNS = ['kind', 'column', 'detail', 'baseline_at', 'candidate_at', 'baseline', 'candidate']
