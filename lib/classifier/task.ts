import { adapt } from './scorers/adaptive.js'
import { engineFor, type Backend } from '../core/backend.js'
import { chunksOf, mapNamed, type Named } from '../core/collections.js'
import type { Ops } from '../core/ops.js'
import type { Watch } from '../core/progress.js'
import { tensor, type Floats, type Tensor } from '../core/tensor.js'
import type { Encoded, Head, Observation } from '../met/head.js'
import type { Enrolment } from './classifier.js'
import { headFor } from './heads.js'
import { meanRow, rowsOf, stack, stretched } from './rows.js'
import { rowsIn, spreadOver, supportOf, type Support } from './shots.js'
import { inChunks } from '../core/work.js'

/** What scoring needs of a classifier. */
export type Scorer = Pick<Enrolment<never>, 'model' | 'metric' | 'examples'> & {
  readonly runtime: Pick<Enrolment['runtime'], 'backend' | 'engine'>
}

/** Runs `compute` with the classifier's head, and frees all that it made. */
export const withHead = <R>({ model, metric, runtime }: Scorer, compute: <T>(ops: Ops<T>, head: Head<T>) => R): R =>
  runtime.backend.run((ops) => compute(ops, headFor(ops, model, metric)))

/** `compute`'s result for a key, kept for as long as the key lives and is scored in the same way. */
const remembering = <Key extends object, A>(): ((scorer: Scorer, key: Key, compute: () => A) => A) => {
  const kept = new WeakMap<Key, { readonly way: readonly unknown[]; readonly value: A }>()
  return ({ model, metric, runtime }, key, compute) => {
    const [way, before] = [[model, metric, runtime.backend], kept.get(key)]
    if (before?.way.every((part, at) => part === way[at])) return before.value
    const value = compute()
    kept.set(key, { way, value })
    return value
  }
}

/** The most numbers in one temporary, which keeps memory level whatever the counts of classes and queries. */
const LARGEST_TEMPORARY = 2 ** 19

/** The classes that queries are scored against. */
export interface Task {
  /** The place of each among the classifier's classes. */
  readonly places: readonly number[]
  /** Their prototypes as the head takes them, and as means of the raw features, which a head may normalise away. */
  readonly P: Encoded<Tensor>
  readonly raw: Tensor
}

/** Eq. (4) for one class, on each part that the head encodes. */
const encodedMeans = (scorer: Scorer, rows: readonly Floats[]): Named<Floats> => {
  const sums: Record<string, Float64Array> = {}
  for (const chunk of chunksOf(rows, Math.ceil(LARGEST_TEMPORARY / rows[0].length))) {
    const parts = withHead(scorer, (ops, head) => mapNamed(head.encode(ops.constant(stack(chunk))), ops.read))
    for (const [name, part] of Object.entries(parts)) {
      const [mean, sum] = [meanRow(rowsOf(part)), (sums[name] ??= new Float64Array(part.shape[1]))]
      for (let at = 0; at < sum.length; at++) sum[at] += mean[at] * (chunk.length / rows.length)
    }
  }
  return sums
}

/** Edits leave most classes as they were, so each class's means are kept with its features. */
const rememberedMeans = remembering<Tensor, Named<Floats>>()

const meansOf = (scorer: Scorer, { features, shots, leftOut }: Support): Named<Floats> => {
  const needsHead = scorer.metric === undefined || scorer.metric === 'cosine'
  const means = (rows: readonly Floats[]): Named<Floats> => ({
    raw: meanRow(rows),
    ...(needsHead && encodedMeans(scorer, rows)),
  })
  const whole = rememberedMeans(scorer, features, () => means(rowsOf(features)))
  if (leftOut.length === 0) return whole
  // A mean loses members by moving away from theirs, so only they are encoded again.
  const factor = -leftOut.length / rowsIn(shots).length
  return mapNamed(means(leftOut), (lost, part) => stretched(whole[part], lost, factor))
}

/** The adaptive score is fitted to at most this many shots of a class, which bounds its memory. */
const MOST_SHOTS = 100

const adaptationOf = ({ runtime }: Scorer, classes: readonly Support[]): Encoded<Tensor> => {
  const chosen = classes.map(({ shots }) =>
    spreadOver(shots.length, Math.min(shots.length, MOST_SHOTS)).map((at) => shots[at]),
  )
  const examples = stack(chosen.flat().map(({ rows }) => (rows.length === 1 ? rows[0] : meanRow(rows))))
  const labels = chosen.flatMap((shots, n) => shots.map(() => n))
  return runtime.backend.run(
    (ops) => mapNamed(adapt(ops, ops.constant(examples), labels, classes.length), ops.read) as Encoded<Tensor>,
  )
}

