import { execFileSync } from 'node:child_process'
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'

/** Tests run a fresh bundle, so that they test the current source and do not modify `dist/`. */
export default function build({ rootDir }) {
  execFileSync(process.execPath, ['scripts/bundle.js', '.build/dist'], { cwd: rootDir, stdio: 'inherit' })
  copyFileSync(join(rootDir, 'action.yml'), join(rootDir, '.build/action.yml'))
}
