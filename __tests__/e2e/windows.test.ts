import { expect, test } from '@jest/globals'
import { chmodSync } from 'node:fs'
import { commitFiles } from '../support/git.ts'
import { createConfig, createPair, createWorkspace, STOCK } from '../support/workspace.ts'

// Checks on any system what git needs on Windows.

test('git is not resolved from the working directory, never prompts, and stays within the command line limit', () => {
  const names = Array.from({ length: 200 }, (_, index) => `${'long'.repeat(50)}${index}/a.csv`)
  const comparisons = Object.fromEntries(
    names.map((baseline, index) => [`t${index}`, createConfig({ baseline }).comparisons.t]),
  )
  const space = createPair(
    '',
    STOCK,
    {},
    { 'tracegate.yml': { comparisons }, ...Object.fromEntries(names.map((name) => [name, 'id\n'])) },
  )
  commitFiles(space)
  for (const name of names) space.write(name, STOCK)
  const tools = createWorkspace({
    git: '#!/bin/sh\nline="$*"\necho "${#line} $NoDefaultCurrentDirectoryInExePath $GCM_INTERACTIVE" >> "$0.log"\nPATH="${PATH#*:}" exec git "$@"\n',
  })
  chmodSync(tools.path('git'), 0o755)
  const { evidence } = space.run(['--base', 'main', '--only', 't0'], {
    env: { PATH: `${tools.dir}:${process.env.PATH}` },
  })

  expect(evidence.release_signal.gate_changes.filter(({ message }) => message.includes('lines added'))).toHaveLength(
    200,
  )
  for (const line of tools.read('git.log').trim().split('\n')) {
    const [length, ...variables] = line.split(' ')
    expect([Number(length) < 32_767, ...variables]).toEqual([true, '1', 'Never'])
  }
})