/** A head that needs no projections of its queries leaves them out of its encoding, and they are added here, once. */
const projected = (scorer: Scorer, P: Encoded<Tensor>): Encoded<Tensor> =>
  scorer.metric !== undefined
    ? P
    : withHead(scorer, <T>(ops: Ops<T>, head: Head<T>) =>
        head.altersSets
          ? P
          : (mapNamed(head.project(mapNamed(P, ops.constant) as Encoded<T>), ops.read) as Encoded<Tensor>),
      )

/** Fits the score to some classes, from nothing but the shots that they hold. */
export const taskOf = async (scorer: Scorer, classes: readonly Support[], watch: Watch): Promise<Task> => {
  const means = await inChunks(classes.length, 1, watch, (at) => meansOf(scorer, classes[at]))
  const { raw, ...encoded } = mapNamed(means[0], ({ length }, part) => {
    const data = new Float64Array(classes.length * length)
    means.forEach((mean, n) => data.set(mean[part], n * length))
    return tensor([classes.length, length], data)
  })
  const P = scorer.metric === 'adaptive' ? adaptationOf(scorer, classes) : projected(scorer, { rows: raw, ...encoded })
  return { places: classes.map(({ n }) => n), P, raw }
}

const rememberedTasks = remembering<Scorer['examples'], { task?: Task }>()

/** The task of all a classifier's examples, of which there must be at least one. */
export const wholeTask = async (scorer: Scorer, watch: Watch): Promise<Task> => {
  // A promise is not kept, since it would carry one caller's abort to the next.
  const kept = rememberedTasks(scorer, scorer.examples, () => ({}))
  return (kept.task ??= await taskOf(scorer, supportOf(scorer), watch))
}

/** What a head observes of a few queries, with the squared distances between raw features and prototypes [Q, N]. */
export interface RawObservation<T> extends Observation<T> {
  readonly rawSquaredDistances: () => T
}

/** How many groups of queries share one transform of the prototypes. */
const GROUPS_IN_A_RUN = 8

/** One result for each row, from `look`, which is shown the rows a few at a time and must read all that it returns. */
export const observe = async <A>(
  scorer: Scorer,
  { P, raw }: Task,
  rows: readonly Floats[],
  watch: Watch,
  look: <T>(ops: Ops<T>, seen: RawObservation<T>) => readonly A[],
): Promise<A[]> => {
  const [N, d] = raw.shape
  const altersSets = withHead(scorer, (_, head) => head.altersSets)
  const { backend, engine = backend } = scorer.runtime
  const { assist } = await engineFor(engine, 2 * rows.length * N * d)
  const run = GROUPS_IN_A_RUN * Math.ceil(LARGEST_TEMPORARY / ((altersSets ? N : 2) * (N + d)))
  // A device is given a whole run's products at once.
  const together = assist ? run : run / GROUPS_IN_A_RUN
  const runOn = (backend: Backend, from: number, to: number): A[] =>
    withHead({ ...scorer, runtime: { backend } }, <T>(ops: Ops<T>, head: Head<T>) => {
      const prototypes = mapNamed(P, ops.constant) as Encoded<T>
      const rawPrototypes = P.rows === raw ? undefined : ops.constant(raw)
      const task = head.task(prototypes)
      return chunksOf(rows.slice(from, to), together).flatMap((chunk) => {
        let results: readonly A[] = []
        ops.scope(() => {
          const queries = ops.constant(stack(chunk))
          const observation = task(head.encode(queries))
          const rawSquaredDistances = (): T =>
            rawPrototypes === undefined ? observation.squaredDistances : ops.squaredDistances(queries, rawPrototypes)
          results = look(ops, { ...observation, rawSquaredDistances })
          return []
        })
        return results
      })
    })
  const runs = await inChunks(rows.length, run, watch, (from, to) =>
    assist ? assist(backend, (assisted) => runOn(assisted, from, to)) : runOn(backend, from, to),
  )
  return runs.flat()
}

/** What decides whether a query is known. */
export interface Measure {
  readonly score: number
  /** From the raw features to the nearest raw prototype. */
  readonly distance: number
  /** The place of the nearest class. */
  readonly nearest: number
}

export const measuresOf = <T>({ min, read }: Ops<T>, seen: RawObservation<T>, r: number): Measure[] => {
  const squares = read(min(seen.rawSquaredDistances(), -1)).data
  return Array.from(read(seen.score(r)).data, (score, j) => ({
    score,
    distance: Math.sqrt(Math.abs(squares[j])),
    nearest: seen.nearest[j],
  }))
}

export const measure = (
  scorer: Scorer,
  task: Task,
  rows: readonly Floats[],
  r: number,
  watch: Watch,
): Promise<Measure[]> =>
  observe(scorer, task, rows, watch, (ops, seen) =>
    measuresOf(ops, seen, r).map((found) => ({ ...found, nearest: task.places[found.nearest] })),
  )
