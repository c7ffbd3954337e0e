import pMap from 'p-map'
import type { Engine } from '../../core/backend.js'
import { attemptAsync, type Outcome } from '../../core/failure.js'
import { rowOf, sliceRows, type Floats, type Tensor } from '../../core/tensor.js'
import { embedFitted, type Encoder } from '../../vision/backbones/embed.js'
import { flawOf, type Flaw } from '../../vision/pictures/flaws.js'
import { fitPicture, type Fitted } from '../../vision/pictures/prepare.js'
import { OVERLAPPED_DECODES, pictureAt, type Source } from './sources.js'

/** A picture as the backbone will see it. Its flaw is known only if it was also seen as it was before that. */
export interface Seen {
  readonly fitted: Fitted
  readonly flaw?: Flaw
}

/** One picture's features, and the map [1, height, width, d] that they were pooled from if that was asked for. */
export interface Embedded {
  readonly features: Floats
  readonly map?: Tensor
  readonly flaw?: Flaw
}

/** Each picture succeeds or fails alone. */
export type Batch<A> = readonly Outcome<A>[]

export const readBatch = (sources: readonly Source[], encoder: Encoder): Promise<Batch<Seen>> => {
  const see = async (source: Source): Promise<Seen> => {
    const picture = await pictureAt(source, encoder.preprocessing)
    const fitted = fitPicture(picture, encoder.preprocessing)
    return { fitted, flaw: flawOf(picture, fitted.data, encoder) }
  }
  return pMap(sources, (source) => attemptAsync(() => see(source)), { concurrency: OVERLAPPED_DECODES })
}

/** The one step that the main thread and the workers share, which is why their results are the same. */
export const embedBatch = async (
  engine: Engine,
  encoder: Encoder,
  batch: Batch<Seen>,
  withMaps: boolean,
): Promise<Batch<Embedded>> => {
  const sound = batch.flatMap((seen) => (seen._tag === 'Right' ? seen.right.fitted : []))
  if (sound.length === 0) return batch as Batch<never>
  const { features, maps } = await embedFitted(engine, encoder, sound, withMaps)
  let next = 0
  return batch.map((seen) => {
    if (seen._tag === 'Left') return seen
    const row = next++
    const map = maps && sliceRows(maps, row, row + 1)
    return { _tag: 'Right', right: { features: rowOf(features, row), map, flaw: seen.right.flaw } }
  })
}
