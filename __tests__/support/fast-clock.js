// Preloaded into the Action with `--import`. Divides every timeout of 5 s or more by ten.

const reduceDelay = (delayMs) => (delayMs >= 5000 ? Math.ceil(delayMs / 10) : delayMs)
const originalSetTimeout = globalThis.setTimeout
const originalAbortTimeout = AbortSignal.timeout.bind(AbortSignal)

globalThis.setTimeout = (callback, delayMs, ...args) => originalSetTimeout(callback, reduceDelay(delayMs), ...args)
AbortSignal.timeout = (delayMs) => originalAbortTimeout(reduceDelay(delayMs))
