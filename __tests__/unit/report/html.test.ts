import { expect, test } from '@jest/globals'
import { renderHtmlReport } from '../../../src/report/html/page.ts'
import { createEvidence } from '../../support/in-memory.ts'
import { STOCK } from '../../support/workspace.ts'

test('the report attributes ambiguous input to the checks, not to the coverage gate', async () => {
  const evidence = await createEvidence({ t: { baseline: STOCK, candidate: `${STOCK},,,\n` } })
  expect(evidence.release_signal.conditions).toMatchObject([{ code: 'ambiguous-input' }])
  expect(renderHtmlReport(evidence)).toContain('<li aria-current="step"><b>Checks</b>')
})
