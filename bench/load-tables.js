// Loads a file of orders into a temporary server, with the types that a real table would have.
import { execFileSync } from 'node:child_process'
import { copyFileSync } from 'node:fs'
import { execute } from '../scripts/databases/clients.js'
import { HEADER } from './data.js'

function formatColumnDefinitions(timestampType) {
  const types = {
    order_id: 'bigint',
    placed_at: timestampType,
    amount: 'decimal(12,2)',
    tax: 'decimal(12,2)',
    quantity: 'integer',
  }
  return HEADER.replace(/\w+/g, (name) => `${name} ${types[name] ?? 'varchar(40)'}`)
}

export async function loadPostgres({ url }, table, file) {
  await execute(url, `create table ${table} (${formatColumnDefinitions('timestamptz')})`)
  execFileSync('psql', ['-qc', `\\copy ${table} from '${file}' csv header`, url])
  await execute(url, `vacuum analyze ${table}`)
}

export async function loadMariadb({ url, directory }, table, file) {
  copyFileSync(file, `${directory}/${file}`)
  const fields = `fields terminated by ',' optionally enclosed by '"' ignore 1 lines (${HEADER.replace('placed_at', '@time')})`
  await execute(
    url,
    `create table ${table} (${formatColumnDefinitions('datetime')}); load data infile '${directory}/${file}' into table ${table}
      character set utf8mb4 ${fields} set placed_at = left(@time, 19)`,
  )
}
