import { describe, expect, test } from '@jest/globals'
import { createProgressBar, createProgressLog } from '../../../src/report/terminal/log.ts'

describe('progress', () => {
  const replayProgress = (onProgress, name = 'orders') => {
    for (const seconds of [0.2, 1.2, 5.1, 5.3])
      onProgress({ stage: 'reading', rows: 1000, fraction: 0.25, seconds }, name)
    onProgress({ stage: 'waiting', seconds: 10 }, name)
    onProgress(undefined, name)
  }

  test('is a line every five seconds in a log', () => {
    const logged = []
    replayProgress(
      createProgressLog((line) => logged.push(line)),
      'a\n::error::',
    )
    expect(logged).toEqual([
      '`a\\n::error::`: reading, 1,000 rows, 25%, 5 s',
      '`a\\n::error::`: waiting for the sources, 10 s',
    ])
  })

  test('is one line that fits a terminal, and is cleared at the end', () => {
    const written = []
    replayProgress(
      createProgressBar(
        (text) => written.push(text),
        () => 45,
      ),
    )
    expect(written).toHaveLength(5)
    expect(written[0]).toBe('\r\x1b[K[#####...............] `orders`: reading, 1…')
    expect(written.at(-1)).toBe('\r\x1b[K')
  })
})
