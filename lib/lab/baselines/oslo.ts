import * as E from 'fp-ts/lib/Either.js'
import { range } from '../../core/collections.js'
import { positive, whole } from '../../core/settings.js'
import { filled } from '../../core/tensor.js'
import { alternatives, defineMethod } from '../../core/method.js'
import { fitting } from './protonet.js'
import { argmax, cosines, sigmoid, unit } from '../../met/prototype-scores.js'

const SETTINGS = { steps: whole(2, 1, 100), inlierTemperature: positive(0.05), assignmentTemperature: positive(0.1) }

/** OSLO (Boudiaf et al. 2023): moves the class means towards the queries that look like inliers. */
export const oslo = defineMethod(SETTINGS, {
  name: 'oslo',
  transductive: true,
  check: E.right,
  bind: (ops, { settings: { steps, inlierTemperature, assignmentTemperature } }, { features }) => {
    const { add, constant, div, expand, gather, matmul, mean, mul, scatter, softmax, sub, sum } = ops
    return (episode) => {
      const centre = mean(gather(features, [...episode.support, ...episode.queries]), 0)
      const [support, queries] = [episode.support, episode.queries].map((rows) =>
        unit(ops, sub(gather(features, rows), centre)),
      )
      // Only a mean's direction is ever used, so the sums stand in for the means.
      const supportSums = scatter(support, episode.supportLabels, episode.ways)
      const uniform = constant(filled([episode.queries.length, episode.ways], 1))
      const { mu, inlierLogit } = range(steps).reduce(
        (before) => {
          const c = cosines(ops, queries, before.mu)
          const inlierLogit = div(sum(mul(before.z, c), -1), inlierTemperature)
          const xi = expand(sigmoid(ops, inlierLogit), -1)
          const z = softmax(div(mul(xi, c), assignmentTemperature))
          return { inlierLogit, z, mu: add(supportSums, matmul(mul(xi, z), queries, { transposeA: true })) }
        },
        { mu: supportSums, z: div(uniform, episode.ways), inlierLogit: uniform },
      )
      const space = { queries, prototypes: unit(ops, mu) }
      return { nearest: argmax(ops, cosines(ops, queries, mu)), score: ops.neg(inlierLogit), space }
    }
  },
  training: fitting(
    alternatives('steps', [2, 3, 5]),
    alternatives('inlierTemperature', [0.05, 0.02, 0.1, 0.2]),
    alternatives('assignmentTemperature', [0.1, 0.03, 0.05, 0.2]),
  ),
})
