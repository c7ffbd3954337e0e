// A method that trains: ProtoNet, with a learned weight for each feature.
import { tensor } from 'meta-evidential-transformer'
import { prototypes, type Ops } from 'meta-evidential-transformer/equations'
import {
  defineMethod,
  knownCrossEntropy,
  positive,
  trainingOnly,
  type Episode,
} from 'meta-evidential-transformer/methods'

/** From each query to each prototype, [Q, N]. */
const squaredDistances = <T>(ops: Ops<T>, logWeights: T, features: T, episode: Episode): T => {
  const weighted = (rows: readonly number[]): T => ops.mul(ops.gather(features, rows), ops.exp(logWeights))
  const P = prototypes(ops, weighted(episode.support), episode.supportLabels, episode.ways)
  return ops.squaredDistances(weighted(episode.queries), P)
}

export default defineMethod(
  { softness: trainingOnly(positive(10)) },
  {
    name: 'weighted',
    transductive: false,
    check: (model, width) =>
      model.weights.logWeights?.shape[0] === width
        ? { _tag: 'Right', right: model }
        : {
            _tag: 'Left',
            left: { _tag: 'Untrained', message: 'weighted needs a model that was trained on these features' },
          },
    bind:
      (ops, { weights }, { features }) =>
      (episode) => {
        const squares = squaredDistances(ops, weights.logWeights, features, episode)
        return { nearest: ops.argmin(squares), score: ops.min(squares, -1) }
      },
    training: {
      opponents: false,
      defaults: () => ({ headRate: 0.01 }),
      init: (_backend, _key, model, { features }) => {
        const [, width] = features.shape
        return { ...model, weights: { logWeights: tensor([width], new Float32Array(width)), ...model.weights } }
      },
      loss: (ops, { weights, settings }, { features }, episode) => {
        const logits = ops.div(squaredDistances(ops, weights.logWeights, features, episode), -settings.softness)
        return { loss: knownCrossEntropy(ops, logits, episode) }
      },
    },
  },
)
