// Puts features of any kind on the unit sphere, one dimension up, where 1 − cosine measures how unlike two are.
import { meanOf } from '../../core/collections.js'
import { dot, lengthOf, rowsOf } from '../../core/rows.js'
import { rowOf, tensor, type Floats, type Tensor } from '../../core/tensor.js'

/** Fewer columns than this are a table of measurements, in which a direction from the origin means little. */
const FEWEST_OF_AN_EMBEDDING = 32

/** So are classes whose variance is under this share of their mean's square. */
const NARROWEST_CONE = 1e-3

/** An embedding x becomes (x / ‖x‖, (ln ‖x‖ − logLength) / 2), and a table's row ((x − centre) / units, 1). Both go to length 1. */
export type Placing = Pick<Moments, 'logLength' | 'cone'> | { readonly centre: Floats; readonly units: Floats }

/** Of one class: its rows' count, mean log length and mean `coneOf`, and each column's mean and sum of squared deviations. */
export type Moments = Readonly<{ count: number; logLength: number; cone: number; means: Floats; squares: Floats }>

const normOf = (x: Floats): number => lengthOf(x) || 1e-12

/**
 * The share of ‖x‖² that normal noise about 0 does not explain. An offset, or a few huge columns, are common to all of a
 * backbone's features, so one example hints at the cosine of unrelated ones.
 */
const coneOf = (x: Floats): number => {
  let [sum, deviations] = [0, 0]
  for (let j = 0; j < x.length; j++) sum += x[j]
  for (let j = 0; j < x.length; j++) deviations += Math.abs(x[j] - sum / x.length)
  return 1 - ((Math.PI / 2) * (deviations / normOf(x)) ** 2) / x.length
}

export const momentsOf = (examples: Tensor): Moments => {
  const [count, d] = examples.shape
  const rows = rowsOf(examples)
  const [means, squares] = [new Float64Array(d), new Float64Array(d)]
  for (const x of rows) for (let j = 0; j < d; j++) means[j] += x[j] / count
  for (const x of rows) for (let j = 0; j < d; j++) squares[j] += (x[j] - means[j]) ** 2
  const [logLength, cone] = [meanOf(rows.map((x) => Math.log(normOf(x)))), meanOf(rows.map(coneOf))]
  return { count, logLength, cone, means, squares }
}

export const placingOf = (classes: readonly Moments[]): Placing => {
  const [N, d] = [classes.length, classes[0].means.length]
  const freedom = N * meanOf(classes.map(({ count }) => count - 1))
  const [centre, within, variances] = [new Float64Array(d), new Float64Array(d), new Float64Array(d)]
  for (const { means } of classes) for (let j = 0; j < d; j++) centre[j] += means[j] / N
  for (const { count, means, squares } of classes) {
    for (let j = 0; j < d; j++) {
      within[j] += squares[j] / (freedom || 1)
      variances[j] += ((means[j] - centre[j]) ** 2 + squares[j] / count) / N
    }
  }
  const [variance, square] = [meanOf([...variances]), dot(centre, centre) / d]
  if (d >= FEWEST_OF_AN_EMBEDDING && (N === 1 || variance >= NARROWEST_CONE * square))
    return {
      logLength: meanOf(classes.map(({ logLength }) => logLength)),
      cone: meanOf(classes.map(({ cone }) => cone)),
    }
  if (variance <= 1e-24 * square) return { centre, units: centre.map(() => Math.sqrt(d * square) || 1) }

  // Each column is measured in its deviation within classes, as far as there are examples to tell that.
  const trust = freedom / (freedom + 6)
  const deviations = within.map((v, j) => (v + 0.02 * (variances[j] || variance)) ** (trust / 2))
  const radius = 2 * normOf(deviations.map((unit, j) => Math.sqrt(variances[j]) / unit))
  return { centre, units: deviations.map((unit) => unit * radius) }
}

/** Features [K, d] on the sphere, [K, d + 1]. This runs in float64, since a table's offset can dwarf its spread. */
export const placed = (placing: Placing, features: Tensor): Tensor => {
  const [K, d] = features.shape
  const [data, y] = [new Float32Array(K * (d + 1)), new Float64Array(d + 1)]
  for (let k = 0; k < K; k++) {
    const x = rowOf(features, k)
    if ('units' in placing) {
      for (let j = 0; j < d; j++) y[j] = (x[j] - placing.centre[j]) / placing.units[j]
      y[d] = 1
    } else {
      const length = normOf(x)
      for (let j = 0; j < d; j++) y[j] = x[j] / length
      y[d] = (Math.log(length) - placing.logLength) / 2
    }
    const length = normOf(y)
    for (let j = 0; j <= d; j++) data[k * (d + 1) + j] = y[j] / length
  }
  return tensor([K, d + 1], data)
}
