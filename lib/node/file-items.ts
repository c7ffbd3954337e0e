import type { Classifier } from '../classifier/classifier.js'
import { embedItems } from '../classifier/features.js'
import type { Item } from '../classifier/inputs.js'
import { range } from '../core/collections.js'
import type { Dataset } from '../core/dataset.js'
import { stopIfAborted } from '../core/progress.js'
import { rowOf } from '../core/tensor.js'
import { stage } from '../core/work.js'
import { inOrderOf } from '../data/columns.js'
import { checkProvenance } from '../models/provenance.js'
import type { FileOptions } from './classifier.js'
import type { Bounds } from './data/folders.js'
import { embedEach } from './pictures/embed.js'

/** A part is handed over when it has this many items, or has taken this long. */
const [MOST_ITEMS, MOST_MILLISECONDS] = [1024, 3000]

/** A data set's items as features under their files' names, in order, a part at a time. */
export async function* itemsOfSet<I>(
  classifier: Classifier<I>,
  dataset: Dataset,
  options: FileOptions & Bounds,
): AsyncGenerator<readonly Item[]> {
  const [{ names }, { model, runtime }] = [dataset, classifier]
  checkProvenance(model, dataset)
  if (dataset.kind === 'images' && runtime.backbone === undefined) {
    const embedding = { ...options, engine: runtime.engine ?? runtime.backend, cache: options.cache ?? true }
    let [part, since] = [[] as Item[], performance.now()]
    for await (const [item, { features, flaw }] of embedEach(dataset, range(names.length), model, embedding)) {
      stopIfAborted(options)
      part.push({ input: features, field: names[item], isFeatures: true, flaw })
      if (part.length < MOST_ITEMS && performance.now() - since < MOST_MILLISECONDS) continue
      yield part
      ;[part, since] = [[], performance.now()]
    }
    if (part.length > 0) yield part
    return
  }
  const table = dataset.kind === 'features' ? inOrderOf(model, dataset) : undefined
  for (let from = 0; from < names.length; from += MOST_ITEMS) {
    const paths = names.slice(from, from + MOST_ITEMS).map((path) => ({ input: path, field: path }))
    const watch = stage(options, from, from + paths.length, names.length)
    const rows = table
      ? paths.map((_, at) => rowOf(table, from + at))
      : (await embedItems(classifier, paths, watch)).map(({ features }) => features)
    watch.onProgress?.(1, 1)
    yield rows.map((input, at) => ({ input, field: paths[at].field, isFeatures: true }))
  }
}
