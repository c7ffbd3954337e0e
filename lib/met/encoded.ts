import type { Backend } from '../core/backend.js'
import { mapNamed } from '../core/collections.js'
import { compactEpisodes, type Episode } from '../core/episode.js'
import type { Ops } from '../core/ops.js'
import { takeRows, type Tensor } from '../core/tensor.js'
import { prototypes } from '../equations/prototypes.js'
import type { Encoded, Head } from './variant.js'

export const mapEncoded = <T>(items: Encoded<T>, f: (part: T, name: string) => T): Encoded<T> =>
  mapNamed(items, f) as Encoded<T>

type Labels = Pick<Episode, 'supportLabels' | 'ways'>

/** Eq. (4) on encoded items. The projections are linear, so the mean of the projected is the projected mean. */
export const encodedPrototypes = <T>(ops: Ops<T>, support: Encoded<T>, { supportLabels, ways }: Labels): Encoded<T> =>
  mapEncoded(support, (part) => prototypes(ops, part, supportLabels, ways))

/** An episode's support and queries, out of the encoded table that it points into. */
export const itemsOf = <T>(ops: Ops<T>, table: Encoded<T>, { support, queries }: Episode): Encoded<T>[] =>
  [support, queries].map((rows) => mapEncoded(table, (part) => ops.gather(part, rows)))

/** Eq. (12) for an episode's queries, [Q, N]. */
export const evidenceIn = <T>(ops: Ops<T>, head: Head<T>, features: T, episode: Episode): T => {
  const [support, queries] = itemsOf(ops, head.encode(features), episode)
  return head.task(encodedPrototypes(ops, support, episode))(queries).evidence
}

/** Runs `compute` for each episode, with only that episode's features on the backend. */
export const mapEpisodes = <A>(
  backend: Backend,
  features: Tensor,
  episodes: readonly Episode[],
  compute: <T>(ops: Ops<T>, features: T, episode: Episode) => A,
): A[] =>
  episodes.map((whole) => {
    const { rows, episodes: compacted } = compactEpisodes([whole])
    return backend.run((ops) => compute(ops, ops.constant(takeRows(features, rows)), compacted[0]))
  })
