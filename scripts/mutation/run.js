// Usage: npm run test:mutation [-- STRYKER_OPTIONS]. Installs Stryker in .tools/, since nothing else needs it.
import { execSync, spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// The runner requires exactly this version of the core, and does not load with Mocha 12.
const PACKAGES = '@stryker-mutator/core@10.1.1 @stryker-mutator/mocha-runner@10.1.1 mocha@11'
const STRYKER = '.tools/stryker/node_modules/@stryker-mutator/core/bin/stryker.js'

if (!existsSync(STRYKER)) execSync(`npm install --silent --prefix .tools/stryker ${PACKAGES}`, { stdio: 'inherit' })
const args = [STRYKER, 'run', 'scripts/mutation/stryker.config.js', ...process.argv.slice(2)]
process.exit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1)
