import { unescape } from 'node:querystring'
import type { Config } from '../../schema/config/config.ts'
import type { Source } from '../../schema/config/source.ts'
import { SIDES } from '../../schema/side.ts'
import type { InvalidUrl, ServerAddress, UrlFormat, UrlParameter } from './common/address.ts'
import { parseTlsMode } from './common/tls.ts'
import { SERVERS, type ServerScheme } from './registry.ts'

export type RegisteredAddress = ServerAddress & { scheme: ServerScheme }

/** What a connection URL refers to. `sqlite` is the path of a database file. */
export type ConnectionTarget = RegisteredAddress | { sqlite: string } | InvalidUrl

const SCHEMES = Object.keys(SERVERS) as ServerScheme[]

/** Allows JDBC's `jdbc:` before the scheme, and SQLAlchemy's `+driver` after it. */
const SCHEME_PREFIX = /^(?:jdbc:)?([a-z]+)(?:\+\w+)?:/i

function readUrl(variable: string): string {
  return process.env[variable]?.trim() ?? ''
}

/** Parses the connection URL in the environment variable named `variable`. */
export function resolveConnection(variable: string): ConnectionTarget {
  const text = readUrl(variable)
  if (text === '') return { error: { code: 'missingUrl' } }
  const [prefix = '', schemeName = ''] = SCHEME_PREFIX.exec(text) ?? []
  const rest = text.slice(prefix.length)
  if (schemeName.toLowerCase() === 'sqlite')
    return { sqlite: unescape(rest.replace(/^\/\/(?:\/(?=[a-z]:))?|\?.*/gi, '')) }
  const scheme = SCHEMES.find((key) => SERVERS[key].url.schemes.includes(schemeName.toLowerCase()))
  if (!scheme || !rest.startsWith('//')) return { error: { code: 'unknownScheme', params: { allowedNames: SCHEMES } } }

  // A URL that names a socket in a parameter may have a user and no host.
  const url = URL.parse(`db:${rest.replace(/^(\/\/[^/]*@)\//, '$1localhost/')}`)
  return !url || hasUnescapedPassword(url) ? { error: { code: 'invalidUrl' } } : parseAddress(scheme, url)
}

/** Returns the address of the source's server, or undefined if it has none or its URL is not valid. */
export function resolveServerAddress({ url_env: variable }: Source): RegisteredAddress | undefined {
  const target = variable === undefined ? undefined : resolveConnection(variable)
  return target && 'scheme' in target ? target : undefined
}

/** An unescaped `#`, `/` or `?` moves the rest of a password into the fragment, the path or a parameter name. */
function hasUnescapedPassword({ hash, pathname, search }: URL): boolean {
  return hash !== '' || pathname.includes('@') || /@[^=&]*(?:=|$)/.test(search.replace(/=[^&]*/g, '='))
}

function parseAddress(scheme: ServerScheme, url: URL): RegisteredAddress | InvalidUrl {
  const format = SERVERS[scheme].url
  const parameters = parseParameters(url, format)
  if ('error' in parameters) return parameters
  const { host, port, database, tlsSwitch, tlsMode, ...settings } = parameters
  if ([port, settings.connectTimeoutSeconds].some((number) => !/^\d{1,5}$/.test(number ?? '0')))
    return { error: { code: 'invalidUrlNumber' } }

  const tlsValues = [tlsSwitch, tlsMode].filter((value) => value !== undefined)
  const tls = parseTlsMode(tlsValues)
  if (tlsValues.length > 0 && tls === undefined) return { error: { code: 'unknownTlsMode' } }

  const path = url.pathname.split('/').filter(Boolean)
  const address = {
    ...settings,
    scheme,
    host: host ?? (unescape(url.hostname).replace(/^\[|\]$/g, '') || 'localhost'),
    port: Number(port ?? url.port) || undefined,
    user: settings.user ?? (unescape(url.username) || undefined),
    password: settings.password ?? (unescape(url.password) || undefined),
    path: database === undefined ? path.map((part) => unescape(part)) : [database],
    tls: tls ?? ((settings.ca ?? settings.cert) === undefined ? undefined : 'verified'),
  }
  const transport = format.resolveTransport(address)
  return 'error' in transport ? transport : { ...address, ...transport }
}

type ParsedParameters = Partial<Record<UrlParameter, string>> & Pick<ServerAddress, 'vendorParameters'>

function parseParameters(url: URL, { parameters: fieldsByName }: UrlFormat): ParsedParameters | InvalidUrl {
  const normalizeName = (name: string): string => name.toLowerCase().replace(/[_-]/g, '')
  const names = Object.keys(fieldsByName)
  const parsed: ParsedParameters = { vendorParameters: {} }
  // A plus sign is literal in a connection URL, unlike in form encoding.
  for (const [rawName, value] of new URLSearchParams(url.search.replaceAll('+', '%2B'))) {
    const name = names.find((candidate) => normalizeName(candidate) === normalizeName(rawName))
    if (name === undefined) {
      // Ignoring it could select another schema or disable TLS. It is not named, since it may be part of a password.
      const allowedNames = names.filter((candidate) => fieldsByName[candidate])
      return { error: { code: 'unknownUrlParameter', params: { allowedNames } } }
    }
    const field = fieldsByName[name]
    if (field === 'vendor') parsed.vendorParameters[name] = value
    else if (field) parsed[field] = value
  }
  return parsed
}

/** Patterns are used in place of the parser, since an invalid URL still contains its password. */
const SECRET_PATTERNS = [
  /\/\/[^:/]*:([^]+)@(?=[^@]*$)/g,
  /\/\/[^:/]*:([^/?]+)@/g,
  /[?&][\w-]*(?:password|token)=([^&]+)/gi,
]

/** Returns each connection URL of a config, and each password and token in one, both percent-encoded and decoded. */
export function listSecrets({ comparisons }: Config): string[] {
  const variables = Object.values(comparisons).flatMap((comparison) =>
    SIDES.flatMap((side) => comparison[side].url_env ?? []),
  )
  const secrets = [...new Set(variables)].map(readUrl).flatMap((url) => {
    const parts = SECRET_PATTERNS.flatMap((pattern) => Array.from(url.matchAll(pattern), ([, part = '']) => part))
    return [url, ...parts, ...parts.map((part) => unescape(part))]
  })
  return [...new Set(secrets)].filter(Boolean)
}
