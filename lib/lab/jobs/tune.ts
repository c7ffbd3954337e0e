// One search on the validation classes, the same for any method, so that a comparison is of methods and not of effort.
import * as E from 'fp-ts/lib/Either.js'
import { largest } from '../../core/collections.js'
import type { Dataset } from '../../core/dataset.js'
import { attemptAsync, MetError, unwrap, type Outcome } from '../../core/failure.js'
import type { Method, Training } from '../../core/method.js'
import { FEATURE_MEAN, type Model, type Settings } from '../../core/model.js'
import { withSearch } from '../evaluation/search.js'
import type { EpochRecord } from '../training/loop.js'
import type { Recipe } from '../training/start.js'
import { settingsFor } from '../training/train.js'
import { prepared, type Preparation } from './prepared.js'
import { checkRecipe, trainModel, type TrainModelOptions } from './train.js'

/** These replace a method's own optimiser. The recipe's settings replace them in turn. */
export const CANDIDATES: readonly Settings[] = [
  { optimiser: 'adam', headRate: 1e-3 },
  { optimiser: 'adam', headRate: 1e-2 },
  { optimiser: 'sgd', headRate: 1e-2 },
].map((candidate) => ({ ...candidate, momentum: 0.9, weightDecay: 0, select: 'both' }))

/** A model, with the epochs and the settings of the training that made it. */
export interface Tuned {
  readonly model: Model
  readonly history: readonly EpochRecord[]
  readonly settings: Settings
}

const meritOf = ({ history }: Tuned): number => largest(history.map(({ merit }) => merit))

/**
 * Trains a head with each candidate optimiser and keeps the best epoch of the best, which then makes the method's own
 * test-time choices. A candidate that diverges drops out. The model records the search, and reports show it.
 */
export const tuneModel = async (
  given: Dataset,
  recipe: Recipe & { readonly method: Method },
  options: TrainModelOptions & Preparation = {},
): Promise<Tuned> => {
  const dataset = prepared(given, options)
  // The trainings below are of a copy of the method, which would pass for one of the caller's own.
  checkRecipe(dataset, recipe, {})
  const { method } = recipe
  const { training } = method
  const train = async (changes: Partial<Training>, settings: Settings): Promise<Outcome<Tuned>> => {
    const history: EpochRecord[] = []
    const onEpoch = (record: EpochRecord): void => void (history.push(record), options.onEpoch?.(record))
    const changed = { ...method, training: training && { ...training, ...changes } }
    const model = await attemptAsync(() =>
      trainModel(dataset, { ...recipe, method: changed, settings }, { ...options, onEpoch }),
    )
    return E.isLeft(model) ? model : E.right({ model: model.right, history, settings })
  }
  const asked = CANDIDATES.map((candidate) => ({ ...candidate, ...recipe.settings }))
  const candidates = [...new Map(asked.map((settings) => [JSON.stringify(settings), settings])).values()]

  // One step at a rate of 0 scores the head as it starts, on the episodes that will judge it.
  const still = { ...asked[0], epochs: 1, episodes: 1, headRate: 0 }
  const steps = training?.loss !== undefined && settingsFor(recipe).epochs !== 0
  const start = steps ? unwrap(await train({ choices: undefined }, still)) : undefined
  const learns = Object.keys(start?.model.weights ?? {}).some((name) => name !== FEATURE_MEAN)
  const outcomes: Outcome<Tuned>[] = []
  for (const settings of learns ? candidates : []) outcomes.push(await train({ choices: undefined }, settings))
  const trained = outcomes.filter(E.isRight).map(({ right }) => right)
  const fault = outcomes.filter(E.isLeft).find(({ left }) => left._tag !== 'Diverged' || trained.length === 0)
  if (fault) throw new MetError(fault.left)

  const best = trained.sort((a, b) => meritOf(b) - meritOf(a)).at(0)
  const kept = best && { init: () => best.model, loss: undefined }
  const { model, settings } = unwrap(await train({ ...kept }, best?.settings ?? { ...recipe.settings, epochs: 0 }))
  const epoch = best?.history.find(({ merit }) => merit === meritOf(best))?.epoch
  const search = {
    trainings: outcomes.length,
    choices: training?.choices?.(model).flat().length ?? 0,
    ...(start && best && { start: meritOf(start), end: meritOf(best) }),
    ...(best && { kept: `${settings.optimiser} at ${settings.headRate}, epoch ${epoch}` }),
  }
  const marked = { ...model, training: { ...model.training, normalisedFeatures: options.normalise ?? false } }
  return { model: withSearch(marked, search), history: best?.history ?? [], settings }
}
