import { execFileSync } from 'node:child_process'
import { chromium } from 'playwright-core'

const OFFLINE = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic']

/** Launches the Chromium or Chrome that `CHROMIUM` names, or else the first one on the PATH. */
export function launchChromium() {
  const find = 'command -v chromium || command -v chromium-browser || command -v google-chrome || true'
  const executablePath = process.env.CHROMIUM ?? String(execFileSync('sh', ['-c', find])).trim()
  if (executablePath === '') throw new Error('Install Chromium, or set CHROMIUM to its path.')
  return chromium.launch({ executablePath, args: OFFLINE })
}
