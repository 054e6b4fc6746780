export const VERSION = '0.8.0'
export const EVIDENCE_SCHEMA_VERSION = '4.0'

/** Placeholder for the repository from which a user installs Tracegate, in the docs and in the output of `init`. */
export const REPOSITORY = 'your-org/tracegate'
