import { expect, test } from '@jest/globals'
import { gzipSync } from 'node:zlib'
import { getResult } from '../../../support/in-memory.ts'

// These files are longer than the prefix in which the header is detected, so each irregularity is found mid-stream.

const ROW_COUNT = 12_000
const createRows = (rowCount) =>
  Array.from({ length: rowCount }, (_, row) => [row, `"é😀 ""${row}""\nnext"`, 'ü'.repeat(250)])
const formatCsv = (rows, delimiter = ',', lineEnd = '\n') =>
  [['id', 'a', 'b'], ...rows].map((row) => row.join(delimiter) + lineEnd).join('')
const CLEAN = formatCsv(createRows(ROW_COUNT))
const LAST_LINE = 2 * ROW_COUNT + 2
const MIB = 1024 * 1024

test.each([
  ['a BOM', `\ufeff${CLEAN}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['CR', formatCsv(createRows(ROW_COUNT), ',', '\r')],
  ['CRLF and spaces', formatCsv(createRows(ROW_COUNT), ', ', '\r\n')],
  ['a late row of spaces', formatCsv(createRows(ROW_COUNT).toSpliced(ROW_COUNT - 2000, 0, [' ']), ';')],
  ['a row count footer', `${CLEAN}\n(${ROW_COUNT} rows affected)\n`],
  ['a late row of spaces and a row count footer', `${CLEAN} \n(${ROW_COUNT} rows)\n`],
  ['gzip', gzipSync(CLEAN, { level: 0 })],
  [
    'two gzip members and padding',
    Buffer.concat([gzipSync(CLEAN.slice(0, 7)), gzipSync(CLEAN.slice(7)), Buffer.alloc(3 * MIB)]),
  ],
])('a file with %s equals the canonical file', async (title, file) => {
  const result = await getResult(
    `${CLEAN}${ROW_COUNT},a,b\n`.replace(`\n${ROW_COUNT - 1},"é`, `\n${ROW_COUNT - 1},"e`),
    file,
  )
  expect(result).toMatchObject({ compared: ROW_COUNT, missing: 1, unexpected: 0, changed_cells: { a: 1, b: 0 } })
  const { samples } = result.findings.find(({ kind }) => kind === 'changed-values')
  expect(samples[0].candidate.line - 2 * ROW_COUNT).toBe(Number(title === 'a late row of spaces'))
})

const compressed = gzipSync(CLEAN, { level: 0 })

test.each([
  [
    'bytes that are not UTF-8',
    Buffer.concat([Buffer.from(CLEAN), Buffer.from('1,\xe9,b\n', 'latin1')]),
    `line ${LAST_LINE}, has bytes`,
  ],
  ['half a character', Buffer.from(`${CLEAN}1,a,é`).subarray(0, -1), `line ${LAST_LINE}, has bytes`],
  ['a short row', `${CLEAN}1,2\n`, `line ${LAST_LINE}, has 2 fields`],
  ['an open quote', `${CLEAN}1,"a,b\n2,a,b\n`, `line ${LAST_LINE}, has a quoted field`],
  ['truncated gzip data', compressed.subarray(0, -9), 'is cut off or damaged'],
  [
    'more data after padding',
    Buffer.concat([compressed, Buffer.alloc(2 * MIB - (compressed.length % MIB)), compressed]),
    'has other data',
  ],
])('%s at the end of a file is an error', (_, file, message) => expect(getResult(CLEAN, file)).rejects.toThrow(message))
