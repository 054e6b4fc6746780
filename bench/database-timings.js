// Usage: npm run timings:databases [-- ROWS [TPCH_SCHEMA]]. Times comparisons on temporary servers, which share the machine.
import { readFileSync } from 'node:fs'
import { execute } from '../scripts/databases/clients.js'
import { startMariadb } from '../scripts/databases/mariadb.js'
import { startPostgres } from '../scripts/databases/postgres.js'
import { startTrino } from '../scripts/databases/trino.js'
import { writeOrders } from './data.js'
import { ENV, printTimingTable, measureComparison, measureProfile } from './measurement.js'
import { loadMariadb, loadPostgres } from './load-tables.js'

const rows = Number(process.argv[2] ?? 1_000_000)
const changedRowCount = Math.ceil(rows / 1000)
const tpch = process.argv[3] ?? 'sf10'

const runningServers = []

/** Waits for `pendingServer`, and puts its URL in the environment variable `kind`. */
async function registerServer(kind, pendingServer) {
  const server = await pendingServer
  runningServers.push(server)
  ENV[kind] = server.url
  return server
}

async function loadOrders(table, count, postgres, mariadb, options) {
  writeOrders(`${table}.csv`, count, options)
  await loadPostgres(postgres, table, `${table}.csv`)
  await loadMariadb(mariadb, table, `${table}.csv`)
}

const createTableSources = (stem, baseline, candidate = baseline) => [
  { url_env: baseline, table: `${stem}_a` },
  { url_env: candidate, table: `${stem}_b` },
]

async function measureOrders() {
  const table = `tpch.${tpch}.orders`
  const isChanged = 'orderkey % 40000 = 1'
  const [[count, changed]] = await execute(ENV.trino, `select count(*), count_if(${isChanged}) from ${table}`)
  const query = `select orderkey, custkey, orderstatus, cast(totalprice + if(${isChanged}, 0.01, 0) as decimal(12,2)) as totalprice,
    orderdate, orderpriority, clerk, shippriority, comment from ${table}`
  const settings = {
    key: 'orderkey',
    totals: [{ column: 'totalprice', by: 'orderstatus' }],
    constraints: [{ column: 'totalprice', min: '0' }],
  }
  measureComparison(
    `Trino, push-down, ${count} TPC-H orders, ${changed} changed`,
    [
      [
        { url_env: 'trino', table },
        { url_env: 'trino', query },
      ],
    ],
    changed,
    settings,
  )
  console.log(
    `\nIt ran as ${JSON.stringify(JSON.parse(readFileSync('tracegate-evidence/differential.json')).comparisons.t0.execution)}.`,
  )
}

async function measureDatabase(name, kind, comparisons) {
  measureComparison(`${name}, 100 rows`, [createTableSources('small', kind)], 1)
  measureComparison(
    `${name}, ${comparisons} comparisons of 100 rows`,
    Array(comparisons).fill(createTableSources('small', kind)),
    1,
  )
  measureComparison(name, [createTableSources('large', kind)], changedRowCount)
  await measureProfile('one of those tables', 'database_profile', rows)
}

await printTimingTable(rows, async () => {
  const postgres = await registerServer('postgres', startPostgres())
  const mariadb = await registerServer('mysql', startMariadb())
  await loadOrders('small_a', 100, postgres, mariadb)
  await loadOrders('small_b', 100, postgres, mariadb, { changeEvery: 100 })
  await loadOrders('large_a', rows, postgres, mariadb)
  await loadOrders('large_b', rows, postgres, mariadb, { changeEvery: 1000, shuffled: true })
  measureComparison('For reference: the same rows as two CSV files', [['large_a.csv', 'large_b.csv']], changedRowCount)
  await measureDatabase('PostgreSQL', 'postgres', 200)
  measureComparison(
    'CSV against PostgreSQL',
    [['large_a.csv', { url_env: 'postgres', table: 'large_b' }]],
    changedRowCount,
  )
  await measureDatabase('MariaDB', 'mysql', 200)

  // Trino comes last, since it takes processor time even while it is idle.
  await registerServer('trino', startTrino({ postgres: ENV.postgres, heapGb: 14 }))
  for (const table of ['small_a', 'small_b', 'large_a', 'large_b'])
    await execute(ENV.trino, `create table ${table} as select * from pg.public.${table}`)
  await measureDatabase('Trino, push-down', 'trino', 10)
  // A different user gives a different URL, which disables push-down.
  ENV.other = ENV.trino.replace('admin', 'other')
  measureComparison('Trino, streamed', [createTableSources('large', 'trino', 'other')], changedRowCount)
  await measureOrders()
}).finally(() => Promise.all(runningServers.map(({ stop }) => stop())))
