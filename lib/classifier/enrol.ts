import { fail } from '../core/failure.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import type { Classifier, Enrolment, Group, Metric, Runtime } from './classifier.js'
import { embedItems } from './features.js'
import { fit, refit } from './fit.js'
import {
  checkNotEmpty,
  identified,
  labelledItems,
  withIds,
  withMembers,
  type IdentifiedExamples,
  type LabelledItem,
} from './groups.js'
import { defaultMetric } from './heads.js'
import { describe, type Input } from './inputs.js'
import { aimOf, checkMetric, checkModel, DEFAULT_KEEP, runtimeOf, type Aims } from './options.js'
import { embeddingStage, fittingStage } from '../core/work.js'

export interface EnrolOptions<I = Input> extends Aims, Partial<Runtime<I>>, Watch {
  /** A backbone, a trained head or both. Feature vectors need none. */
  readonly model?: Model
  /** Takes the place of the model's trained head. Without a head it is `adaptive` for a pretrained backbone, else `euclidean`. */
  readonly metric?: Metric
}

const checkIds = (groups: readonly Group[], items: readonly LabelledItem[]): void => {
  const taken = new Set(groups.flatMap(({ ids }) => ids ?? []))
  for (const { id, field } of items) {
    if (id === undefined) continue
    if (typeof id !== 'string') fail('BadExamples', `the id of ${field} is ${describe(id)}, not a string`, { field })
    if (taken.has(id))
      fail(
        'BadExamples',
        `an example already has the id ${JSON.stringify(id)}: remove that one first, or give this one another name`,
        { field },
      )
    taken.add(id)
  }
}

const groupsWith = async <I>(
  enrolment: Enrolment<I>,
  items: readonly LabelledItem[],
  watch: Watch,
): Promise<readonly Group[]> => {
  checkIds(enrolment.examples ?? [], items)
  const embedded = await embedItems(enrolment, items, embeddingStage(watch))
  checkNotEmpty(embedded)
  const groups = identified(enrolment.examples)
  return withMembers(groups, withIds(embedded, groups))
}

/**
 * Builds a classifier from a few examples of each class, and fits its threshold to them.
 * @param examples - Inputs by label. `{}` gives an empty classifier to add to later.
 */
export const enrol = async <I = Input>(
  examples: IdentifiedExamples<NoInfer<I>>,
  options: EnrolOptions<I> = {},
): Promise<Classifier<NoInfer<I>>> => {
  const model = checkModel(options.model === undefined ? NO_MODEL : options.model)
  const metric = options.metric === undefined ? defaultMetric(model) : checkMetric(options.metric)
  const empty = { model, metric, keep: DEFAULT_KEEP, ...aimOf(options), examples: [], runtime: runtimeOf(options) }
  const groups = await groupsWith(empty, labelledItems(examples, 'examples'), options)
  return fit({ ...empty, examples: groups }, fittingStage(options))
}

/** `addExamples` for examples that have names of their own. Throws a `MetError` for a bad one. */
export const addItems = async <I>(
  classifier: Classifier<I>,
  items: readonly LabelledItem[],
  watch: Watch,
): Promise<Classifier<I>> =>
  refit(classifier, { examples: await groupsWith(classifier, items, watch) }, fittingStage(watch))

/** A classifier with more examples, of old classes or new. It is the one that enrolling them all at once would give. */
export const addExamples = async <I>(
  classifier: Classifier<I>,
  examples: IdentifiedExamples<NoInfer<I>>,
  watch: Watch = {},
): Promise<Classifier<I>> => addItems(classifier, labelledItems(examples, 'examples'), watch)
