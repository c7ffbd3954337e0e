import { fail } from '../core/failure.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { keyOf } from '../core/random.js'
import { stack } from '../core/rows.js'
import { embeddingStage } from '../core/work.js'
import { fitPractical } from '../met/practical-fitting.js'
import { presetOf } from '../met/transform-weights.js'
import type { Runtime } from './classifier.js'
import { embedItems } from './features.js'
import { labelledItems, type Examples } from './examples.js'
import { isBatch, itemsOf, type Batch, type Input } from './inputs.js'
import { checkModel, runtimeOf } from './options.js'

export interface HeadOptions<I = Input> extends Partial<Runtime<I>>, Watch {
  /** A backbone with no head of its own, which the result then holds too. Feature vectors need none. */
  readonly model?: Model
  /** Chooses the rows of the background. The default is 0. */
  readonly seed?: number
}

/** Fewer than this say too little of what things in general look like. */
const FEWEST_INPUTS = 20

export const fitHead = async <I = Input>(
  inputs: Batch<NoInfer<I>> | Examples<NoInfer<I>>,
  options: HeadOptions<I> = {},
): Promise<Model> => {
  const [model, runtime] = [checkModel(options.model ?? NO_MODEL), runtimeOf(options)]
  if (presetOf(model) !== undefined) fail('BadModel', 'the model has a trained head already', { field: 'model' })
  const items = isBatch(inputs)
    ? itemsOf(inputs, 'inputs').map((item) => ({ ...item, label: '' }))
    : labelledItems(inputs, 'inputs')
  const [expected, found] = [FEWEST_INPUTS, items.length]
  const tooFew = `a head needs ${expected} inputs, but there are ${found}`
  if (found < expected) fail('TooFewExamples', tooFew, { field: 'inputs', expected, found })
  const embedded = await embedItems({ model, runtime, examples: [] }, items, embeddingStage(options))
  const places = new Map([...new Set(items.map(({ label }) => label))].map((label, n) => [label, n]))
  const labels = items.map(({ label }) => places.get(label) ?? 0)
  const data = { features: stack(embedded.map(({ features }) => features)), labels, classes: places.size }
  const settings = { ...model.settings, ...(places.size === 1 && { whitening: 0 }) }
  const start = { ...model, method: 'met', preset: 'practical' as const, settings }
  const head = fitPractical(runtime.backend, keyOf(options.seed ?? 0), start, data)
  options.onProgress?.(100, 100)
  return head
}
