import { fail } from '../core/failure.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { embeddingStage, fittingStage } from '../core/work.js'
import { describeFlaw, isEmpty } from '../vision/pictures/flaws.js'
import type { Aims, Classifier, Edited, Enrolment, Example, Metric, Runtime } from './classifier.js'
import { labelledItems, withIds, type Examples, type LabelledItem, type Newcomer } from './examples.js'
import { embedItems } from './features.js'
import { fit, refit } from './fit.js'
import { describe, type Input } from './inputs.js'
import { aimsOf, checkMetric, checkModel, defaultMetric, runtimeOf } from './options.js'

export interface EnrolOptions<I = Input> extends Aims, Partial<Runtime<I>>, Watch {
  /** A backbone, a trained head or both. Feature vectors need none. */
  readonly model?: Model
  /** `evidential`, unless the model has a trained head. A metric that is given takes that head's place. */
  readonly metric?: Metric
}

type Items = readonly LabelledItem[]

/** @internal Items with their features. An empty picture is no example, and is unknown without being a counter-example. */
export const newcomersOf = async <I>(to: Enrolment<I>, items: Items, watch: Watch): Promise<Newcomer[]> =>
  (await embedItems(to, items, embeddingStage(watch))).filter(({ label, flaw, field }) => {
    if (isEmpty(flaw) && label !== null) fail('BlankPicture', `${field} ${describeFlaw(flaw)}`, { field })
    return !isEmpty(flaw)
  })

/** @internal The items, if the ids that they were given are free. */
export const withFreeIds = ({ examples = [] }: Enrolment<never>, items: Items): Items => {
  const taken = new Set(examples.map(({ id }) => id))
  for (const { id, field } of items) {
    if (id === undefined) continue
    if (typeof id !== 'string') fail('BadExamples', `the id of ${field} is ${describe(id)}, not a string`, { field })
    const remedy = 'remove that one first, or give this one another name'
    if (taken.has(id)) fail('BadExamples', `an example already has the id ${JSON.stringify(id)}: ${remedy}`, { field })
    taken.add(id)
  }
  return items
}

const examplesWith = async <I>(to: Enrolment<I>, more: Examples<I>, watch: Watch): Promise<Example[]> => {
  const newcomers = await newcomersOf(to, withFreeIds(to, labelledItems(more, 'examples')), watch)
  return [...to.examples, ...withIds(newcomers, to.examples)]
}

export const enrol = async <I = Input>(
  examples: Examples<NoInfer<I>>,
  options: EnrolOptions<I> = {},
): Promise<Classifier<NoInfer<I>>> => {
  const model = checkModel(options.model === undefined ? NO_MODEL : options.model)
  const metric = options.metric === undefined ? defaultMetric(model) : checkMetric(options.metric)
  const empty = { model, metric, aims: aimsOf(options), examples: [], heldOut: [], runtime: runtimeOf(options) }
  return fit({ ...empty, examples: await examplesWith(empty, examples, options) }, fittingStage(options))
}

export const addExamples = async <I>(to: Classifier<I>, examples: Examples<NoInfer<I>>, watch: Watch = {}): Edited<I> =>
  refit(to, { examples: await examplesWith(to, examples, watch) }, fittingStage(watch))
