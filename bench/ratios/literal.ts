import type { Backend } from '../../dist/core/backend.js'
import { range } from '../../dist/core/collections.js'
import type { Episode } from '../../dist/core/episode.js'
import type { Model } from '../../dist/core/model.js'
import { takeRows, type Tensor } from '../../dist/core/tensor.js'
import { attentionRatio } from '../../dist/equations/cross-attention.js'
import { paper, PAPER_EPSILON } from '../../dist/equations/presets.js'
import { prototypes } from '../../dist/equations/prototypes.js'
import { attention, transformSet } from '../../dist/equations/transform.js'
import { headParameters } from '../../dist/core/method.js'
import { transformWeights } from '../../dist/met/transform-weights.js'

/**
 * Algorithm 2 as printed: for each query, build the altered prototypes and put all their rows through Eq. (6).
 * All that the paper does once for a task is done once here too, and the weights stay resident.
 */
export const literalScores = (backend: Backend, model: Model, features: Tensor, episode: Episode): number[] =>
  backend.run((ops) => {
    const { concat, constant, gather, read, scope } = ops
    const { ways, support, supportLabels, queries } = episode
    const transform = paper.transform(ops, transformWeights(headParameters(ops, model).weights))
    const P = prototypes(ops, constant(takeRows(features, support)), supportLabels, ways)
    const X = constant(takeRows(features, queries))
    const { transformed } = transformSet(ops, transform, transform.project(P))
    const squaredDistances = ops.squaredDistances(X, transformed)
    const r = attentionRatio(ops, PAPER_EPSILON, paper.evr(ops, paper.evidence(ops, squaredDistances)))
    const rows = concat([P, X])
    return ops.argmin(squaredDistances).map((c, j) => {
      const [score] = scope(() => {
        const Pa = transform.project(gather(rows, range(ways).with(c, ways + j)))
        const A = ops.reshape(paper.crossAttention(ops, attention(ops, Pa), [c], r), [ways, ways])
        return [paper.setDistance(ops, transformed, transform.mix(Pa, A))]
      })
      return read(score).data[0]
    })
  })
