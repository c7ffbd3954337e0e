import { range } from '../core/collections.js'
import { UNKNOWN, type Episode } from '../core/episode.js'
import { crossEntropy } from '../core/layers.js'
import type { Ops } from '../core/ops.js'
import { transformed, type SetTransform } from './transform.js'

/**
 * FEAT's contrastive loss, which the authors' code keeps. Each class's support and queries pass through T together,
 * and their mean is its centre; every untransformed item is then classified among the centres. Opponents take no part.
 * @param transformOf - T for each class, which in training has dropout of its own.
 */
export const featAuxiliaryLoss = <T>(
  ops: Ops<T>,
  transformOf: (label: number) => SetTransform<T>,
  features: T,
  { ways, support, supportLabels, queries, queryLabels }: Episode,
  temperature: number,
): T => {
  const { concat, div, gather, mean, squaredDistances } = ops
  const allLabels = [...supportLabels, ...queryLabels]
  const rows = [...support, ...queries].filter((_, at) => allLabels[at] !== UNKNOWN)
  const labels = allLabels.filter((label) => label !== UNKNOWN)
  const centres = range(ways).map((n) => {
    const members = rows.filter((_, at) => labels[at] === n)
    return mean(transformed(ops, transformOf(n), gather(features, members)), 0, true)
  })
  return crossEntropy(ops, div(squaredDistances(gather(features, rows), concat(centres)), -temperature), labels)
}
