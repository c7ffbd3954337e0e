// The evidence e = N · exp f(likenesses), so that Eq. (2) is a softmax over the classes and "unknown".
import { mapNamed, range, type Named } from '../../core/collections.js'
import { linear } from '../../core/layers.js'
import type { Ops } from '../../core/ops.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { softplus } from '../prototype-scores.js'
import type { FittedEvidence } from './fit.js'
import { likenessesOf, SHORTLIST } from './likenesses.js'

/** The least power of a counter-example's nearness, which makes sure that it is itself unknown. */
const LEAST_SLOPE = 3

const layer = <T>(ops: Ops<T>, weights: Named<T>, name: string, x: T): T =>
  ops.add(linear(ops, x, weights[`${name}.weight`]), weights[`${name}.bias`])

/** What two layers make of each row of likenesses. They see no counter-examples. */
export const hiddenOf = <T>(ops: Ops<T>, weights: Named<T>, inputs: T): T =>
  ['first', 'second'].reduce((x, name) => ops.leakyRelu(layer(ops, weights, name, x), 0), inputs)

/**
 * The log odds of a class against "unknown", [rows, 1]: f − ln(1 + Σ exp(offset + slope · threat)).
 * The slope is positive, so one more counter-example never adds evidence.
 */
export const logOdds = <T>(ops: Ops<T>, weights: Named<T>, hidden: T, threats: T): T => {
  const { add, expand, logSumExp, mul, sub } = ops
  const [f, offsets, steepness] = ['odds', 'offsets', 'slope'].map((name) => layer(ops, weights, name, hidden))
  const slope = add(mul(softplus(ops, steepness), 8), LEAST_SLOPE)
  const opposition = logSumExp(add(offsets, mul(slope, threats)))
  return sub(f, expand(softplus(ops, opposition), -1))
}

/** How steeply the classes off the shortlist share their evidence by adapted cosine. */
const SHARPNESS = 20

/** Evidence within e^±60 stays finite in float32, summed over any count of classes. */
const MOST_LOG_ODDS = 60

/** ln e for queries [Q, d], as [Q, N]. The classes off a query's shortlist have together as much as the least on it. */
export const logEvidence = <T>(ops: Ops<T>, fitted: FittedEvidence, queries: Tensor): T => {
  const { add, clamp, constant, expand, logSumExp, min, mul, reshape, resident, scatter, sub } = ops
  const { cosines, shortlists, inputs, threats } = likenessesOf(ops, fitted, queries)
  const [Q, N] = cosines.shape
  const weights = mapNamed(fitted.weights, resident)
  const odds = logOdds(ops, weights, hiddenOf(ops, weights, constant(inputs)), constant(threats))
  const f = clamp(odds, -MOST_LOG_ODDS, MOST_LOG_ODDS)
  const places = shortlists.flatMap((list, j) => list.map((n) => j * N + n))
  const inPlace = (x: T): T => reshape(scatter(x, places, Q * N), [Q, N])
  const listed = add(inPlace(f), Math.log(N))
  if (N <= SHORTLIST) return listed
  const isListed = inPlace(constant(tensor([places.length, 1], range(places.length).fill(1))))
  const likeness = sub(mul(constant(cosines), SHARPNESS), mul(isListed, 1000))
  const logShare = sub(likeness, expand(logSumExp(likeness), -1))
  return add(listed, mul(sub(1, isListed), add(min(reshape(f, [Q, SHORTLIST]), -1, true), logShare)))
}
