import { createTransformer } from '@swc/jest'

// Jest runs modules in a `vm` context, where each read of a global calls an interceptor. In a hot loop that costs more
// than the loop's own work, so each module binds these globals once. The prefix has no line end, to keep line numbers.
const PREFIX =
  'const { Array, Atomics, BigInt, Boolean, Buffer, Infinity, JSON, Map, Math, Number, Object, Set, String } = globalThis; '

const swc = createTransformer({ jsc: { parser: { syntax: 'typescript' }, target: 'es2024' } })

export default {
  getCacheKey: (source, ...args) => swc.getCacheKey(PREFIX + source, ...args),
  process: (source, ...args) => swc.process(PREFIX + source, ...args),
  processAsync: (source, ...args) => swc.processAsync(PREFIX + source, ...args),
}
