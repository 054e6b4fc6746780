import { readFileSync } from 'node:fs'
import type { ConnectionOptions } from 'node:tls'
import { describeFileError } from '../../../errors/errors.ts'
import { ClassifiedError } from './database-errors.ts'

/** Every mode but `off` and `unverified` verifies the certificate. `verify-ca` skips the check of the host name. */
export type TlsMode = 'off' | 'preferred' | 'verified' | 'verify-ca' | 'unverified'

/** `ca`, `cert` and `key` are paths of PEM files. */
export interface TlsSettings {
  tls: TlsMode
  ca?: string
  cert?: string
  key?: string
  passphrase?: string
}

const MODE_ALIASES: Record<TlsMode, string[]> = {
  off: ['disable', 'disabled', 'false', '0'],
  preferred: ['allow', 'prefer', 'preferred'],
  verified: ['require', 'required', 'verify-full', 'verify-identity', 'full', 'strict', 'true', '1'],
  'verify-ca': ['verify-ca', 'ca'],
  unverified: ['no-verify', 'none'],
}

const MODES_BY_ALIAS: ReadonlyMap<string, TlsMode> = new Map(
  Object.entries(MODE_ALIASES).flatMap(([mode, aliases]) => aliases.map((alias) => [alias, mode as TlsMode])),
)

/** Combines the `values` of a URL's TLS parameters into one mode. Returns undefined if any is unknown. */
export function parseTlsMode(values: string[]): TlsMode | undefined {
  const modes = values.map((value) => MODES_BY_ALIAS.get(value.toLowerCase().replaceAll('_', '-')))
  if (modes.includes(undefined)) return undefined
  // If the parameters conflict, the one that requires TLS wins.
  return modes.findLast(isTlsRequired) ?? modes.at(-1)
}

export function isTlsRequired(mode: TlsMode | undefined): mode is Exclude<TlsMode, 'off' | 'preferred'> {
  return mode !== undefined && mode !== 'off' && mode !== 'preferred'
}

/** Returns the options for `tls.connect`, or undefined if TLS is off. */
export function createTlsOptions({
  tls,
  ca,
  cert,
  key = cert,
  passphrase,
}: TlsSettings): ConnectionOptions | undefined {
  if (tls === 'off') return undefined
  const hasCustomCa = ca !== undefined && ca !== 'system'
  // A public CA issues certificates to anyone, so under it only the host name authenticates the server.
  const skipsHostCheck = tls === 'verify-ca' && hasCustomCa
  return {
    ca: hasCustomCa ? readPemFile(ca) : undefined,
    cert: readPemFile(cert),
    key: readPemFile(key),
    passphrase,
    rejectUnauthorized: tls !== 'unverified',
    ...(skipsHostCheck && { checkServerIdentity: (): undefined => undefined }),
  }
}

function readPemFile(path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path)
  } catch (error) {
    throw new ClassifiedError('unreadableCertificate', { fileError: describeFileError(error) })
  }
}
