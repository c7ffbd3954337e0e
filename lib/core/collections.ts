/** Values by name: a checkpoint's tensors, a loss's terms. */
export type Named<A> = Readonly<Record<string, A>>

export const mapNamed = <A, B>(values: Named<A>, f: (value: A, name: string) => B): Named<B> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, f(value, name)]))

export const filterNamed = <A>(values: Named<A>, keep: (name: string) => boolean): Named<A> =>
  Object.fromEntries(Object.entries(values).filter(([name]) => keep(name)))

export const withoutAbsent = <A extends object>(fields: A): A =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as A

/** 0, 1, …, count − 1, each plus `start`. */
export const range = (count: number, start = 0): number[] => {
  const numbers: number[] = []
  for (let index = 0; index + 1 <= count; index++) numbers.push(start + index)
  return numbers
}

export const distinct = <A>(values: readonly A[]): A[] => [...new Set(values)]

/** Consecutive runs of at most `size` items. */
export const chunksOf = <A>(items: readonly A[], size: number): A[][] =>
  range(Math.ceil(items.length / size)).map((chunk) => items.slice(chunk * size, (chunk + 1) * size))

export const meanOf = (values: readonly number[]): number =>
  values.reduce((total, value) => total + value, 0) / values.length

export const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), -Infinity)

/** Where a quantile lies among n sorted values, by NumPy's names for the conventions. */
const POSITIONS = {
  linear: (n: number, share: number): number => share * (n - 1),
  higher: (n: number, share: number): number => Math.ceil(share * (n - 1)),
  inverted_cdf: (n: number, share: number): number => Math.max(Math.ceil(share * n) - 1, 0),
}

/** Sorts the values once, and gives the one below which each share of them lies. Only `linear` interpolates. */
export const quantilesOf = (
  values: ArrayLike<number>,
  method: keyof typeof POSITIONS = 'linear',
): ((share: number) => number) => {
  const sorted = Float64Array.from(values).sort()
  return (share) => {
    const position = POSITIONS[method](sorted.length, share)
    const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]]
    return below === above ? below : below + (position % 1) * (above - below)
  }
}

export const median = (values: ArrayLike<number>): number => quantilesOf(values)(0.5)
