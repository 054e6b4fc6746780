import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { gzipSync } from 'node:zlib'
import { getResult, SEEDED } from '../../support/in-memory.ts'

const pickConstant = (...choices) => fc.constantFrom(...choices)

describe('writing a table in two file formats', () => {
  const NAMES = ['id', 'name', 'net fee', 'note']
  const cell = fc.string({
    unit: pickConstant('a', '0', ',', ';', '|', '"', ' ', '\t', '\n', '\r\n', '\r', 'é', '-', '(1 row)'),
    maxLength: 4,
  })
  const table = fc
    .array(fc.tuple(cell, cell, cell), { minLength: 1, maxLength: 6 })
    .map((rows) => rows.map((row, id) => [`k${id}`, ...row]))
  const flag = fc.boolean()
  const fileFormat = fc.record({
    delimiter: pickConstant(',', ';', '\t', '|', ', ', '; '),
    lineEnds: fc.array(pickConstant('\n', '\r\n', '\r'), { minLength: 1, maxLength: 2 }),
    encoding: pickConstant('utf-8', 'bom', 'utf-16le', 'utf-16be', 'windows-1252'),
    quoting: pickConstant('all', 'needed', 'bare quotes'),
    order: fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
    top: pickConstant('', 'sep', 'title', 'no header', 'sqlcmd', 'capitals'),
    ...{ hasFinalLineEnd: flag, blankRows: flag, hasTrailingDelimiter: flag, reversed: flag, gzip: flag },
  })

  function writeTable(
    rows,
    {
      delimiter,
      lineEnds,
      encoding,
      quoting,
      order,
      top,
      hasFinalLineEnd,
      blankRows,
      hasTrailingDelimiter,
      reversed,
      gzip,
    },
  ) {
    const needsQuotes = (text) =>
      text.includes(delimiter[0]) || (quoting === 'needed' ? /["\r\n]/ : /^ ?"|[\r\n]/).test(text)
    const formatField = (text) => (quoting === 'all' || needsQuotes(text) ? `"${text.replaceAll('"', '""')}"` : text)
    const formatLine = (cells) =>
      order.map((index) => formatField(cells[index])).join(delimiter) + (hasTrailingDelimiter ? delimiter : '')
    const body = (reversed ? rows.toReversed() : rows).map(formatLine)
    const underline =
      order.map((index) => '-'.repeat(NAMES[index].length)).join(delimiter) + (hasTrailingDelimiter ? delimiter : '')
    const lines = {
      '': [formatLine(NAMES)],
      sep: [`sep=${delimiter[0]}`, formatLine(NAMES)],
      title: ['Stock list', '', formatLine(NAMES)],
      'no header': [],
      sqlcmd: [formatLine(NAMES), underline],
      capitals: [formatLine(NAMES.map((name) => `${name.toUpperCase()} `))],
    }[top]
    lines.push(
      ...(blankRows ? body.flatMap((line) => [line, '', delimiter.repeat(hasTrailingDelimiter ? 4 : 3)]) : body),
    )
    if (top === 'sqlcmd') lines.push('', `(${rows.length * (blankRows ? 2 : 1)} rows affected)`)
    const text = lines
      .map(
        (line, index) => line + (hasFinalLineEnd || index < lines.length - 1 ? lineEnds[index % lineEnds.length] : ''),
      )
      .join('')
    const bytes = {
      'utf-8': () => Buffer.from(text),
      bom: () => Buffer.from(`\ufeff${text}`),
      'utf-16le': () => Buffer.from(`\ufeff${text}`, 'utf16le'),
      'utf-16be': () => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
      'windows-1252': () => Buffer.from(text, 'latin1'),
    }[encoding]()
    const options = {
      ...(encoding === 'windows-1252' && { encoding }),
      ...(top === 'no header' && { header: order.map((index) => NAMES[index]), delimiter }),
    }
    return { bytes: gzip ? gzipSync(bytes) : bytes, options }
  }

  function compareFiles(before, after) {
    return getResult(before.bytes, after.bytes, { baseline: before.options, candidate: after.options })
  }

  test('gives no finding', () => {
    const property = fc.asyncProperty(table, fileFormat, fileFormat, async (rows, baselineFormat, candidateFormat) => {
      expect(await compareFiles(writeTable(rows, baselineFormat), writeTable(rows, candidateFormat))).toMatchObject({
        findings: [],
        compared: rows.length,
      })
    })
    return fc.assert(property, SEEDED)
  })

  test('with one cell changed gives exactly one', () => {
    const change = fc.tuple(fc.nat(), pickConstant(1, 2, 3), cell)
    const property = fc.asyncProperty(
      table,
      fileFormat,
      fileFormat,
      change,
      async (rows, baselineFormat, candidateFormat, [number, index, text]) => {
        const rowIndex = number % rows.length
        fc.pre(rows[rowIndex][index] !== text)
        const { findings } = await compareFiles(
          writeTable(rows, baselineFormat),
          writeTable(rows.with(rowIndex, rows[rowIndex].with(index, text)), candidateFormat),
        )
        expect(findings.map(({ kind, column, count }) => [kind, column.toLowerCase(), count])).toEqual([
          ['changed-values', NAMES[index], 1],
        ])
      },
    )
    return fc.assert(property, SEEDED)
  })
})
