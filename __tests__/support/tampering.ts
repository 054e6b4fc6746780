import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { JSON_FILES, REPORT_FILES } from '../../src/evidence/bundle-files.ts'

export function rewriteChecksums(directory) {
  const names = readdirSync(directory).filter((name) => name !== 'SHA256SUMS')
  const computeChecksum = (name) =>
    createHash('sha256')
      .update(readFileSync(join(directory, name)))
      .digest('hex')
  writeFileSync(join(directory, 'SHA256SUMS'), names.map((name) => `${computeChecksum(name)}  ${name}\n`).join(''))
}

/** Applies `edit` to the evidence in `directory`, and regenerates the other files and the checksums to match. */
export function tamperWithBundle(directory, edit) {
  const evidence = JSON.parse(readFileSync(join(directory, 'evidence.json'), 'utf8'))
  const originalDecision = evidence.release_signal.decision
  edit(evidence)
  const writeFile = (name, text) => writeFileSync(join(directory, name), text)
  for (const [name, selectPart] of Object.entries(JSON_FILES))
    if (selectPart(evidence)) writeFile(name, JSON.stringify(selectPart(evidence)))
  for (const [name, { render }] of Object.entries(REPORT_FILES)) writeFile(name, render(evidence))
  writeFile(
    'events.jsonl',
    readFileSync(join(directory, 'events.jsonl'), 'utf8').replace(
      `"${originalDecision}"`,
      `"${evidence.release_signal.decision}"`,
    ),
  )
  rewriteChecksums(directory)
}
