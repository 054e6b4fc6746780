import { expect } from '@jest/globals'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { VERSION } from '../../src/schema/version.ts'
import { ROOT } from './workspace.ts'

/** Expects `body` to equal `fixtures/golden/<name>.md`, after masking the version, date, port and commit. */
export function expectGolden(name, body) {
  const path = join(ROOT, `__tests__/fixtures/golden/${name}.md`)
  const text = body
    .replace(`Tracegate ${VERSION}`, 'Tracegate VERSION')
    .replace(/(?<=intended, expires: )[\d-]+/g, 'DATE')
    .replace(/(?<=github\.localhost):\d+/g, '')
    .replace(/(?<=--base |commit=|commit `)[\da-f]+/g, 'COMMIT')
  if (process.env.UPDATE_GOLDEN) writeFileSync(path, text)
  expect(text).toBe(readFileSync(path, 'utf8'))
}
