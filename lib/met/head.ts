import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import type { Backend } from '../core/backend.js'
import { mapNamed } from '../core/collections.js'
import { compactEpisodes, type Episode } from '../core/episode.js'
import type { Outcome } from '../core/failure.js'
import type { Model } from '../core/model.js'
import type { Ops } from '../core/ops.js'
import { takeRows, type Tensor } from '../core/tensor.js'
import { attentionRatio } from '../equations/cross-attention.js'
import { distanceFrom } from '../equations/floors.js'
import { authors, paper, PAPER_EPSILON } from '../equations/presets.js'
import { prototypes } from '../equations/prototypes.js'
import type { Encoded, Head } from './head-types.js'
import { headParameters, type HeadParameters } from '../core/method.js'
import { checkPractical, practicalHead } from './practical.js'
import { presetHead } from './preset-head.js'
import { checkTransform, hasTransform, presetOf } from './transform-weights.js'

export type { Encoded, Head, Observation } from './head-types.js'

export const mapEncoded = <T>(items: Encoded<T>, f: (part: T, name: string) => T): Encoded<T> =>
  mapNamed(items, f) as Encoded<T>

/** Eq. (4) on encoded items. The projections are linear, so the mean of the projected is the projected mean. */
export const encodedPrototypes = <T>(
  ops: Ops<T>,
  support: Encoded<T>,
  labels: readonly number[],
  N: number,
): Encoded<T> => mapEncoded(support, (part) => prototypes(ops, part, labels, N))

/** With no trained head there is no transform, and the score is the distance to the nearest prototype. */
const plainHead = <T>(ops: Ops<T>): Head<T> => ({
  scoreName: 'distance',
  encode: (rows) => ({ rows }),
  project: (items) => items,
  task: (P) => (queries) => {
    const squaredDistances = ops.squaredDistances(queries.rows, P.rows)
    return {
      transformed: P.rows,
      squaredDistances,
      evidence: paper.evidence(ops, squaredDistances),
      nearest: ops.argmin(squaredDistances),
      score: () => distanceFrom(ops, ops.mul(ops.max(ops.mul(squaredDistances, -1), -1), -1)),
    }
  },
  evr: (e) => paper.evr(ops, e),
  ratio: (evr) => attentionRatio(ops, PAPER_EPSILON, evr),
})

/** The head of a model that `checkHead` has passed. */
export const headOf = <T>(ops: Ops<T>, parameters: HeadParameters<T>): Head<T> => {
  const preset = presetOf(parameters)
  if (preset === undefined) return plainHead(ops)
  return preset === 'practical'
    ? practicalHead(ops, parameters)
    : presetHead(ops, { paper, authors }[preset], parameters)
}

/** Eq. (12) for an episode's queries, [Q, N]. */
export const evidenceIn = <T>(ops: Ops<T>, head: Head<T>, features: T, episode: Episode): T => {
  const items = head.encode(features)
  const [support, queries] = [episode.support, episode.queries].map((at) =>
    mapEncoded(items, (part) => ops.gather(part, at)),
  )
  return head.task(encodedPrototypes(ops, support, episode.supportLabels, episode.ways))(queries).evidence
}

/** What `read` makes of each episode's evidence. */
export const mapEvidence = <A>(
  backend: Backend,
  model: Model,
  features: Tensor,
  episodes: readonly Episode[],
  read: <T>(ops: Ops<T>, e: T, head: Head<T>, episode: Episode) => A,
): A[] =>
  episodes.map((whole) => {
    const { rows, episodes: compacted } = compactEpisodes([whole])
    return backend.run((ops) => {
      const head = headOf(ops, headParameters(ops, model))
      return read(ops, evidenceIn(ops, head, ops.constant(takeRows(features, rows)), compacted[0]), head, whole)
    })
  })

/** The model, if it has a trained head that fits its preset and features of this width. */
export const checkTrainedHead = (model: Model, width: number): Outcome<Model> =>
  pipe(
    checkTransform(model, width),
    E.chain(() => checkPractical(model, width)),
  )

/** The same, but a model with no head passes too. */
export const checkHead = (model: Model, width: number): Outcome<Model> =>
  hasTransform(model.weights) ? checkTrainedHead(model, width) : E.right(model)
