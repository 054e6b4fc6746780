import { describe, expect, test } from '@jest/globals'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { TLSSocket } from 'node:tls'
import { startMariadb } from '../../scripts/databases/mariadb.js'
import { startPostgres } from '../../scripts/databases/postgres.js'
import { findFreePort, LOOPBACK, READER } from '../../scripts/databases/temporary-server.js'
import { startGitHub } from '../support/github-server.ts'
import { connectMcp } from '../support/mcp.ts'
import { runAction } from '../support/runner.ts'
import { createWorkspace } from '../support/workspace.ts'
import {
  buildUrl,
  compareWithOneRow,
  createReaderUrl,
  createUniqueName,
  DISABLE_TLS,
  executeSql,
  KINDS,
  LOOPBACK_DNS,
  SERVERS,
  URLS,
  waitUntil,
} from './support/servers.ts'

const ONE_ROW = { query: 'select 1 as id' }
const PASSWORDS = [READER.password, encodeURIComponent(READER.password)]

/** Returns the error message of a run, and asserts that no output contains a part of the URL. */
async function getRunError(url, source = ONE_ROW) {
  const { status, result, everything } = await compareWithOneRow(source, url, { env: LOOPBACK_DNS })
  expect(status).toBe(2)
  for (const part of [LOOPBACK, `:${new URL(url).port}/`, 'wrong-word', ...PASSWORDS])
    expect(everything).not.toContain(part)
  return result.error.message
}

async function expectToPass(url, source = ONE_ROW) {
  const { result, everything } = await compareWithOneRow(source, url, { env: LOOPBACK_DNS })
  expect(result).toMatchObject({ status: 'PASS', compared: 1 })
  for (const part of [LOOPBACK, ...PASSWORDS]) expect(everything).not.toContain(part)
}

const withRemoteHost = (url, search = '') => Object.assign(new URL(url), { hostname: 'db.test', search }).href

async function expectTlsRequiredOffLoopback(kind, plaintextUrl) {
  expect(await getRunError(withRemoteHost(plaintextUrl))).toContain(`\`${DISABLE_TLS[kind]}\` in the URL turns TLS off`)
  await expectToPass(withRemoteHost(plaintextUrl, DISABLE_TLS[kind]))
}

const TLS = {
  postgres: { on: 'sslmode=require', ca: 'sslrootcert', verifyCa: 'sslmode=verify-ca', noVerify: 'sslmode=no-verify' },
  mysql: { on: 'ssl-mode=REQUIRED', ca: 'ssl-ca', verifyCa: 'ssl-mode=VERIFY_CA', noVerify: 'ssl-mode=no-verify' },
  trino: {
    on: 'SSL=true',
    ca: 'SSLTrustStorePath',
    verifyCa: 'SSL=true&SSLVerification=CA',
    noVerify: 'SSL=true&SSLVerification=NONE',
  },
}

/** Returns `id` = 1 only over TLS. Trino's TLS port accepts no plaintext. */
const IS_ENCRYPTED = {
  postgres: 'select ssl::int as id from pg_stat_ssl where pid = pg_backend_pid()',
  mysql: `select count(*) as id from ${process.env.MYSQLD ? 'performance' : 'information'}_schema.session_status where variable_name = 'Ssl_cipher' and variable_value <> ''`,
  trino: ONE_ROW.query,
}

