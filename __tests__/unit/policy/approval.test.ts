import { describe, expect, test } from '@jest/globals'
import { evaluateApproval, isAwaitingApproval } from '../../../src/policy/approval.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { createBaseReview, createStockComparison } from '../../support/stock.ts'

const CHANGE = { head: 'head', author: 'author' }
const createApproval = (login, overrides = {}) => ({
  login,
  approves: true,
  commit: 'head',
  isBot: false,
  canWrite: true,
  ...overrides,
})
const createChangeRequest = (login, overrides = {}) => createApproval(login, { approves: false, ...overrides })
const formatIneligibleReason = (login) =>
  `the approval of \`${login}\` does not count, as a bot's, the author's or one without write access`

describe('a change', () => {
  test.each([
    ['one writer', [createApproval('ann')], ['ann']],
    ['two writers', [createApproval('bo'), createApproval('ann')], ['ann', 'bo']],
    [
      'a writer, even if a reader requests changes',
      [createApproval('ann'), createChangeRequest('cy', { canWrite: false })],
      ['ann'],
    ],
    [
      'a writer, among ineligible reviewers',
      [createApproval('author'), createApproval('bo', { commit: 'old' }), createApproval('ann')],
      ['ann'],
    ],
  ])('is approved by %s', (_, reviews, logins) => {
    expect(evaluateApproval(reviews, CHANGE)).toEqual({
      required: true,
      status: 'APPROVED',
      approved_by: logins,
      commit: 'head',
    })
  })

  test.each([
    ['nobody has reviewed', [], undefined],
    ['only a reader requests changes', [createChangeRequest('cy', { canWrite: false })], undefined],
    ['its author approves', [createApproval('author')], formatIneligibleReason('author')],
    ['a bot approves', [createApproval('ci', { isBot: true })], formatIneligibleReason('ci')],
    ['a reader approves', [createApproval('cy', { canWrite: false })], formatIneligibleReason('cy')],
    ['an earlier commit was approved', [createApproval('ann', { commit: 'old' })], '`ann` approved another commit'],
    [
      'the approved commit no longer exists',
      [createApproval('ann', { commit: null })],
      '`ann` approved another commit',
    ],
    [
      'a writer requests changes',
      [createApproval('ann'), createChangeRequest('bo')],
      'changes are still requested by `bo`',
    ],
    [
      'a writer requested changes to an earlier commit',
      [createApproval('ann'), createChangeRequest('bo', { commit: 'old' })],
      'changes are still requested by `bo`',
    ],
  ])('is pending where %s', (_, reviews, reason) => {
    expect(evaluateApproval(reviews, CHANGE)).toEqual({ required: true, status: 'PENDING', reason })
  })
})

test.each([
  ['always', 0, true],
  ['always', 1, true],
  ['gate-changes', 0, false],
  ['gate-changes', 1, true],
  ['never', 0, false],
  ['never', 1, false],
])(
  'with `require-approval: %s` and %i gate changes, a run waits until it is approved: %s',
  async (mode, count, isWaiting) => {
    const changes = Array(count).fill({ code: 'config-changed', message: 'now ignores `price`' })
    const evidence = await createEvidence({ t: createStockComparison('same') }, undefined, {
      base: createBaseReview({ gate_changes: changes }),
      options: { require_approval: mode },
    })
    expect(isAwaitingApproval(evidence)).toBe(isWaiting)
    evidence.release_signal.human_approval = evaluateApproval([createApproval('ann')], CHANGE)
    expect(isAwaitingApproval(evidence)).toBe(false)
  },
)
