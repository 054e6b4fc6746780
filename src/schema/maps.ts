/** Returns the value for `key` in `map`. If there is none, it stores and returns `createValue(key)`. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, createValue: (key: Key) => Value): Value {
  let value = map.get(key)
  if (value === undefined) map.set(key, (value = createValue(key)))
  return value
}
