import { availableParallelism } from 'node:os'
import { pMapIterable } from 'p-map'
import type { Engine } from '../../core/backend.js'
import { chunksOf } from '../../core/collections.js'
import type { Dataset, ImageSet } from '../../core/dataset.js'
import { fail, ifAccepted, MetError, type Outcome } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import type { Model } from '../../core/model.js'
import { checkIndices, sizeOf, type Shape } from '../../core/shape.js'
import { takeRows, tensor, type Floats, type Tensor } from '../../core/tensor.js'
import { inChunks } from '../../core/work.js'
import { inOrderOf } from '../../data/columns.js'
import { checkProvenance } from '../../models/provenance.js'
import { encoderOf, type Encoder } from '../../vision/backbones/embed.js'
import { placementOf } from '../../vision/backbones/placement.js'
import type { Flaw } from '../../vision/pictures/flaws.js'
import type { Bounds } from '../data/folders.js'
import { sha256 } from '../files.js'
import { refuseBadPictures } from './bad-pictures.js'
import { digestOf, openCache, recipeOf, type CacheOptions } from './cache.js'
import type { Batch, Embedded } from './embed-batch.js'
import type { Task } from './embed-worker.js'
import { sourcesOf } from './image-set.js'
import { runnerFor, threadsThatFit } from './runner.js'
import { isOwnFile, type Source } from './sources.js'

/** Features [items, d], and the maps [items, height, width, d] that they were pooled from if those were asked for. */
export interface Embedding {
  readonly features: Tensor
  readonly maps?: Tensor
  /** What is wrong with each picture, where they were read from files. */
  readonly flaws?: readonly (Flaw | undefined)[]
}

export interface EmbedOptions extends CacheOptions {
  readonly engine: Engine
  /** The most worker threads, as memory allows; one for each core unless given. The result does not depend on it. */
  readonly threads?: number
  readonly maps?: boolean
  /** Pictures in one pass of the backbone; the encoder's own choice unless given. */
  readonly batchSize?: number
  /** Reads through the pixels that the set keeps in memory, for pictures that training will read again. */
  readonly keepPixels?: boolean
}

const taskOf = async (set: ImageSet, items: readonly number[], encoder: Encoder, keepPixels = false): Promise<Task> => {
  const { preprocessing } = encoder
  // A set keeps squares, and a transformer may want each picture's own shape.
  const all = keepPixels && !encoder.model.transformer ? undefined : sourcesOf(set)
  // A view would take its whole buffer to the worker.
  const detached = (source: Source): Source => ({ ...source, bytes: source.bytes && new Uint8Array(source.bytes) })
  if (all) return { sources: items.map((item) => detached(all[item])) }
  const pixels = await set.pixels(items, preprocessing)
  const square = { width: preprocessing.size, height: preprocessing.size, channels: preprocessing.mean.length as 1 | 3 }
  const each = pixels.length / items.length
  const fitted = items.map((_, at) => ({ ...square, data: pixels.subarray(at * each, (at + 1) * each) }))
  return { seen: fitted.map((fitted) => ({ _tag: 'Right', right: { fitted } })) }
}

type Stream = AsyncGenerator<Outcome<Embedded>, void>

async function* computed(set: ImageSet, items: readonly number[], encoder: Encoder, options: EmbedOptions): Stream {
  const threads = threadsThatFit(options.threads ?? availableParallelism(), encoder)
  const placement = await placementOf(options.engine, encoder, items.length, threads)
  const { batchSize = placement.batchSize, maps = false, keepPixels } = options
  const batches = chunksOf(items, batchSize)
  const job = { pictures: items.length, batches: batches.length, threads, maps }
  const { inFlight, run, close } = await runnerFor(placement.engine, encoder, job)
  const embed = async (batch: readonly number[]): Promise<Batch<Embedded>> =>
    run(await taskOf(set, batch, encoder, keepPixels))
  try {
    for await (const batch of pMapIterable(batches, embed, { concurrency: inFlight, backpressure: inFlight }))
      yield* batch
  } finally {
    await close?.()
  }
}

