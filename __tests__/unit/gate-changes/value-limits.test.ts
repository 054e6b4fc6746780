import { expect, test } from '@jest/globals'
import { computeValueLimits } from '../../../src/gate-changes/value-disclosure.ts'
import { configSchema } from '../../../src/schema/config/config.ts'
import { createConfig } from '../../support/workspace.ts'

const TABLE = { url_env: 'DB', table: 'b' }
const parseConfig = (settings, name = 't') => {
  const { t } = createConfig({ baseline: { ...TABLE, table: 'a' }, candidate: TABLE, ...settings }).comparisons
  return configSchema.parse({ comparisons: { [name]: { show_values: true, ...t } } })
}
test.each([
  [{}, {}, undefined],
  [{}, { show_values: ['a'] }, undefined],
  [{}, { candidate: { ...TABLE, timeout: '1h' } }, undefined],
  [{ show_values: ['A', 'b'] }, { show_values: ['a', 'c'] }, ['a']],
  [{ show_values: ['b'] }, { show_values: ['a'] }, false],
  [{}, { candidate: { ...TABLE, table: 'users' } }, false],
  [{}, { baseline: { url_env: 'DB', query: 'select 1' } }, false],
  [{}, { rename: { state: 'ssn' } }, false],
  [{}, { loose_names: true }, false],
  [{ where: 'is_test' }, {}, false],
  [{ ignore: ['ssn'] }, {}, false],
  [{ ignore: ['ssn'] }, { show_values: ['ssn'] }, false],
  [{ ignore: ['ssn'] }, { ignore: ['SSN', 'email'] }, undefined],
  [{ ignore: ['ssn'], show_values: ['a'] }, { show_values: ['a'] }, undefined],
])('`show_values` from %j to %j is limited to %j', (before, after, expected) => {
  expect(computeValueLimits(parseConfig(before), parseConfig(after), new Set()).get('t')).toEqual(expected)
})

test('`show_values` is disabled for a new comparison', () => {
  expect([...computeValueLimits(parseConfig({}), parseConfig({}, 'u'), new Set())]).toEqual([['u', false]])
})
