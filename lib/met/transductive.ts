import { range } from '../core/collections.js'
import { numberSetting, type Settings } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { oneHot, tensor } from '../core/tensor.js'
import { opinion } from '../equations/evidence.js'
import { encodedPrototypes, mapEncoded, type Encoded, type Head } from './head.js'

/** A task's labelled items and its whole batch of queries. */
export interface Batch<T> {
  readonly support: Encoded<T>
  readonly labels: readonly number[]
  readonly ways: number
  readonly queries: Encoded<T>
}

/** Beliefs [Q, N] from evidence that is rescaled so that the batch's median query has one unit for its best class. */
const relativeBeliefs = <T>(ops: Ops<T>, e: T): T => {
  const largest = Float64Array.from(ops.read(ops.max(e, -1)).data).sort()
  return opinion(ops, ops.div(e, largest[largest.length >> 1])).belief
}

const DENSITY_SHARPNESS = 10

/** A soft maximum of each normalised row's cosines with the others, [Q, 1]. In a crowd, a query is near everything. */
const density = <T>(ops: Ops<T>, rows: T): T => {
  const { constant, div, expand, logSumExp, matmul, mul, shape, sub } = ops
  const [Q, d] = shape(rows)
  const cosines = div(matmul(rows, rows, { transposeB: true }), d)
  // Its cosine with itself is put far below any other.
  const withOthers = sub(cosines, mul(constant(oneHot(range(Q), Q)), 10))
  return expand(div(logSumExp(mul(withOthers, DENSITY_SHARPNESS)), DENSITY_SHARPNESS), -1)
}

/**
 * Prototypes and queries after the batch has had its say. Features are shifted by `batchCentring` times the queries'
 * mean, and a query loses `densityWeight` times its density. Each query then joins each prototype as `refinement`
 * times its belief of one more example.
 */
export const refined = <T>(
  ops: Ops<T>,
  head: Head<T>,
  settings: Settings,
  batch: Batch<T>,
): readonly [P: Encoded<T>, queries: Encoded<T>] => {
  const { add, constant, div, expand, layerNorm, matmul, mean, mul, sub, sum } = ops
  const { labels, ways } = batch
  const centring = numberSetting(settings, 'batchCentring', 0)
  const centre = mul(mean(batch.queries.rows, 0), centring)
  const [support, centred] = [batch.support, batch.queries].map((items) =>
    centring === 0 ? items : head.project({ ...items, rows: layerNorm(sub(items.rows, centre)) }),
  )
  const weight = ops.shape(centred.rows)[0] > 1 ? numberSetting(settings, 'densityWeight', 0) : 0
  const queries = weight === 0 ? centred : { ...centred, handicap: mul(density(ops, centred.rows), weight) }
  const P = encodedPrototypes(ops, support, labels, ways)
  const shares = mul(relativeBeliefs(ops, head.task(P)(queries).evidence), numberSetting(settings, 'refinement', 0.3))
  const shots = constant(
    tensor(
      [ways, 1],
      range(ways).map((n) => labels.filter((label) => label === n).length),
    ),
  )
  const examples = add(shots, expand(sum(shares, 0), -1))
  const joined = (part: T, name: string): T =>
    div(add(mul(part, shots), matmul(shares, queries[name], { transposeA: true })), examples)
  return [mapEncoded(P, joined), queries]
}

export const TRANSDUCTIVE_CHOICES: readonly (readonly Settings[])[] = [
  [0, 0.5, 1].map((batchCentring) => ({ batchCentring })),
  [0, 0.25, 0.5, 0.75].map((densityWeight) => ({ densityWeight })),
  [0.1, 0.3, 1].map((refinement) => ({ refinement })),
]
