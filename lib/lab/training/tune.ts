// One search on the validation classes, the same for any method, so that a comparison is of methods and not of effort.
import * as E from 'fp-ts/lib/Either.js'
import { largest } from '../../core/collections.js'
import type { Dataset } from '../../core/dataset.js'
import { attemptAsync, fail, MetError, type Failure } from '../../core/failure.js'
import type { Method } from '../../core/method.js'
import type { Settings } from '../../core/model.js'
import { searchOf, withSearch, type Search } from '../evaluation/search.js'
import type { Checkpoint } from './checkpoint.js'
import { checkRecipe, type Recipe } from './recipe.js'
import { trainOnThreads, type TrainModelOptions } from './train-model.js'
import type { Trained, TrainingWatch } from './train.js'

/** These replace a method's own optimiser. The recipe's settings replace them in turn. */
export const CANDIDATES: readonly Settings[] = [
  { optimiser: 'adam', headRate: 1e-3 },
  { optimiser: 'adam', headRate: 1e-2 },
  { optimiser: 'sgd', headRate: 1e-2 },
].map((candidate) => ({ ...candidate, momentum: 0.9, weightDecay: 0, select: 'both' }))

export const tuneModel = async (
  dataset: Dataset,
  recipe: Recipe & { readonly method: Method },
  options: TrainModelOptions = {},
): Promise<Trained & { readonly settings: Settings }> => {
  checkRecipe(dataset, recipe, options)
  const { method } = recipe
  // Only the winner makes its test-time choices, by going on from its last checkpoint.
  const unchosen = { ...method, training: method.training && { ...method.training, choices: undefined } }
  const onWarning: TrainingWatch['onWarning'] = ({ _tag }) =>
    _tag === 'NoValidation' && fail('TooFewClasses', 'a search needs validation classes, and none can be spared')
  const asked = CANDIDATES.map((candidate) => ({ ...candidate, ...recipe.settings }))
  const candidates = [...new Map(asked.map((settings) => [JSON.stringify(settings), settings])).values()]
  const tried: { readonly settings: Settings; readonly checkpoint: Checkpoint; readonly merit: number }[] = []
  const failures: Failure[] = []
  for (const settings of candidates) {
    let checkpoint: Checkpoint = {}
    const watch = { ...options, onWarning, onCheckpoint: async (latest: Checkpoint) => void (checkpoint = latest) }
    const outcome = await attemptAsync(() => trainOnThreads(dataset, { ...recipe, method: unchosen, settings }, watch))
    if (E.isLeft(outcome) && outcome.left._tag !== 'Diverged') throw new MetError(outcome.left)
    if (E.isLeft(outcome)) failures.push(outcome.left)
    else
      tried.push({ settings, checkpoint, merit: largest(checkpoint.episodes?.history.map(({ merit }) => merit) ?? []) })
    if (E.isRight(outcome) && checkpoint.episodes === undefined) break
  }
  if (tried.length === 0) throw new MetError(failures[0])
  const { settings, checkpoint } = tried.reduce((best, next) => (next.merit > best.merit ? next : best))
  const { model, history } = await trainOnThreads(
    dataset,
    { ...recipe, settings },
    { ...options, onEpoch: undefined },
    checkpoint,
  )
  const trainings = checkpoint.episodes ? candidates.length : 0
  return { model: withSearch(model, { ...(searchOf(model) as Search), trainings }), history, settings }
}
