import type { Duplex } from 'node:stream'
import type { Connection } from 'pg'
import { ClassifiedError } from '../common/database-errors.ts'

const CHANNEL_BOUND_MECHANISM = 'SCRAM-SHA-256-PLUS'

function rejectLogin(): never {
  throw new ClassifiedError('channelBinding')
}

/**
 * Rejects any login that is not bound to the TLS channel, since `pg` uses channel binding only if the server offers it.
 * These listeners run before those of `pg`, so it answers no other password request. They throw, so the connection's
 * socket must be wrapped by `wrapSocketListeners`.
 */
export function requireChannelBinding(connection: Connection): void {
  connection
    .prependListener('authenticationCleartextPassword', rejectLogin)
    .prependListener('authenticationMD5Password', rejectLogin)
    .prependListener('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!mechanisms.includes(CHANNEL_BOUND_MECHANISM)) rejectLogin()
    })
    // `pg` verifies the server's proof in the final SASL message, so a login that succeeds before that is not
    // authenticated.
    .prependListener('readyForQuery', rejectLogin)
    .once('authenticationSASLFinal', () => connection.off('readyForQuery', rejectLogin))
}

/**
 * Turns an exception in a listener of `socket` into a socket error. `pg` throws from its listeners on an unexpected
 * message, such as another protocol or a Kerberos request, which would crash the process before it writes a signal.
 */
export function wrapSocketListeners<T extends Duplex>(socket: T): T {
  const emit = socket.emit.bind(socket) as (event: string | symbol, ...details: unknown[]) => boolean
  socket.emit = (event: string | symbol, ...details: unknown[]): boolean => {
    try {
      return emit(event, ...details)
    } catch (error) {
      socket.destroy(error as Error)
      return true
    }
  }
  return socket
}
