import type { Backend } from '../../core/backend.js'
import { mapNamed, meanOf, quantilesOf, range } from '../../core/collections.js'
import { partitionQueries, type Episode } from '../../core/episode.js'
import type { Model, Settings, ValidationRecord } from '../../core/model.js'
import { withSettings } from '../../core/settings.js'
import type { Tensor } from '../../core/tensor.js'
import { mapPredictions, predictEpisodes, type Reader } from '../evaluation/predict.js'
import { summarise } from '../evaluation/summary.js'
import { metMethod } from '../../met/met.js'
import type { Method, Table } from '../../core/method.js'
import type { TrainingSettings } from './settings.js'

/** How a model did on the validation episodes. `merit` is what the best epoch is chosen by. */
export interface ValidationScore {
  readonly accuracy: number
  readonly auroc: number
  readonly merit: number
  /** Whether accuracy is no better than guessing. */
  readonly collapsed: boolean
}

/** Episodes with the table that they point into. */
export interface ValidationSet {
  readonly table: Table<Tensor>
  readonly episodes: readonly Episode[]
}

/** Accuracy within this many points of chance counts as a collapse. */
const COLLAPSE_MARGIN = 2

export const judge = (
  backend: Backend,
  method: Method,
  model: Model,
  { table, episodes }: ValidationSet,
  select: TrainingSettings['select'],
): ValidationScore => {
  const predictions = predictEpisodes(backend, method, model, table, episodes)
  if (!predictions.every(({ scores }) => scores.every(Number.isFinite))) {
    return { accuracy: NaN, auroc: NaN, merit: NaN, collapsed: true }
  }
  const summary = summarise(episodes, predictions)
  const [accuracy, auroc] = [summary.accuracy.mean, summary.auroc.mean]
  const merit = { accuracy, auroc, both: meanOf([accuracy, auroc]) }[select]
  return { accuracy, auroc, merit, collapsed: accuracy < 100 / episodes[0].ways + COLLAPSE_MARGIN }
}

/**
 * The model with the best of each group of the method's test-time choices. What the user has set stays as it is.
 * Each group is judged on a calibrated model, since calibrating afterwards would move the EVR under a chosen ε.
 */
export const withBestChoices = (
  backend: Backend,
  method: Method,
  trained: Model,
  validation: ValidationSet,
  fixed: Settings,
  calibrated: (model: Model) => Model,
): Model =>
  (method.training?.choices?.(trained) ?? []).reduce((model, group) => {
    const overruled = group.map((choice) => mapNamed(choice, (value, name) => fixed[name] ?? value))
    const distinct = new Map(overruled.map((choice) => [JSON.stringify(choice), choice]))
    const candidates = [...distinct.values()].map((choice) => withSettings(model, choice))
    const meritOf = (candidate: Model): number => judge(backend, method, candidate, validation, 'both').merit || 0
    const merits = candidates.length > 1 ? candidates.map(meritOf) : [0]
    return calibrated(candidates[merits.indexOf(Math.max(...merits))] ?? model)
  }, calibrated(trained))

/** The EVR and the known queries' scores that a classifier with this many shots can expect. */
export const validationRecord = (
  backend: Backend,
  model: Model,
  { table, episodes }: ValidationSet,
  shots: number,
): ValidationRecord => {
  const percentileOf = (evr: number | undefined, reader: Reader<number[]>): ((share: number) => number) =>
    quantilesOf(mapPredictions(backend, metMethod('met', { evr }), model, table, episodes, reader).flat(), 'higher')
  const evr = percentileOf(undefined, ({ read }, { details = {} }) => [...read(details.evr).data])(0.5)
  const known = percentileOf(evr, ({ gather, read }, { score }, { queryLabels }) => [
    ...read(gather(score, partitionQueries(queryLabels).known)).data,
  ])
  return { shots, evr, scores: range(101).map((percent) => known(percent / 100)) }
}
