import { COMMON_PARAMETERS, resolveTlsMode, type UrlFormat } from '../common/address.ts'

const DEFAULT_PORT = 3306

export const MYSQL_URL: UrlFormat = {
  schemes: ['mysql', 'mariadb'],
  parameters: {
    'ssl-mode': 'tlsMode',
    ssl: 'tlsSwitch',
    'ssl-ca': 'ca',
    'ssl-cert': 'cert',
    'ssl-key': 'key',
    ...COMMON_PARAMETERS,
    socket: 'host',
    allowPublicKeyRetrieval: 'vendor',
    useSSL: 'tlsSwitch',
    tls: 'tlsSwitch',
    sslaccept: 'tlsMode',
    charset: null,
    characterEncoding: null,
    useUnicode: null,
    serverTimezone: null,
    parseTime: null,
  },
  resolveTransport: (address) => ({ port: address.port ?? DEFAULT_PORT, tls: resolveTlsMode(address) }),
  getDefaultScope: ({ path }) => [path[0]],
}
