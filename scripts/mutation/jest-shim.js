// Replaces `@jest/globals`, so that Mocha can run Jest's tests. A property test would take seconds for each mutant, so
// `fc.assert` is replaced too, and a test that calls it is reported as skipped.
import { bind } from 'jest-each'
import { registerHooks } from 'node:module'

const isReplaced = (specifier, { parentURL }) =>
  specifier === '@jest/globals' || (specifier === 'fast-check' && parentURL !== import.meta.url)

registerHooks({
  resolve: (specifier, context, next) => next(isReplaced(specifier, context) ? import.meta.url : specifier, context),
})

class PropertyTestError extends Error {}

function skipPropertyTest() {
  throw new PropertyTestError()
}

export * from 'fast-check'
export { skipPropertyTest as assert }

const bindMochaGlobal =
  (name) =>
  (...args) =>
    globalThis[name](...args)

function defineTest(title, body) {
  globalThis.it(title, async function () {
    try {
      await body()
    } catch (error) {
      if (!(error instanceof PropertyTestError)) throw error
      this.skip()
    }
  })
}

export { expect } from 'expect'
export const describe = Object.assign(bindMochaGlobal('describe'), { each: bind(bindMochaGlobal('describe'), false) })
export const test = Object.assign(defineTest, { each: bind(defineTest, false) })
export const beforeAll = bindMochaGlobal('before')
export const afterAll = bindMochaGlobal('after')
export const beforeEach = bindMochaGlobal('beforeEach')
export const afterEach = bindMochaGlobal('afterEach')
