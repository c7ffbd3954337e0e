import * as assert from 'uvu/assert'

const numbersOf = (value) =>
  typeof value === 'number' ? [value] : Array.from('data' in value ? value.data : value).flat(Infinity)

/** Every number is within `tolerance` × the largest expected magnitude (or × `floor`, if that is larger). */
export const assertClose = (actual, expected, tolerance, { floor = 0, label = 'value' } = {}) => {
  const [found, wanted] = [numbersOf(actual), numbersOf(expected)]
  assert.is(found.length, wanted.length, `${label}: ${found.length} numbers, expected ${wanted.length}`)
  const allowed = tolerance * wanted.reduce((largest, x) => Math.max(largest, Math.abs(x)), floor)
  const at = wanted.findIndex((x, index) => !(Math.abs(found[index] - x) <= allowed))
  assert.is(at, -1, `${label}[${at}] is ${found[at]}, expected ${wanted[at]} ± ${allowed}`)
}
