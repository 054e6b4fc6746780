import { globSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execute } from './clients.js'
import { findFreePort, LOOPBACK, READER, requireProgram, TemporaryServer } from './temporary-server.js'

/** A reader must get the same values whatever the server's defaults are, so each of these is the least compatible choice. */
const UNUSUAL_DEFAULTS = {
  timezone: 'Asia/Kathmandu',
  datestyle: 'German',
  intervalstyle: 'sql_standard',
  extra_float_digits: '-3',
  bytea_output: 'escape',
}

export async function startPostgres({ tls = true } = {}) {
  const initdb = requireProgram('PostgreSQL', globSync('/usr/lib/postgresql/*/bin/initdb').sort().reverse())
  const server = new TemporaryServer('postgres')
  return server.startWithCleanup(async () => {
    const port = await findFreePort()
    const { key, cert } = server.createCertificate()
    const data = server.resolvePath('data')
    await server.run(initdb, ['-D', data, '-U', 'admin', '-E', 'UTF8', '--locale', 'C.UTF-8', '--no-sync'])
    const logins = [
      `hostssl all certified ${LOOPBACK}/32 trust clientcert=verify-ca`,
      `host all ${READER.user} ${LOOPBACK}/32 scram-sha-256`,
      `host all all ${LOOPBACK}/32 trust`,
    ]
    const settings = {
      ...UNUSUAL_DEFAULTS,
      port,
      listen_addresses: LOOPBACK,
      unix_socket_directories: '',
      hba_file: server.write('hba.conf', logins.join('\n')),
      fsync: 'off',
      ssl: tls,
      ssl_ca_file: cert,
      ssl_key_file: key,
      ssl_cert_file: cert,
    }
    const options = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])
    server.launch(join(dirname(initdb), 'postgres'), ['-D', data, ...options])
    const url = `postgres://admin@${LOOPBACK}:${port}/postgres`
    await server.waitUntil(() => execute(url, 'select 1'))
    await execute(
      url,
      `create user ${READER.user} password '${READER.password}' in role pg_read_all_data; create user certified`,
    )
    return { url, cert, key }
  })
}
