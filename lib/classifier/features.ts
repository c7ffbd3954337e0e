import { rowsOf, stack } from '../core/rows.js'
import { embedFitted, encoderOf, type Encoder } from '../vision/backbones/embed.js'
import { placementOf } from '../vision/backbones/placement.js'
import { fail, ifAccepted } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import type { Tensor } from '../core/tensor.js'
import { inChunks } from '../core/work.js'
import { flawOf, type Flaw } from '../vision/pictures/flaws.js'
import { fitPicture, type Fitted } from '../vision/pictures/prepare.js'
import { checkHead } from '../met/head.js'
import { decodeBlob, isBlob, isDrawable, snapshot } from './browser-pictures.js'
import type { Classifier, Embed, Enrolment } from './classifier.js'
import { isPixels, itemsOf, readPixels, readVector, type Batch, type Item, type Pixels } from './inputs.js'

type Embedder<I> = Pick<Enrolment<I>, 'examples' | 'model' | 'runtime'>

/** The width of the features that a classifier takes, unless its first example is still to set it. */
export const widthOf = <I>({ examples, model, runtime }: Embedder<I>): number | undefined =>
  examples.at(0)?.features.length ?? (runtime.backbone ? undefined : ifAccepted(() => encoderOf(model))?.width)

/** How many inputs a caller's backbone is given at a time. */
const CUSTOM_BATCH_SIZE = 32

const throughCustom = async <I>(backbone: Embed<I>, items: readonly Item[]): Promise<unknown[]> => {
  const [{ field }] = items
  let batch: unknown
  try {
    batch = await backbone(items.map(({ input }) => input as I))
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause)
    const message = `the backbone failed on the batch that starts at ${field}: ${reason}`
    return fail('BackboneFailed', message, { field, cause })
  }
  const vectors = itemsOf(batch, "the backbone's result").map(({ input }) => input)
  const [expected, found] = [items.length, vectors.length]
  const message = `the backbone gave ${found} vectors for ${expected} inputs`
  return found === expected ? vectors : fail('BackboneFailed', message, { field, expected, found })
}

/** An item with its features. */
export type Embedded<A extends Item = Item> = A & { readonly features: Float32Array }

/**
 * Each item with its features. Vectors and pictures are all checked and copied before the first `await`, so bad input
 * is refused before any work and the caller may reuse its buffers, or close its frames, as soon as the call returns.
 */
export const embedItems = async <I, A extends Item>(
  enrolment: Embedder<I>,
  items: readonly A[],
  watch: Watch,
): Promise<Embedded<A>[]> => {
  const { model, runtime } = enrolment
  if (runtime === undefined) throw new TypeError('expected a classifier: pass unwrap(await enrol(…))')
  const rows = new Array<Float32Array>(items.length)
  const flaws: (Flaw | undefined)[] = items.map(({ flaw }) => flaw)
  let width = widthOf(enrolment)
  const accept = (at: number, vector: unknown, field: string): void => {
    rows[at] = readVector(vector, field, width)
    width = rows[at].length
  }

  let encoder: Encoder | undefined
  const prepare = (at: number, pixels: Pixels): Fitted => {
    const picture = readPixels(pixels, items[at].field)
    const prepared = fitPicture(picture, (encoder as Encoder).preprocessing)
    flaws[at] = flawOf(picture, prepared.data, encoder as Encoder)
    return prepared
  }
  const waiting: (Item & { readonly at: number })[] = []
  for (const [at, { input, field, isFeatures }] of items.entries()) {
    if (runtime.backbone !== undefined && !isFeatures) waiting.push({ at, field, input })
    else if (isPixels(input) || isDrawable(input) || isBlob(input)) {
      encoder ??= encoderOf(model)
      // A blob cannot change, so it waits for its batch, and only one is held decoded at a time.
      const held = isBlob(input) ? input : prepare(at, isPixels(input) ? input : snapshot(input, field))
      waiting.push({ at, field, input: held })
    } else accept(at, input, field)
  }

  const { backend, engine: given = backend, backbone } = runtime
  const placement = encoder && (await placementOf(given, encoder, waiting.length))
  const throughModel = async (batch: typeof waiting): Promise<unknown[]> => {
    const pictures: Fitted[] = []
    for (const { at, input, field } of batch)
      pictures.push(isBlob(input) ? prepare(at, await decodeBlob(input, field)) : (input as Fitted))
    return rowsOf((await embedFitted(placement?.engine ?? given, encoder as Encoder, pictures)).features)
  }
  await inChunks(waiting.length, placement?.batchSize ?? CUSTOM_BATCH_SIZE, watch, async (from, to) => {
    const batch = waiting.slice(from, to)
    const vectors = await (backbone ? throughCustom(backbone, batch) : throughModel(batch))
    batch.forEach(({ at, field }, position) => accept(at, vectors[position], `the embedding of ${field}`))
  })
  if (width !== undefined) checkHead(model, width)
  return items.map((item, at) => ({ ...item, features: rows[at], flaw: flaws[at] }))
}

export const featuresFor = async <I>(of: Classifier<I>, inputs: Batch<NoInfer<I>>, watch?: Watch): Promise<Tensor> => {
  const rows = (await embedItems(of, itemsOf(inputs, 'inputs'), watch ?? {})).map(({ features }) => features)
  return stack(rows, rows.at(0)?.length ?? widthOf(of) ?? 0)
}
