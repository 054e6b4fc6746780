import {
  COMMON_PARAMETERS,
  resolveTlsMode,
  type InvalidUrl,
  type ParsedAddress,
  type Transport,
  type UrlFormat,
} from '../common/address.ts'
import { isTlsRequired } from '../common/tls.ts'
import { parseSessionProperties } from './protocol.ts'

const HTTP_PORT = 8080
const HTTPS_PORT = 443

export const TRINO_URL: UrlFormat = {
  schemes: ['trino'],
  parameters: {
    SSL: 'tlsSwitch',
    SSLVerification: 'tlsMode',
    SSLTrustStorePath: 'ca',
    SSLKeyStorePath: 'cert',
    SSLKeyStorePassword: 'passphrase',
    accessToken: 'vendor',
    ...COMMON_PARAMETERS,
    sessionProperties: 'vendor',
    allowRoundedTimestamps: 'vendor',
    source: null,
  },
  resolveTransport,
  getDefaultScope: ({ path }) => [path[0], path[1]],
  ignoresCase: true,
}

function resolveTransport(address: ParsedAddress): Transport | InvalidUrl {
  const { port, password, vendorParameters } = address
  if (!parseSessionProperties(vendorParameters.sessionProperties))
    return { error: { code: 'malformedSessionProperties' } }
  const hasSecret = (password ?? vendorParameters.accessToken) !== undefined
  const urlTls = address.tls ?? (hasSecret || port === HTTPS_PORT ? 'verified' : undefined)
  const tls = urlTls ?? resolveTlsMode(address)
  if (hasSecret && !isTlsRequired(tls)) return { error: { code: 'secretWithoutTls' } }
  // The host does not change the default port, so a server without TLS is reached, and the error names `SSL=false`.
  return { port: port ?? ((urlTls ?? 'off') === 'off' ? HTTP_PORT : HTTPS_PORT), tls }
}
