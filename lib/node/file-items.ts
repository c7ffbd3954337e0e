import type { Classifier } from '../classifier/classifier.js'
import { embedItems } from '../classifier/features.js'
import type { Item } from '../classifier/inputs.js'
import { range } from '../core/collections.js'
import type { Dataset } from '../core/dataset.js'
import { MetError } from '../core/failure.js'
import { rowOf } from '../core/tensor.js'
import { stage } from '../core/work.js'
import { inOrderOf } from '../data/columns.js'
import { checkProvenance } from '../models/provenance.js'
import type { Bounds } from './data/folders.js'
import { refuseBadPictures } from './pictures/bad-pictures.js'
import { embedEach, type EmbedOptions } from './pictures/embed.js'
import { sourcesOf } from './pictures/image-set.js'

/** A part is handed over when it has this many items, or has taken this long. */
const [MOST_ITEMS, MOST_MILLISECONDS] = [1024, 3000]

/** A data set's items as features under their files' names, in order, a part at a time. */
export async function* itemsOfSet<I>(
  classifier: Classifier<I>,
  dataset: Dataset,
  options: Pick<EmbedOptions, 'threads' | 'cache' | 'signal' | 'onProgress' | 'onWarning'> & Bounds,
): AsyncGenerator<readonly Item[]> {
  const { names } = dataset
  const {
    model,
    runtime: { backend, engine = backend, backbone },
  } = classifier
  checkProvenance(model, dataset)
  if (dataset.kind === 'images' && backbone === undefined) {
    const { threads, cache = true, signal, onProgress, onWarning, onUnreadable } = options
    const embedding = { engine, threads, cache, signal, onProgress, onWarning }
    let [part, since, at] = [[] as Item[], performance.now(), 0]
    for await (const outcome of embedEach(dataset, range(names.length), model, embedding)) {
      const field = names[at++]
      if (outcome._tag === 'Right')
        part.push({ input: outcome.right.features, field, isFeatures: true, flaw: outcome.right.flaw })
      else if (onUnreadable) onUnreadable({ ...outcome.left, path: field })
      else await refuseBadPictures(sourcesOf(dataset) ?? [], new MetError(outcome.left))
      const isDue = part.length === MOST_ITEMS || at === names.length || performance.now() - since > MOST_MILLISECONDS
      if (!isDue || part.length === 0) continue
      yield part
      ;[part, since] = [[], performance.now()]
    }
    return
  }
  const table = dataset.kind === 'features' ? inOrderOf(model, dataset) : undefined
  for (let from = 0; from < names.length; from += MOST_ITEMS) {
    const fields = names.slice(from, from + MOST_ITEMS)
    const watch = stage(options, from, from + fields.length, names.length)
    const rows = table
      ? fields.map((_, at) => rowOf(table, from + at))
      : (
          await embedItems(
            classifier,
            fields.map((path) => ({ input: path, field: path })),
            watch,
          )
        ).map(({ features }) => features)
    watch.onProgress?.(1, 1)
    yield rows.map((input, at) => ({ input, field: fields[at], isFeatures: true }))
  }
}
