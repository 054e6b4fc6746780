// Usage: node scripts/generate.js [--check]. Writes schemas/ and the reference tables of the docs from the source.
import { globSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { format, resolveConfig } from 'prettier'
import { parse } from 'yaml'
import * as z from 'zod'
import { CODE_EXTENSIONS } from '../src/planner/change/file-names.ts'
import { LEXERS } from '../src/planner/change/lexer/languages.ts'
import { describeCapabilities } from '../src/report/capability-list.ts'
import { acceptanceSettings } from '../src/schema/config/acceptance.ts'
import { columnSettings } from '../src/schema/config/column-settings.ts'
import { comparisonSettings, configFileSchema } from '../src/schema/config/config.ts'
import { constraintSettings, totalSchema } from '../src/schema/config/extra-checks.ts'
import { planSchema, scenarioSchema } from '../src/schema/config/plan.ts'
import { sourceSettings } from '../src/schema/config/source.ts'
import { differentialSchema, profileSchema } from '../src/schema/evidence/differential.ts'
import { evidenceSchema } from '../src/schema/evidence/evidence.ts'
import {
  evalResultSchema,
  executionGateSchema,
  executionScopeSchema,
  traceabilitySchema,
} from '../src/schema/evidence/gates.ts'
import { signalSchema } from '../src/schema/evidence/signal.ts'

process.chdir(resolve(import.meta.dirname, '..'))

const SCHEMAS = {
  config: configFileSchema,
  plan: planSchema,
  'eval-result': evalResultSchema,
  'execution-gate': executionGateSchema,
  differential: differentialSchema,
  profile: profileSchema,
  'plan-traceability': traceabilitySchema,
  'execution-scope': executionScopeSchema,
  'release-signal': signalSchema,
  evidence: evidenceSchema,
}

// As inputs, the schemas of outputs allow further fields, which later versions may add.
const toJsonSchema = (schema) => z.toJSONSchema(schema, { io: 'input' })

const formatCode = (text) => `\`${text}\``
const renderTable = (header, rows) =>
  [header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')

function renderSettingsTable(schema) {
  const { properties, required = [] } = toJsonSchema(schema)
  const rows = Object.entries(properties).map(([name, { description, default: defaultValue, enum: choices }]) => [
    formatCode(name),
    required.includes(name)
      ? 'required'
      : [undefined, ''].includes(defaultValue)
        ? ''
        : formatCode(JSON.stringify(defaultValue).replaceAll('"', '')),
    `${choices ? `${choices.map(formatCode).join(', ')}. ` : ''}${description}`,
  ])
  return renderTable(['Key', 'Default', 'Meaning'], rows)
}

const action = parse(readFileSync('action.yml', 'utf8'))
const TABLES = {
  config: renderSettingsTable(configFileSchema),
  acceptance: renderSettingsTable(acceptanceSettings),
  comparison: renderSettingsTable(comparisonSettings),
  column: renderSettingsTable(columnSettings),
  total: renderSettingsTable(totalSchema),
  constraint: renderSettingsTable(constraintSettings),
  source: renderSettingsTable(sourceSettings),
  plan: renderSettingsTable(planSchema),
  scenario: renderSettingsTable(scenarioSchema),
  capabilities: renderTable(
    ['ID', 'Applies', 'Fails when', 'Obligations that it checks'],
    describeCapabilities().map((each) => [
      formatCode(each.id),
      each.applies,
      each.fails_when,
      each.obligations.join(', '),
    ]),
  ),
  extensions: renderTable(
    ['Sent', 'Extensions'],
    [
      ['By default', [...LEXERS.keys()].map(formatCode).join(' ')],
      [
        'Only with `--send-literals`',
        CODE_EXTENSIONS.filter((each) => !LEXERS.has(each))
          .map(formatCode)
          .join(' '),
      ],
    ],
  ),
  inputs: renderTable(
    ['Input', 'Default', 'Meaning'],
    Object.entries(action.inputs).map(([name, each]) => [
      formatCode(name),
      each.default ? formatCode(each.default) : '',
      each.description,
    ]),
  ),
  outputs: renderTable(
    ['Output', 'Value'],
    Object.entries(action.outputs).map(([name, { description }]) => [formatCode(name), description]),
  ),
}

const files = new Map()
for (const [name, schema] of Object.entries(SCHEMAS)) {
  files.set(`schemas/${name}.schema.json`, `${JSON.stringify(toJsonSchema(schema), null, 2)}\n`)
}
for (const path of globSync('docs/*.md')) {
  const marked = /(<!-- generated: (\w+) -->)[^]*?(<!-- end -->)/g
  const text = readFileSync(path, 'utf8').replace(
    marked,
    (_, start, name, end) => `${start}\n\n${TABLES[name]}\n\n${end}`,
  )
  files.set(path, await format(text, { ...(await resolveConfig(path)), filepath: path }))
}

if (process.argv.includes('--check')) {
  const paths = new Set([...files.keys(), ...readdirSync('schemas').map((name) => `schemas/${name}`)])
  const stale = [...paths].filter((path) => readFileSync(path, 'utf8') !== files.get(path))
  if (stale.length > 0) console.error(`Out of date: ${stale.join(', ')}. Run \`npm run generate\`.`)
  process.exitCode = stale.length > 0 ? 1 : 0
} else {
  mkdirSync('schemas', { recursive: true })
  for (const [path, text] of files) writeFileSync(path, text)
}