/** As `computed`, but each content is embedded once, in this run or an earlier one. */
async function* remembered(set: ImageSet, items: readonly number[], encoder: Encoder, options: EmbedOptions): Stream {
  const [cache, sources] = [openCache(options), sourcesOf(set)]
  if (!cache || !sources?.every(isOwnFile) || options.maps) return yield* computed(set, items, encoder, options)
  const recipe = recipeOf(encoder, options.engine.name)
  const keyOf = (item: number): string | undefined =>
    ifAccepted(() => sha256(recipe + digestOf(sources[item].path, cache)))
  const met = new Set<string>()
  const waiting = { signal: options.signal, onProgress: () => options.onProgress?.(0, items.length) }
  const plan = await inChunks(items.length, 1, waiting, (at) => {
    const key = keyOf(items[at])
    const isNew = key === undefined || (!met.has(key) && cache.get(key) === undefined)
    if (key !== undefined && isNew) met.add(key)
    return { item: items[at], key, isNew }
  })
  const newItems = plan.flatMap(({ item, isNew }) => (isNew ? item : []))
  const fresh = computed(set, newItems, encoder, options)
  try {
    for (const { item, key, isNew } of plan) {
      const kept = key === undefined || isNew ? undefined : cache.get<Embedded>(key)
      if (kept) yield { _tag: 'Right', right: kept }
      else if (!isNew) yield* computed(set, [item], encoder, options)
      else {
        const outcome = (await fresh.next()).value as Outcome<Embedded>
        // A file that was still arriving is no longer what was hashed.
        if (outcome._tag === 'Right' && key !== undefined && key === keyOf(item)) cache.put(key, outcome.right)
        yield outcome
      }
    }
  } finally {
    await fresh.return()
  }
}

/** Each item in turn, with its features. One that cannot be read is refused, unless `onUnreadable` hears of it. */
export async function* embedEach(
  set: ImageSet,
  items: readonly number[],
  model: Model,
  options: EmbedOptions & Bounds,
): AsyncGenerator<readonly [number, Embedded]> {
  if (Object.keys(model.weights).length === 0)
    fail('NoBackbone', `${set.names[0]} is a picture, which needs a model with a backbone, such as siglip2-base`)
  let done = 0
  for await (const outcome of remembered(set, items, encoderOf(model), options)) {
    const item = items[done++]
    options.onProgress?.(done, items.length)
    if (outcome._tag === 'Right') {
      const stray = outcome.right.features.find((value: number) => !Number.isFinite(value))
      if (stray !== undefined) fail('NotFinite', `${set.names[item]}: the model gives it a feature of ${stray}`)
      yield [item, outcome.right]
    } else if (options.onUnreadable) options.onUnreadable({ ...outcome.left, path: set.names[item] })
    else await refuseBadPictures(sourcesOf(set) ?? [], new MetError(outcome.left))
  }
}

/** Room for `rows` of one shape and type. */
const roomFor = (rows: number, shape: Shape, like?: Floats): Tensor => {
  const size = rows * sizeOf(shape)
  checkLimit('the number of elements of the embedding', size, 4 * LIMITS.elements)
  return tensor([rows, ...shape], new (like instanceof Float64Array ? Float64Array : Float32Array)(size))
}

export const embedDataset = async (
  dataset: Dataset,
  items: readonly number[],
  model: Model,
  options: EmbedOptions,
): Promise<Embedding> => {
  options.signal?.throwIfAborted()
  checkIndices(items, dataset.labels.length)
  checkProvenance(model, dataset)
  if (dataset.kind === 'features') return { features: takeRows(inOrderOf(model, dataset), items) }
  let [features, maps]: (Tensor | undefined)[] = []
  const flaws: (Flaw | undefined)[] = []
  const place = (whole: Tensor, part: Floats): void =>
    (whole.data as Float32Array).set(part, flaws.length * part.length)
  for await (const [, { features: row, map, flaw }] of embedEach(dataset, items, model, options)) {
    options.signal?.throwIfAborted()
    place((features ??= roomFor(items.length, [row.length], row)), row)
    if (map) place((maps ??= roomFor(items.length, map.shape.slice(1), map.data)), map.data)
    flaws.push(flaw)
  }
  return { features: features ?? roomFor(0, [encoderOf(model).width]), ...(maps && { maps }), flaws }
}
