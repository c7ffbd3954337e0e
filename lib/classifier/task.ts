import { chunksOf, mapNamed } from '../core/collections.js'
import type { Ops } from '../core/ops.js'
import type { Watch } from '../core/progress.js'
import type { Floats, Tensor } from '../core/tensor.js'
import { encodedPrototypes, headOf, type Encoded, type Head, type Observation } from '../met/head.js'
import { headParameters } from '../core/method.js'
import { presetOf } from '../met/transform-weights.js'
import type { Enrolment } from './classifier.js'
import { stack } from './features.js'
import { countOf, rowsOf } from './groups.js'
import { inChunks } from './work.js'

/** What scoring needs of a classifier. */
export type Scorer = Pick<Enrolment<never>, 'model' | 'examples'> & {
  readonly runtime: Pick<Enrolment['runtime'], 'backend'>
}

/** Items as the head encodes them, with their `raw` features, which a head may have normalised away. */
export type WithRaw<T> = Encoded<T> & { readonly raw: T }

/** Runs `compute` with the model's head, and frees all that it made. */
export const withHead = <R>({ model, runtime }: Scorer, compute: <T>(ops: Ops<T>, head: Head<T>) => R): R =>
  runtime.backend.run((ops) => compute(ops, headOf(ops, headParameters(ops, model))))

const encodeWithRaw = <T>(ops: Ops<T>, head: Head<T>, rows: readonly Floats[]): WithRaw<T> => {
  const raw = ops.constant(stack(rows, rows[0].length))
  return { ...head.encode(raw), raw }
}

export const encodeRows = (scorer: Scorer, rows: readonly Floats[]): WithRaw<Tensor> =>
  withHead(scorer, (ops, head) => mapNamed(encodeWithRaw(ops, head, rows), ops.read) as WithRaw<Tensor>)

/** The most numbers in one temporary, which keeps memory level whatever the counts of classes and queries. */
const LARGEST_TEMPORARY = 2 ** 19

const computePrototypes = async (scorer: Scorer, watch: Watch): Promise<WithRaw<Tensor>> => {
  const { examples } = scorer
  const rows = examples.flatMap(({ features }) => rowsOf(features))
  const labels = examples.flatMap((group, n) => new Array<number>(countOf(group)).fill(n))
  const P: Record<string, { readonly shape: number[]; readonly data: Float64Array }> = {}
  await inChunks(rows.length, Math.ceil(LARGEST_TEMPORARY / rows[0].length), watch, (from, to) => {
    // A chunk covers a run of classes, and adds to each the mean of its own rows, weighted by their share.
    const first = labels[from]
    const local = labels.slice(from, to).map((n) => n - first)
    const shares = new Float64Array(labels[to - 1] - first + 1)
    for (const n of local) shares[n] += 1
    shares.forEach((count, n) => (shares[n] = count / countOf(examples[first + n])))
    const means = withHead(scorer, (ops, head) =>
      mapNamed(encodedPrototypes(ops, encodeWithRaw(ops, head, rows.slice(from, to)), local, shares.length), ops.read),
    )
    for (const [part, { shape, data }] of Object.entries(means)) {
      const [, width] = shape
      const total = (P[part] ??= { shape: [examples.length, width], data: new Float64Array(examples.length * width) })
      data.forEach((mean, at) => (total.data[first * width + at] += mean * shares[Math.floor(at / width)]))
    }
  })
  return P as unknown as WithRaw<Tensor>
}

const remembered = new WeakMap<Scorer['examples'], Omit<Scorer, 'examples'> & { readonly P: WithRaw<Tensor> }>()

/** Eq. (4) for a classifier with at least one class, computed once for as long as its examples live. */
export const prototypesOf = async (scorer: Scorer, watch: Watch): Promise<WithRaw<Tensor>> => {
  const { model, examples, runtime } = scorer
  const known = remembered.get(examples)
  if (known?.model === model && known.runtime.backend === runtime.backend) return known.P
  const P = await computePrototypes(scorer, watch)
  remembered.set(examples, { model, runtime, P })
  return P
}

/** What is seen of a few queries: the head's observation, and the squared distances between raw features [Q, N]. */
export interface Sight<T> extends Observation<T> {
  readonly rawSquaredDistances: () => T
}

/** How many groups of queries share one transform of the prototypes, which costs about as much as one query. */
const GROUPS_IN_A_RUN = 8

/** One result for each row, from `look`, which is shown the rows a few at a time and must read all that it returns. */
export const observe = async <A>(
  scorer: Scorer,
  P: WithRaw<Tensor>,
  rows: readonly Floats[],
  watch: Watch,
  look: <T>(ops: Ops<T>, sight: Sight<T>) => readonly A[],
): Promise<A[]> => {
  const [N, d] = P.raw.shape
  const plain = presetOf(scorer.model) === undefined
  const together = Math.ceil(LARGEST_TEMPORARY / ((plain ? 16 : N) * (N + d)))
  const runs = await inChunks(rows.length, together * GROUPS_IN_A_RUN, watch, (from, to) =>
    withHead(scorer, <T>(ops: Ops<T>, head: Head<T>) => {
      const { raw, ...encoded } = P
      const prototypes = mapNamed(encoded, ops.constant) as Encoded<T>
      const rawPrototypes = plain ? prototypes.rows : ops.constant(raw)
      const task = head.task(prototypes)
      return chunksOf(rows.slice(from, to), together).flatMap((chunk) => {
        let results: readonly A[] = []
        ops.scope(() => {
          const queries = ops.constant(stack(chunk, d))
          const observation = task(head.encode(queries))
          const rawSquaredDistances = (): T =>
            plain ? observation.squaredDistances : ops.squaredDistances(queries, rawPrototypes)
          results = look(ops, { ...observation, rawSquaredDistances })
          return []
        })
        return results
      })
    }),
  )
  return runs.flat()
}

/** The two numbers that decide whether a query is known. */
export interface Measure {
  readonly score: number
  /** From the raw features to the nearest raw prototype. */
  readonly distance: number
}

export const measuresOf = <T>({ max, mul, read }: Ops<T>, sight: Sight<T>, r: number): Measure[] => {
  const negatedSquares = read(max(mul(sight.rawSquaredDistances(), -1), -1)).data
  return Array.from(read(sight.score(r)).data, (score, j) => ({
    score,
    distance: Math.sqrt(Math.abs(negatedSquares[j])),
  }))
}

export const measure = (
  scorer: Scorer,
  P: WithRaw<Tensor>,
  rows: readonly Floats[],
  r: number,
  watch: Watch,
): Promise<Measure[]> => observe(scorer, P, rows, watch, (ops, sight) => measuresOf(ops, sight, r))
