import { resolve } from 'node:path'

// The fastest directories come first, since a mutant's run ends at the first test that fails.
const TEST_DIRECTORIES = ['values', 'diagnosis', 'gate-changes', 'plan', 'policy']

// Mocha runs the tests here, because it loads the code once. Jest would load it for each mutant, which takes hours.
export default {
  mutate: ['src/{policy,plan,values,diagnosis}/*.ts', 'src/gate-changes/{*-changes,strictness,value-disclosure}.ts'],
  testRunner: 'mocha',
  plugins: [resolve('.tools/stryker/node_modules/@stryker-mutator/mocha-runner/dist/src/index.js')],
  testRunnerNodeArgs: ['--import', resolve('scripts/mutation/jest-shim.js')],
  mochaOptions: { spec: TEST_DIRECTORIES.map((name) => `__tests__/unit/${name}/*.test.ts`) },
  ignorePatterns: ['/*', '!/src', '!/__tests__', '!/fixtures', '!/package.json'],
  disableTypeChecks: false,
  tempDirName: '.tools/stryker/sandbox',
  reporters: ['clear-text', 'json', 'progress-append-only'],
  clearTextReporter: { reportTests: false, logTests: false, allowColor: false },
  jsonReporter: { fileName: '.tools/stryker/report.json' },
  thresholds: { break: 90 },
}
