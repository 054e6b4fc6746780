// Runs SQL that may write, to set up tests and timings. It shares no code with the sources under test.
import mysql from 'mysql2/promise'
import pg from 'pg'

async function executeOnPostgres(url, sql) {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return [await client.query({ text: sql, rowMode: 'array' })].flat().at(-1).rows
  } finally {
    await client.end()
  }
}

async function executeOnMysql(url, sql) {
  const connection = await mysql.createConnection({ uri: url, multipleStatements: true, rowsAsArray: true })
  try {
    return (await connection.query(sql))[0]
  } finally {
    await connection.end()
  }
}

async function executeOnTrino(url, sql) {
  const { host, username, pathname } = new URL(url)
  const [, catalog, schema] = pathname.split('/')
  const headers = { 'X-Trino-User': username, 'X-Trino-Catalog': catalog, 'X-Trino-Schema': schema }
  const rows = []
  let response = await fetch(`http://${host}/v1/statement`, { method: 'POST', body: sql, headers })
  for (;;) {
    const { data = [], error, nextUri } = await response.json()
    if (error) throw new Error(`${error.message} in: ${sql.slice(0, 500)}`)
    rows.push(...data)
    if (!nextUri) return rows
    response = await fetch(nextUri, { headers })
  }
}

/** Returns the rows as arrays. Trino takes one statement, and the others several. */
export function execute(url, sql) {
  return { 'postgres:': executeOnPostgres, 'mysql:': executeOnMysql, 'trino:': executeOnTrino }[new URL(url).protocol](
    url,
    sql,
  )
}
