// Fits the network by Eq. (2): the loss is −ln b_y for a known query and −ln u for a stranger, which is a proper score.
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { chunksOf, largest, mapNamed, meanOf, quantilesOf, range, type Named } from '../../lib/core/collections.js'
import { crossEntropy, randomWeights } from '../../lib/core/layers.js'
import type { Ops } from '../../lib/core/ops.js'
import { keyOf, shuffled, split } from '../../lib/core/random.js'
import { concatRows, filled, tensor, toRows, type Tensor } from '../../lib/core/tensor.js'
import { adam, FRESH_STATE, stepped, warmCosine, type Optimised } from '../../lib/lab/training/optimisers.js'
import { USUAL_SHARES } from '../../lib/met/evidence/index.js'
import { NEAREST_OPPONENTS, SHORTLIST } from '../../lib/met/evidence/likenesses.js'
import { hiddenOf, logOdds } from '../../lib/met/evidence/network.js'
import { inverseCholesky } from '../../lib/met/evidence/whitening.js'
import { STRANGER, type Episode } from './episodes.js'
import { profileOf } from './pools.js'
import type { Source } from './sources.js'

export const HIDDEN = 32
const [EPOCHS, BATCH, RATE, DECAY] = [6, 32, 0.007, 1e-4]

/** The layers under the log odds, with the shapes of any weights that the shipped network lacks. */
export interface Design {
  readonly more: Named<readonly number[]>
  readonly hidden: <T>(ops: Ops<T>, weights: Named<T>, batch: readonly Episode[]) => T
}

export const stacked = <T>(ops: Ops<T>, batch: readonly Episode[], name: 'inputs' | 'threats'): T =>
  ops.constant(concatRows(batch.map((episode) => episode[name])))

export const SHIPPED: Design = {
  more: {},
  hidden: (ops, weights, batch) => hiddenOf(ops, weights, stacked(ops, batch, 'inputs')),
}

/** The log odds of a class that a task does not have. */
const ABSENT = -1e4

/** Each query's log odds of the classes on its shortlist, of the others together, and of "unknown", which are 0. */
const oddsOf = <T>(ops: Ops<T>, design: Design, weights: Named<T>, batch: readonly Episode[]): T => {
  const { concat, constant, gather, min, permute, reshape } = ops
  const odds = logOdds(ops, weights, design.hidden(ops, weights, batch), stacked(ops, batch, 'threats'))
  const [f, UNKNOWN_ROW, ABSENT_ROW] = [concat([constant(tensor([2, 1], [0, ABSENT])), odds]), 0, 1]
  const [listed, others]: number[][] = [[], []]
  let row = 2
  for (const { ways, targets } of batch) {
    for (let at = 0; at < targets.length * SHORTLIST; at++) {
      others.push(ways > SHORTLIST ? row : ABSENT_ROW)
      listed.push(at % SHORTLIST < ways ? row++ : ABSENT_ROW)
    }
  }
  const Q = listed.length / SHORTLIST
  const columns = (rows: number[]): T => permute(reshape(gather(f, rows), [Q, rows.length / Q]), [1, 0])
  return permute(concat([columns(listed), min(columns(others), 0, true), columns(range(Q).fill(UNKNOWN_ROW))]), [1, 0])
}

const labelsOf = (batch: readonly Episode[]): number[] =>
  batch.flatMap(({ targets }) => targets.map((place) => (place === STRANGER ? SHORTLIST + 1 : place)))

const initialWeights = (inputs: number, { more }: Design, seed: number): Named<Tensor> => {
  const outputs = { first: HIDDEN, second: HIDDEN, odds: 1, slope: 1, offsets: NEAREST_OPPONENTS }
  const layers = Object.entries(outputs).flatMap(([name, count]): [string, number[]][] => [
    [`${name}.weight`, [count, name === 'first' ? inputs : HIDDEN]],
    [`${name}.bias`, [count]],
  ])
  return mapNamed({ ...Object.fromEntries(layers), ...more }, (shape, name) =>
    shape.length > 1 ? randomWeights(split(keyOf(seed), name), shape, 1 / Math.sqrt(shape[1])) : filled(shape, 0),
  )
}