describe.each(KINDS)('%s', (kind) => {
  const { on, ca, verifyCa, noVerify } = TLS[kind]
  const trusted = `${ca}=${SERVERS[kind].cert}`
  const buildTlsUrl = (search, hostname = LOOPBACK) =>
    Object.assign(new URL(createReaderUrl(kind)), { search, hostname }).href
  const encrypted = { query: IS_ENCRYPTED[kind] }

  test('logs in with a password that has to be escaped', () => expectToPass(createReaderUrl(kind)))

  test('reports a wrong password', async () => {
    expect(await getRunError(createReaderUrl(kind, 'wrong-word'))).toContain('the server refused the login')
  })

  test('reports a missing database', async () => {
    const message = await getRunError(buildUrl(kind, { pathname: '/nowhere/else' }), { table: 't' })
    expect(message).toContain('does not exist, or the user may not open it')
    expect(message).not.toContain('nowhere')
  })

  test('reports a closed port', async () => {
    expect(await getRunError(buildUrl(kind, { port: await findFreePort() }))).toContain('cannot be reached')
  })

  test('verifies the certificate and its name', async () => {
    await expectToPass(buildTlsUrl(`${on}&${trusted}`), encrypted)
    const expectedMessage = new RegExp(
      `not trusted.*\`${ca}\`.*\`${noVerify.split('&').at(-1)}\`.*can then read the password`,
    )
    expect(await getRunError(buildTlsUrl(on))).toMatch(expectedMessage)
    const otherCert = SERVERS[kind === 'mysql' ? 'postgres' : 'mysql'].cert
    expect(await getRunError(buildTlsUrl(`${on}&${ca}=${otherCert}`))).toContain('authority that is not trusted')
    expect(await getRunError(buildTlsUrl(`${on}&${trusted}`, 'localhost'))).toContain('another host name')
    expect(await getRunError(buildTlsUrl(`${on}&${ca}=absent.pem`))).toContain('cannot be read: it does not exist')
  })

  test('verifies the certificate off loopback by default', async () => {
    expect(await getRunError(withRemoteHost(createReaderUrl(kind)))).toContain('authority that is not trusted')
  })

  test('relaxes verification only if the URL requests it', async () => {
    await expectToPass(buildTlsUrl(`${verifyCa}&${trusted}`, kind === 'trino' ? LOOPBACK : 'localhost'), encrypted)
    expect(await getRunError(buildTlsUrl(verifyCa))).toContain('authority that is not trusted')
    await expectToPass(buildTlsUrl(noVerify), encrypted)
  })

  test('the Action masks the URL and the password before anything else', async () => {
    const github = await startGitHub()
    const comparison = { baseline: 'a.csv', candidate: { url_env: 'DB', ...ONE_ROW }, key: 'id' }
    const space = createWorkspace({ 'a.csv': 'id\n1\n', 'tracegate.yml': { comparisons: { t: comparison } } })
    const step = await runAction(space, github, { env: { DB: createReaderUrl(kind) } }).finally(() => github.stop())
    const lines = step.log.replaceAll('%25', '%').split('\n')
    expect(lines.slice(0, 3).sort()).toEqual(
      [createReaderUrl(kind), ...PASSWORDS].map((text) => `::add-mask::${text}`).sort(),
    )
    expect(lines.slice(3).join()).not.toContain(PASSWORDS[1])
    expect([step.status, step.outputs.decision]).toEqual([0, 'GO'])
  })

  test('MCP profiles a table, and returns no cell value', async () => {
    const table = createUniqueName('profiled')
    await executeSql(
      kind,
      `create table ${table} (id integer, note varchar(20))`,
      `insert into ${table} values (1, 'hidden-cell'), (1, null), (2, null), (3, '')`,
    )
    const sides = { baseline: { url_env: 'UNSET', table }, candidate: { url_env: 'DB', table } }
    const server = await connectMcp(
      createWorkspace({ 'tracegate.yml': { comparisons: { t: { ...sides, key: 'id' } } } }),
      {
        env: { DB: URLS[kind] },
      },
    )
    expect(await server.profile('candidate', 'database_profile')).toEqual({
      ...{ kind: 'database', rows: 4, distinct_keys: 3, duplicate_keys: 1 },
      columns: [
        { name: 'id', type: 'decimal', nulls: 0 },
        { name: 'note', type: 'text', nulls: 2 },
      ],
    })
    expect((await server.profile('baseline', 'database_profile')).error).toContain('not set')
    expect(server.everything()).not.toMatch(/hidden-cell|127\.0\.0\.1/)
  })
})

test.each([
  ['postgres', 'sslmode=prefer'],
  ['mysql', 'ssl-mode=PREFERRED'],
])('%s does not fall back to plain text from a certificate that is not trusted', async (kind, search) => {
  expect(await getRunError(buildUrl(kind, { search }))).toContain('authority that is not trusted')
})

test.each([
  ['postgres', startPostgres, 'sslmode=prefer'],
  ['mysql', startMariadb, 'ssl-mode=PREFERRED'],
])('%s without TLS is read only if the URL allows plaintext', async (kind, start, preferred) => {
  const { url, stop } = await start({ tls: false })
  try {
    await expectToPass(withRemoteHost(url, preferred))
    await expectTlsRequiredOffLoopback(kind, url)
    expect(await getRunError(`${url}?${TLS[kind].on}`)).toContain('does not support it')
  } finally {
    await stop()
  }
})

test('Trino off loopback is read without TLS only with `SSL=false`', () =>
  expectTlsRequiredOffLoopback('trino', URLS.trino))

test.each([
  ['postgres', 'sslcert', 'sslkey'],
  ['mysql', 'ssl-cert', 'ssl-key'],
])("%s receives the client's certificate", async (kind, certName, keyName) => {
  const { cert, key } = SERVERS[kind]
  const url = buildUrl(kind, { username: 'certified', search: `${TLS[kind].ca}=${cert}` })
  await expectToPass(`${url}&${certName}=${cert}&${keyName}=${key}`)
  expect(await getRunError(url)).toContain('refused the login')
})

/** Encodes a message of PostgreSQL's wire protocol. */
function createMessage(kind, body) {
  const length = Buffer.alloc(4)
  length.writeInt32BE(4 + body.length)
  return Buffer.concat([Buffer.from(kind), length, Buffer.from(body, 'latin1')])
}

const createAuthRequest = (code, payload = '') => createMessage('R', `\0\0\0${String.fromCharCode(code)}${payload}`)
const createPoolerError = (message) => createMessage('E', `SFATAL\0C08P01\0M${message}\0\0`)

/**
 * Logs in to a mock server that sends `response`. Returns the error message, and what the server received afterwards.
 */
