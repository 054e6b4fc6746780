import { isIPv4 } from 'node:net'
import type { ErrorDetails } from './error-messages.ts'
import type { TlsMode, TlsSettings } from './tls.ts'

/** The optional settings that every server's URL has, under that server's parameter names. */
type Setting = 'user' | 'password' | 'connectTimeoutSeconds' | 'ca' | 'cert' | 'key' | 'passphrase'

export type UrlParameter = Setting | 'host' | 'port' | 'database' | 'tlsSwitch' | 'tlsMode'

export interface ServerAddress extends Partial<Record<Setting, string>>, TlsSettings {
  /** The server's key in the registry. */
  scheme: string
  /** A host name, an IP address, or the path of a Unix socket. */
  host: string
  port: number
  /** The database, or Trino's catalog and schema. */
  path: string[]
  /** The parameters that only this server has, by name. */
  vendorParameters: Partial<Record<string, string>>
}

/** The fields of an address whose defaults depend on the server. */
export type Transport = Pick<ServerAddress, 'port' | 'tls'>

/** An address as the URL has it, before the defaults are applied. */
export type ParsedAddress = Omit<ServerAddress, keyof Transport> & Partial<Transport>

export interface InvalidUrl {
  error: ErrorDetails
}

/** Describes one server's URLs. Every run loads these, so none may import a client library. */
export interface UrlFormat {
  schemes: string[]
  /**
   * Maps the parameter names of the server's clients to address fields, ignoring letter case, `_` and `-`. `vendor`
   * goes to `vendorParameters`. Null is accepted and ignored, since the session overrides that setting.
   */
  parameters: Record<string, UrlParameter | 'vendor' | null>
  /** Applies the defaults, and rejects conflicting parameters. */
  resolveTransport(address: ParsedAddress): Transport | InvalidUrl
  /** Returns the qualifiers that the server adds to an unqualified table name, outermost first. */
  getDefaultScope(address: ServerAddress): (string | undefined)[]
  /** Even quoted identifiers are case-insensitive. */
  ignoresCase?: boolean
}

export const COMMON_PARAMETERS = {
  user: 'user',
  password: 'password',
  connect_timeout: 'connectTimeoutSeconds',
} as const

/** Returns true for a loopback host, and for the path of a Unix socket. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost$|::1$|\/)/i.test(host) || (host.startsWith('127.') && isIPv4(host))
}

/** Returns the URL's TLS mode. Without one, verified TLS is required wherever the connection can leave this machine. */
export function resolveTlsMode({ host, tls }: ParsedAddress): TlsMode {
  return tls ?? (isLoopback(host) ? 'off' : 'verified')
}