/** Directions in which the inputs vary by less than this are not stretched to a variance of 1. */
const RIDGE = 0.02

/**
 * The inputs are closely correlated, and what tells most lies in their small differences. So the first layer is learned
 * on centred and whitened inputs, and this gives the weights that do the same on the inputs as they are.
 */
const unwhitening = (episodes: readonly Episode[]): (<T>(ops: Ops<T>, weights: Named<T>) => Named<T>) => {
  const [centre, covariance] = wasm.run((ops) => {
    const X = stacked(ops, shuffled(keyOf(0), episodes).slice(0, 1000), 'inputs')
    const offsets = ops.sub(X, ops.mean(X, 0))
    const products = ops.matmul(offsets, offsets, { transposeA: true })
    return [ops.mean(X, 0), ops.div(products, ops.shape(X)[0] * RIDGE)].map(ops.read)
  })
  const whitening = inverseCholesky(covariance)
  return ({ constant, div, matmul, mul, sub, sum }, weights) => {
    const W = div(matmul(weights['first.weight'], constant(whitening)), Math.sqrt(RIDGE))
    return {
      ...weights,
      'first.weight': W,
      'first.bias': sub(weights['first.bias'], sum(mul(W, constant(centre)), -1)),
    }
  }
}

/** The trained network, in the hundredths that are shipped. */
export const trainNetwork = (episodes: readonly Episode[], design = SHIPPED, seed = 0): Named<Tensor> => {
  const [optimiser, plain] = [adam(DECAY), unwhitening(episodes)]
  const batches = range(EPOCHS).flatMap((epoch) => chunksOf(shuffled(keyOf(seed * EPOCHS + epoch), episodes), BATCH))
  const start: Optimised = { weights: initialWeights(episodes[0].inputs.shape[1], design, seed), state: FRESH_STATE }
  const { weights } = batches.reduce((before, batch, step) => {
    const objective = <T>(ops: Ops<T>, own: Named<T>): { loss: T } => ({
      loss: crossEntropy(ops, oddsOf(ops, design, plain(ops, own), batch), labelsOf(batch)),
    })
    const gradients = wasm.run((ops) =>
      mapNamed(differentiate(ops, objective, mapNamed(before.weights, ops.constant)).gradients, ops.read),
    )
    return stepped(optimiser, before, gradients, () => RATE * warmCosine(step / batches.length))
  }, start)
  const rounded = (w: number): number => Math.round(100 * w) / 100
  const network = wasm.run((ops) => mapNamed(plain(ops, mapNamed(weights, ops.constant)), ops.read))
  return mapNamed(network, ({ shape, data }) => tensor(shape, Float32Array.from(data, rounded)))
}

/** For each query of some episodes, its log odds as in training, and the place of the right ones. */
export const replayed = (
  network: Named<Tensor>,
  episodes: readonly Episode[],
  design = SHIPPED,
): [number[], number][] =>
  chunksOf(episodes, BATCH).flatMap((batch) => {
    const odds = toRows(wasm.run((ops) => ops.read(oddsOf(ops, design, mapNamed(network, ops.constant), batch))))
    return labelsOf(batch).map((label, j): [number[], number] => [odds[j], label])
  })

/** The scores ln (u / max b) under which `USUAL_SHARES` of known queries and of strangers lie, on real features. */
export const usualScores = (network: Named<Tensor>, episodes: readonly Episode[]): Named<number[]> => {
  const answers = replayed(
    network,
    episodes.filter(({ isPlain, origins }) => isPlain && origins.length > 0),
  )
  const of = (isKnown: boolean): number[] => {
    const own = answers.filter(([, label]) => label <= SHORTLIST === isKnown)
    return USUAL_SHARES.map(quantilesOf(own.map(([odds]) => -largest(odds.slice(0, SHORTLIST)))))
  }
  return { 'usual.known': of(true), 'usual.strangers': of(false) }
}

/** A backbone's profile: the mean of those of its sources' training classes. */
export const backboneProfile = (sources: readonly Source[], name: string): number[] => {
  const profiles = sources.filter(({ backbone }) => backbone === name).map(({ training }) => profileOf(training))
  return [0, 1].map((at) => meanOf(profiles.map((profile) => profile[at])))
}
