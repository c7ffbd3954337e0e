/** Values by name: a checkpoint's tensors, a loss's terms. */
export type Named<A> = Readonly<Record<string, A>>

export const mapNamed = <A, B>(values: Named<A>, f: (value: A, name: string) => B): Named<B> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, f(value, name)]))

export const filterNamed = <A>(values: Named<A>, keep: (name: string) => boolean): Named<A> =>
  Object.fromEntries(Object.entries(values).filter(([name]) => keep(name)))

/** 0, 1, …, count − 1, each plus `start`. */
export const range = (count: number, start = 0): number[] => Array.from({ length: count }, (_, index) => start + index)

/** Consecutive runs of at most `size` items. */
export const chunksOf = <A>(items: readonly A[], size: number): A[][] =>
  range(Math.ceil(items.length / size)).map((chunk) => items.slice(chunk * size, (chunk + 1) * size))

export const meanOf = (values: readonly number[]): number =>
  values.reduce((total, value) => total + value, 0) / values.length

export const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), -Infinity)

export const median = (values: readonly number[]): number => {
  const sorted = [...values].sort((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}