async function tryMockLogin(response, { search = '', tls = false } = {}) {
  const [cert, key] = [SERVERS.postgres.cert, SERVERS.postgres.key].map((path) => readFileSync(path))
  let received = ''
  const serve = (socket) =>
    socket
      .on('error', () => {})
      .once('data', (first) => {
        const isSslRequest = first.length === 8
        if (!isSslRequest) return socket.on('data', (data) => (received += data)).write(response)
        socket.write(tls ? 'S' : 'N')
        serve(tls ? new TLSSocket(socket, { isServer: true, cert, key }) : socket)
      })
  const server = createServer(serve)
  await once(server.listen(0, LOOPBACK), 'listening')
  const url = Object.assign(new URL(createReaderUrl('postgres')), { port: server.address().port, search }).href
  return { message: await getRunError(url).finally(() => server.close()), received }
}

test.each([
  ['asks for Kerberos', createAuthRequest(7), 'such as Kerberos'],
  ['sends a row before the login', createMessage('D', '\0\0'), 'Check the scheme'],
  ['is a pooler that rejects the password', createPoolerError('SASL authentication failed'), 'refused the login'],
  ['is a pooler without the database', createPoolerError('no such database: wrong-word'), 'does not exist'],
  [
    'is a pooler that rejects `options`',
    createPoolerError('unsupported startup parameter: options'),
    "URL's `options`",
  ],
  ['is a pooler with another error', createPoolerError('wrong-word'), 'Check its log'],
])('a PostgreSQL URL whose server %s is an error with its cause', async (_, response, cause) => {
  expect((await tryMockLogin(response)).message).toContain(cause)
})

describe('`channel_binding=require`', () => {
  const REQUIRE_BINDING = 'channel_binding=require'
  const trusted = `${REQUIRE_BINDING}&sslrootcert=${SERVERS.postgres.cert}`

  test.each([`sslmode=require&${trusted}`, `sslmode=prefer&${trusted}`, `sslmode=no-verify&${REQUIRE_BINDING}`])(
    'logs in by SCRAM (%#)',
    (search) => expectToPass(`${createReaderUrl('postgres')}?${search}`, { query: IS_ENCRYPTED.postgres }),
  )

  test('rejects a server that requests no password', async () => {
    expect(await getRunError(buildUrl('postgres', { search: trusted }))).toContain('requires channel binding')
  })

  test.each([REQUIRE_BINDING, `sslmode=prefer&${REQUIRE_BINDING}`])(
    'in %s sends nothing to a server without TLS',
    async (search) => {
      const outcome = await tryMockLogin(createAuthRequest(3), { search })
      expect(outcome).toEqual({ message: expect.stringContaining('does not support it'), received: '' })
    },
  )

  test.each([
    ['clear text', createAuthRequest(3)],
    ['MD5', createAuthRequest(5, 'salt')],
    ['SCRAM that is not bound', createAuthRequest(10, 'SCRAM-SHA-256\0\0')],
  ])('answers no request for %s', async (_, response) => {
    const outcome = await tryMockLogin(response, { search: trusted, tls: true })
    expect(outcome).toEqual({ message: expect.stringContaining('requires channel binding'), received: '' })
  })
})

test('PostgreSQL cancels a query over TLS at its timeout', async () => {
  const marker = createUniqueName('cancelled')
  const source = { query: `select 1 as id, pg_sleep(60)::text as ${marker}`, timeout: '2s' }
  expect(await getRunError(buildUrl('postgres', { search: 'sslmode=no-verify' }), source)).toContain(
    'stopped at its timeout',
  )
  const active = `select 1 from pg_stat_activity where wait_event = 'PgSleep' and query like '%${marker}%'`
  await waitUntil(async () => (await executeSql('postgres', active)).length === 0)
})

test('MySQL is reached through a socket', () =>
  expectToPass(buildUrl('mysql', { port: '1', search: `socket=${SERVERS.mysql.directory}/socket` })))

test('a missing `select` permission is reported', async () => {
  expect(await getRunError(createReaderUrl('mysql'), { table: 'mysql.user' })).toContain('lacks a permission')
})

test('a MySQL user who may read only some columns does not get a narrower table', async () => {
  const database = createUniqueName('partial')
  await executeSql(
    'mysql',
    `create database ${database}; create table ${database}.t as select 1 as id, 2 as v; grant select (id) on ${database}.t to ${READER.user}`,
  )
  expect(await getRunError(createReaderUrl('mysql'), { table: `${database}.t` })).toContain('lacks a permission')
})

test("PostgreSQL applies the URL's `options`", async () => {
  const schema = createUniqueName('own')
  await executeSql('postgres', `create schema ${schema}; create table ${schema}.t as select 1 as id`)
  await expectToPass(buildUrl('postgres', { search: `options=-csearch_path%3D${schema}` }), { table: 't' })
})

test('Trino is not sent a password without TLS', async () => {
  expect(await getRunError(buildUrl('trino', { password: 'wrong-word', search: 'SSL=false' }))).toContain(
    'only over TLS',
  )
  expect(await getRunError(buildUrl('trino', { password: 'wrong-word' }))).toContain('does not support it')
})
