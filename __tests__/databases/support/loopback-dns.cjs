// Preloaded into the CLI. Resolves `db.test` to 127.0.0.1, so that a loopback server has a non-loopback host name.
const dns = process.getBuiltinModule('node:dns')

const { lookup } = dns
dns.lookup = (host, ...rest) => lookup(host === 'db.test' ? '127.0.0.1' : host, ...rest)
