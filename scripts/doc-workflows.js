// Usage: node scripts/doc-workflows.js DIRECTORY. Writes each workflow and list of steps in the docs as a file to lint.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const directory = process.argv[2]
const JOB_HEADER = 'on: pull_request\njobs:\n  gate:\n    runs-on: ubuntu-latest\n    steps:\n'

rmSync(directory, { recursive: true, force: true })
mkdirSync(directory, { recursive: true })
for (const page of ['../README.md', ...readdirSync('docs').filter((name) => name.endsWith('.md'))]) {
  for (const { 1: text, index } of readFileSync(join('docs', page), 'utf8').matchAll(/^```yaml\n([^]*?)^```/gm)) {
    const workflow = text.startsWith('- ') ? JOB_HEADER + text.replace(/^(?=.)/gm, '      ') : text
    if (/^jobs:/m.test(workflow)) writeFileSync(join(directory, `${page.replace(/\W+/g, '_')}-${index}.yml`), workflow)
  }
}
