import { quantilesOf, range } from '../core/collections.js'
import type { Episode } from '../core/episode.js'
import { alternatives } from '../core/method.js'
import type { Ops } from '../core/ops.js'
import type { ValuesOf } from '../core/settings.js'
import { oneHot } from '../core/tensor.js'
import { opinion } from '../equations/evidence.js'
import { encodedPrototypes, mapEncoded } from './encoded.js'
import { TRANSDUCTIVE_SETTINGS } from './settings.js'
import type { Encoded, Head } from './variant.js'

/** Beliefs [Q, N] from evidence that is rescaled so that the batch's median query has one unit for its best class. */
const relativeBeliefs = <T>(ops: Ops<T>, e: T): T =>
  opinion(ops, ops.div(e, quantilesOf(ops.read(ops.max(e, -1)).data, 'higher')(0.5))).belief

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
  { batchCentring, densityWeight, refinement }: ValuesOf<typeof TRANSDUCTIVE_SETTINGS>,
  episode: Episode,
  support: Encoded<T>,
  batch: Encoded<T>,
): readonly [P: Encoded<T>, queries: Encoded<T>] => {
  const { add, constant, div, expand, layerNorm, matmul, mean, mul, shape, sub, sum } = ops
  const centre = mul(mean(batch.rows, 0), batchCentring)
  const centred = (items: Encoded<T>): Encoded<T> => {
    if (batchCentring === 0) return items
    const moved = { ...items, rows: layerNorm(sub(items.rows, centre)) }
    return head.altersSets ? head.project(moved) : moved
  }
  const asked = centred(batch)
  const penalised = densityWeight !== 0 && shape(batch.rows)[0] > 1
  const queries = penalised ? { ...asked, densityPenalty: mul(density(ops, asked.rows), densityWeight) } : asked
  const P = encodedPrototypes(ops, centred(support), episode)
  const shares = mul(relativeBeliefs(ops, head.task(P)(queries).evidence), refinement)
  const members = constant(oneHot(episode.supportLabels, episode.ways))
  const [shots, joining] = [members, shares].map((part) => expand(sum(part, 0), -1))
  const joined = (part: T, name: string): T =>
    div(add(mul(part, shots), matmul(shares, queries[name], { transposeA: true })), add(shots, joining))
  return [mapEncoded(P, joined), queries]
}

export const TRANSDUCTIVE_CHOICES = [
  alternatives('batchCentring', [0, 0.5, 1]),
  alternatives('densityWeight', [0, 0.25, 0.5, 0.75]),
  alternatives('refinement', [0.1, 0.3, 1]),
]
