import type * as z from 'zod'

export interface Problem {
  path: PropertyKey[]
  /** An unknown key under `path`, whose line is the one to show. */
  key?: string
  /** A predicate whose subject is `path`, such as "is required". */
  message: string
}

const TYPE_DESCRIPTIONS: Record<string, string> = {
  string: 'text',
  boolean: '`true` or `false`',
  array: 'a list',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
}

/** A zod error map: formats `issue` as a `Problem.message`. */
export function formatIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required'
  if (issue.input === null) return 'is empty. Fill it in, or remove it'
  if (issue.code === 'invalid_type') return `must be ${describeType(issue.expected)}`
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`
  if (issue.code === 'invalid_key') return 'must not be blank'
  if (issue.code !== 'invalid_union') return undefined
  const expectedTypes = issue.errors.flatMap((issues) => issues.find(isRootTypeIssue)?.expected ?? [])
  return `must be ${expectedTypes.map(describeType).join(', or ')}`
}

function describeType(type: string): string {
  return TYPE_DESCRIPTIONS[type] ?? type
}

/** Returns whether `issue` rejects the type of the value itself, and not one of its members. */
function isRootTypeIssue(issue: z.core.$ZodIssue): issue is z.core.$ZodIssueInvalidType {
  return issue.code === 'invalid_type' && issue.path.length === 0
}

/** Converts `issues` to problems. Unknown keys come first, since a misspelled key often explains a missing one. */
export function listProblems(issues: z.core.$ZodIssue[]): Problem[] {
  const problems = issues.flatMap((issue) => flattenIssue(issue, []))
  return problems.sort((a, b) => Number(a.key === undefined) - Number(b.key === undefined))
}

function flattenIssue(issue: z.core.$ZodIssue, parent: PropertyKey[]): Problem[] {
  const path = [...parent, ...issue.path]
  if (issue.code === 'invalid_union') {
    // The union member whose type matches the input has the most specific issues.
    const memberIssues = issue.errors.find((issues) => !issues.some(isRootTypeIssue))
    if (memberIssues) return memberIssues.flatMap((memberIssue) => flattenIssue(memberIssue, path))
  }
  return [{ path, key: issue.code === 'unrecognized_keys' ? issue.keys[0] : undefined, message: issue.message }]
}
