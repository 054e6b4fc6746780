import { execute } from './clients.js'
import { findFreePort, LOOPBACK, READER, requireProgram, TemporaryServer } from './temporary-server.js'

/** A reader must get the same values whatever the server's defaults are. */
const UNUSUAL_DEFAULTS = ['--default-time-zone=+05:45', '--character-set-server=latin1']

/** `MYSQLD` names a MySQL server's program, to run instead of MariaDB. */
export async function startMariadb({ tls = true } = {}) {
  const { MYSQLD } = process.env
  const program = requireProgram('MariaDB', [MYSQLD ?? '/usr/sbin/mariadbd'])
  const server = new TemporaryServer('mariadb')
  return server.startWithCleanup(async () => {
    const port = await findFreePort()
    const { key, cert } = server.createCertificate()
    const common = ['--no-defaults', `--datadir=${server.resolvePath('data')}`]
    if (MYSQLD) await server.run(program, [...common, '--initialize-insecure'])
    else await server.run('mariadb-install-db', [...common, '--skip-test-db'])
    const setUp = [
      'create database shop character set utf8mb4;',
      "create user admin@'%';",
      "grant all on *.* to admin@'%' with grant option;",
      `create user ${READER.user}@'%' identified by '${READER.password}';`,
      "create user certified@'%' require x509;",
      `grant select on shop.* to ${READER.user}@'%', certified@'%';`,
    ]
    server.launch(program, [
      ...common,
      ...UNUSUAL_DEFAULTS,
      ...(MYSQLD ? ['--mysqlx=off', '--skip-log-bin'] : []),
      `--port=${port}`,
      `--bind-address=${LOOPBACK}`,
      `--socket=${server.resolvePath('socket')}`,
      `--init-file=${server.write('set-up.sql', setUp.join('\n'))}`,
      `--secure-file-priv=${server.directory}`,
      ...(tls
        ? [`--ssl-key=${key}`, `--ssl-cert=${cert}`, `--ssl-ca=${cert}`]
        : [MYSQLD ? '--tls-version=' : '--skip-ssl']),
      '--innodb-flush-log-at-trx-commit=0',
      '--max-allowed-packet=256M',
    ])
    const url = `mysql://admin@${LOOPBACK}:${port}/shop`
    await server.waitUntil(() => execute(url, 'select 1'))
    return { url, cert, key, directory: server.directory }
  })
}
