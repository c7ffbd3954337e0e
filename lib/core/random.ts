/** A source of randomness as a value: the same key always gives the same numbers. */
export type Key = readonly [number, number]

/** The 32-bit finaliser of MurmurHash3: each input bit flips half of the output bits. */
const scramble = (word: number): number => {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35)
  return (second ^ (second >>> 16)) >>> 0
}

const GOLDEN_RATIO = 0x9e3779b9

const absorb = ([high, low]: Key, word: number): Key => {
  const mixed = scramble(low + scramble(high ^ word) + GOLDEN_RATIO)
  return [scramble(high + mixed + GOLDEN_RATIO), mixed]
}

/** An independent key for each purpose, as in `split(key, 'episode', 7)`. */
export const split = (key: Key, ...labels: readonly (string | number)[]): Key =>
  Array.from(labels.map((label) => `${label}\0`).join('')).reduce(
    (state, character) => absorb(state, character.codePointAt(0) ?? 0),
    key,
  )

export const keyOf = (seed: number): Key => split([0, 0], seed)

/** The key's `index`-th number, uniform in the open interval (0, 1). */
export const uniformAt = (key: Key, index: number): number =>
  (scramble(scramble(key[0] + Math.imul(index, GOLDEN_RATIO)) ^ key[1]) + 0.5) / 2 ** 32

export const uniforms = (key: Key, count: number): Float64Array =>
  new Float64Array(count).map((_, index) => uniformAt(key, index))

/** Standard normal numbers, by the Box–Muller transform. */
export const normals = (key: Key, count: number): Float64Array =>
  new Float64Array(count).map(
    (_, index) =>
      Math.sqrt(-2 * Math.log(uniformAt(key, 2 * index))) * Math.cos(2 * Math.PI * uniformAt(key, 2 * index + 1)),
  )

/** `count` different items in random order, in time that does not grow with the number of items. */
export const sample = <A>(key: Key, items: readonly A[], count: number): A[] => {
  if (count > items.length) throw new RangeError(`cannot draw ${count} of ${items.length} items`)
  const moved = new Map<number, number>()
  return Array.from({ length: count }, (_, drawn) => {
    const position = drawn + Math.floor(uniformAt(key, drawn) * (items.length - drawn))
    const chosen = moved.get(position) ?? position
    moved.set(position, moved.get(drawn) ?? drawn)
    return items[chosen]
  })
}

export const shuffled = <A>(key: Key, items: readonly A[]): A[] => sample(key, items, items.length)
