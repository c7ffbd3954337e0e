// What the evidence keeps of a task's examples. A gap is 1 − cosine on the sphere of placing.ts.
import { chunksOf, mapNamed, meanOf, quantilesOf, range, type Named } from '../../core/collections.js'
import { linear } from '../../core/layers.js'
import type { Ops } from '../../core/ops.js'
import { keyOf, uniforms } from '../../core/random.js'
import { dot, rowsOf, spreadOver } from '../../core/rows.js'
import { concatRows, rowOf, takeRows, tensor, toRows, type Tensor } from '../../core/tensor.js'
import { momentsOf, placed, placingOf, type Moments, type Placing } from './placing.js'
import { leftOutCosines, whiten, type Whitening } from './whitening.js'

/** The most examples of a class that a query is compared with, and the most that its shots are chosen from. */
const MOST_EXAMPLES = 512
export const MOST_SHOTS = 32

/** The most shots of all classes that the whitening draws on, and that are left out of it. */
const [MOST_WHITENED, MOST_LEFT_OUT] = [1024, 64]

/** Two examples are one shot when their gap is under this share of the upper quartile of their class's gaps. */
const COPY_SHARE = 0.1

/** Float32 cannot tell smaller gaps from none. */
const LEAST_GAP = 1e-6

/** A backend's `run`. */
type Run = <R>(compute: <T>(ops: Ops<T>) => R) => R

/** Features as the backbone gave them: [K, d] for each class, and [M, d] for counter-examples. */
export interface Lesson {
  readonly classes: readonly Tensor[]
  readonly opponents?: Tensor
  /** From `evidenceWeightsFor`. */
  readonly weights: Named<Tensor>
}

interface Shots {
  readonly examples: Tensor
  /** The rows of the examples that stand for the class. No two are near-copies. */
  readonly shots: readonly number[]
  /** Each example's gap to the nearest shot that it is no copy of. */
  readonly loneliness: readonly number[]
  /** The shots' mean, [1, d + 1], and the gaps of all their pairs. */
  readonly prototype: Tensor
  readonly pairs: readonly number[]
}

/** A class's mean gap to all the `others`, and to its nearest `neighbour`. NaN where there is none. */
type Gaps = Readonly<Record<'others' | 'neighbour', number>>

export interface FittedEvidence {
  readonly placing: Placing
  readonly classes: readonly (Omit<Shots, 'prototype' | 'pairs'> & Gaps & { readonly within: number })[]
  readonly whitening: Whitening<Tensor>
  /** The mean of the prototypes, [1, d + 1]. */
  readonly middle: Tensor
  /**
   * Over all classes: the mean log gap `within` one, its `deviation`, their degrees of `freedom`, the mean log gap
   * `between` two, and the `adapted` one of an example that is left out.
   */
  readonly task: Readonly<Record<'adapted' | 'within' | 'deviation' | 'freedom' | 'between', number>>
  readonly opponents?: Tensor
  readonly weights: Named<Tensor>
}

export const logGap = (gap: number): number => Math.log(Math.max(gap, LEAST_GAP))

/** The gap of each row of `a` to each of `b`. */
export const gapsOf = <T>({ constant, mul, read, squaredDistances }: Ops<T>, a: Tensor, b: Tensor): number[][] =>
  toRows(read(mul(squaredDistances(constant(a), constant(b)), 0.5)))

/** A sample spread along a fixed direction, so that the order of the examples counts for nothing. */
const sampled = (examples: Tensor, direction: Float64Array): Tensor => {
  const along = rowsOf(examples).map((x) => dot(x, direction))
  const order = range(along.length).sort((a, b) => along[a] - along[b])
  return takeRows(examples, spreadOver(order, MOST_EXAMPLES))
}

const shotsOf = <T>(ops: Ops<T>, examples: Tensor): Shots => {
  const rows = spreadOver(range(examples.shape[0]), MOST_SHOTS)
  const gaps = gapsOf(ops, examples, takeRows(examples, rows))
  const pairsOf = (some: readonly number[]): number[] =>
    some.flatMap((i, at) => some.slice(0, at).map((j) => gaps[rows[i]][j]))
  const copy = Math.max(COPY_SHARE * quantilesOf(pairsOf(range(rows.length)))(0.75) || 0, LEAST_GAP)
  const kept: number[] = []
  for (const [i, row] of rows.entries()) if (kept.every((j) => gaps[row][j] > copy)) kept.push(i)
  const shots = kept.map((i) => rows[i])
  const loneliness = gaps.map((own) => Math.min(...kept.map((j) => own[j]).filter((gap) => gap > copy)))
  const prototype = ops.read(ops.mean(ops.constant(takeRows(examples, shots)), 0, true))
  return { examples, shots, loneliness, prototype, pairs: pairsOf(kept) }
}

