import { embed, encoderOf, standardise, type Encoder } from '../backbones/embed.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import { rowOf, tensor, type Floats, type Tensor } from '../core/tensor.js'
import { preparePicture } from '../images/prepare.js'
import { checkHead } from '../met/head.js'
import type { Embed, Enrolment } from './classifier.js'
import { isPixels, itemsOf, readPixels, readVector, type Batch, type Item } from './inputs.js'
import { inChunks } from './work.js'

/** The width of the features that a classifier takes, unless its first example is still to set it. */
export const widthOf = <I>({ examples, heldOut, model, runtime }: Enrolment<I>): number | undefined => {
  const stored = examples.at(0)?.features ?? heldOut?.unknown
  if (stored !== undefined) return stored.shape[1]
  const encoder = encoderOf(model)
  return runtime.backbone === undefined && encoder._tag === 'Right' ? encoder.right.width : undefined
}

/** Rows of equal width as one float32 matrix. */
export const stack = (rows: readonly Floats[], width: number): Tensor => {
  const data = new Float32Array(rows.length * width)
  rows.forEach((row, at) => data.set(row, at * width))
  return tensor([rows.length, width], data)
}

/** How many inputs a caller's backbone is given at a time. */
const CUSTOM_BATCH_SIZE = 32

const throughCustom = async <I>(backbone: Embed<I>, items: readonly Item[]): Promise<unknown[]> => {
  const [{ field }] = items
  let batch: unknown
  try {
    batch = await backbone(items.map(({ input }) => input as I))
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause)
    return fail('BackboneFailed', `the backbone failed on the batch that starts at ${field}: ${reason}`, {
      field,
      cause,
    })
  }
  const vectors = itemsOf(batch, "the backbone's result").map(({ input }) => input)
  const [expected, found] = [items.length, vectors.length]
  return found === expected
    ? vectors
    : fail('BackboneFailed', `the backbone gave ${found} vectors for ${expected} inputs`, { field, expected, found })
}

const throughModel = async <I>(
  { runtime: { backend, engine = backend } }: Enrolment<I>,
  encoder: Encoder,
  items: readonly Item[],
): Promise<unknown[]> => {
  const pictures = items.map(({ input }) => input as Uint8Array)
  const pixels = new Uint8Array(pictures.length * pictures[0].length)
  pictures.forEach((picture, at) => pixels.set(picture, at * picture.length))
  const features = await embed(engine, encoder, standardise(pixels, encoder.preprocessing))
  return items.map((_, at) => rowOf(features, at))
}

/**
 * The features of each item. Vectors and pictures are all checked and copied before the first `await`, so bad input
 * is refused before any work and the caller may reuse its buffers as soon as the call returns.
 */
export const featuresOf = async <I>(
  enrolment: Enrolment<I>,
  items: readonly Item[],
  watch: Watch,
): Promise<Float32Array[]> => {
  const { model, runtime } = enrolment
  if (runtime === undefined) throw new TypeError('expected a classifier: pass unwrap(await enrol(…))')
  const rows = new Array<Float32Array>(items.length)
  let width = widthOf(enrolment)
  const accept = (at: number, vector: unknown, field: string): void => {
    rows[at] = readVector(vector, field, width)
    width = rows[at].length
  }

  let encoder: Encoder | undefined
  const waiting: (Item & { readonly at: number })[] = []
  for (const [at, { input, field, isFeatures }] of items.entries()) {
    if (runtime.backbone !== undefined && !isFeatures) waiting.push({ at, field, input })
    else if (isPixels(input)) {
      encoder ??= unwrap(encoderOf(model))
      waiting.push({ at, field, input: preparePicture(readPixels(input, field), encoder.preprocessing) })
    } else accept(at, input, field)
  }

  await inChunks(waiting.length, encoder?.batchSize ?? CUSTOM_BATCH_SIZE, watch, async (from, to) => {
    const batch = waiting.slice(from, to)
    const vectors = await (runtime.backbone === undefined
      ? throughModel(enrolment, encoder as Encoder, batch)
      : throughCustom(runtime.backbone, batch))
    batch.forEach(({ at, field }, position) => accept(at, vectors[position], `the embedding of ${field}`))
  })
  if (width !== undefined) unwrap(checkHead(model, width))
  return rows
}

/** The features [inputs, width] that a classifier's backbone gives, to store or to use again without embedding twice. */
export const featuresFor = <I>(
  classifier: Enrolment<I>,
  inputs: Batch<NoInfer<I>>,
  watch: Watch = {},
): Promise<Outcome<Tensor>> =>
  attemptAsync(async () => {
    const rows = await featuresOf(classifier, itemsOf(inputs, 'inputs'), watch)
    return stack(rows, rows.at(0)?.length ?? widthOf(classifier) ?? 0)
  })
