import {
  COMMON_PARAMETERS,
  resolveTlsMode,
  type InvalidUrl,
  type ParsedAddress,
  type Transport,
  type UrlFormat,
} from '../common/address.ts'
import { isTlsRequired } from '../common/tls.ts'

const DEFAULT_PORT = 5432

export const POSTGRES_URL: UrlFormat = {
  schemes: ['postgres', 'postgresql'],
  parameters: {
    sslmode: 'tlsMode',
    ssl: 'tlsSwitch',
    sslrootcert: 'ca',
    sslcert: 'cert',
    sslkey: 'key',
    sslpassword: 'passphrase',
    ...COMMON_PARAMETERS,
    host: 'host',
    port: 'port',
    dbname: 'database',
    options: 'vendor',
    channel_binding: 'vendor',
    application_name: null,
    client_encoding: null,
    pgbouncer: null,
  },
  resolveTransport,
  // Only the server can resolve the default schema, which depends on the login and on which schemas exist.
  getDefaultScope: ({ path, user }) => [path[0] ?? user, undefined],
}

function resolveTransport(address: ParsedAddress): Transport | InvalidUrl {
  const { port = DEFAULT_PORT, tls, vendorParameters } = address
  const binding = vendorParameters.channel_binding ?? 'prefer'
  if (binding === 'prefer' || binding === 'disable') return { port, tls: resolveTlsMode(address) }
  if (binding !== 'require') return { error: { code: 'invalidChannelBinding' } }
  if (tls === 'off') return { error: { code: 'channelBindingWithoutTls' } }
  return { port, tls: isTlsRequired(tls) ? tls : 'verified' }
}