/** The mean gap between the shots of two classes is 1 − p·p′. */
const gapsAmong = <T>(ops: Ops<T>, P: Tensor, some: readonly number[]): Gaps[] => {
  const products = ops.read(linear(ops, ops.constant(takeRows(P, some)), ops.constant(P)))
  return some.map((n, at) => {
    const row = rowOf(products, at)
    let [total, least] = [0, Infinity]
    for (let c = 0; c < row.length; c++) if (c !== n) [total, least] = [total + 1 - row[c], Math.min(least, 1 - row[c])]
    return row.length > 1 ? { others: total / (row.length - 1), neighbour: least } : { others: NaN, neighbour: NaN }
  })
}

/** The whitening, and the adapted log gaps of some shots to their own classes, each left out in turn. */
const adaptedTo = <T>(ops: Ops<T>, classes: readonly Shots[], P: Tensor): [Whitening<Tensor>, number[]] => {
  const { constant, gather, read, sub } = ops
  const all = classes.flatMap(({ shots }, n) => shots.map((k) => [n, k]))
  const chosen = spreadOver(all, MOST_WHITENED)
  const [labels, rows] = [chosen.map(([n]) => n), chosen.map(([n, k]) => takeRows(classes[n].examples, [k]))]
  const [prototypes, counts] = [constant(takeRows(P, labels)), labels.map((n) => classes[n].shots.length)]
  const offsets = sub(constant(concatRows(rows)), prototypes)
  const whitening = whiten(ops, constant(P), offsets)
  const accompanied = range(counts.length).filter((at) => counts[at] > 1)
  const places = spreadOver(accompanied, MOST_LEFT_OUT)
  const leftOut = (): number[] => {
    const [p, r, K] = [prototypes, offsets, constant(tensor([counts.length, 1], counts))].map((x) => gather(x, places))
    return Array.from(read(leftOutCosines(ops, whitening, { p, r, K, places })).data, (cosine) => logGap(1 - cosine))
  }
  return [mapNamed(whitening, read) as Whitening<Tensor>, places.length > 0 ? leftOut() : []]
}

/** Fits to one class or more. It yields after each short step, so that a caller can give the event loop a turn. */
export function* fitEvidence(run: Run, lesson: Lesson): Generator<void, FittedEvidence> {
  const [N, direction] = [lesson.classes.length, uniforms(keyOf(0), lesson.classes[0].shape[1]).map((u) => u - 0.5)]
  const [samples, moments, shots, gaps]: [Tensor[], Moments[], Shots[], Gaps[]] = [[], [], [], []]
  for (const [n, examples] of lesson.classes.entries()) {
    samples.push(sampled(examples, direction))
    yield void moments.push(momentsOf(samples[n]))
  }
  const placing = placingOf(moments)
  for (const examples of samples) yield void shots.push(run((ops) => shotsOf(ops, placed(placing, examples))))

  const P = concatRows(shots.map(({ prototype }) => prototype))
  for (const chunk of chunksOf(range(N), 64)) yield void gaps.push(...run((ops) => gapsAmong(ops, P, chunk)))
  const logPairs = shots.filter(({ pairs }) => pairs.length > 0).map(({ pairs }) => pairs.map(logGap))
  const within = meanOf(logPairs.map(meanOf))
  const deviation = Math.sqrt(meanOf(logPairs.map((pairs) => meanOf(pairs.map((gap) => (gap - within) ** 2)))))
  const between = meanOf(gaps.map(({ others }) => logGap(others)))
  const freedom = shots.reduce((total, own) => total + own.shots.length - 1, 0)
  yield
  const [whitening, leftOut] = run((ops) => adaptedTo(ops, shots, P))
  return {
    placing,
    classes: shots.map(({ examples, shots, loneliness, pairs }, n) => {
      return { examples, shots, loneliness, ...gaps[n], within: meanOf(pairs) }
    }),
    whitening,
    middle: run((ops) => ops.read(ops.mean(ops.constant(P), 0, true))),
    task: { adapted: meanOf(leftOut), within, deviation, freedom, between },
    opponents: lesson.opponents?.shape[0] ? placed(placing, lesson.opponents) : undefined,
    weights: lesson.weights,
  }
}

/** `fitEvidence` in one go. */
export const fitAtOnce = (run: Run, lesson: Lesson): FittedEvidence => {
  const steps = fitEvidence(run, lesson)
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value
}
