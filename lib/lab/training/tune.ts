// One search on the validation classes, the same for any method, so that a comparison is of methods and not of effort.
import { largest } from '../../core/collections.js'
import type { Dataset } from '../../core/dataset.js'
import { fail, failureOf } from '../../core/failure.js'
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

type Tried = { readonly settings: Settings; readonly checkpoint: Checkpoint }

const meritOf = ({ checkpoint }: Tried): number => largest(checkpoint.episodes?.history.map(({ merit }) => merit) ?? [])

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
    _tag === 'NoValidation' && fail('TooLittleData', 'a search needs validation classes, and none can be spared')
  const asked = CANDIDATES.map((candidate) => ({ ...candidate, ...recipe.settings }))
  const candidates = [...new Map(asked.map((settings) => [JSON.stringify(settings), settings])).values()]
  const tried: Tried[] = []
  let failure: unknown
  for (const settings of candidates) {
    let checkpoint: Checkpoint = {}
    const watch = { ...options, onWarning, onCheckpoint: async (latest: Checkpoint) => void (checkpoint = latest) }
    try {
      await trainOnThreads(dataset, { ...recipe, method: unchosen, settings }, watch)
      tried.push({ settings, checkpoint })
      if (checkpoint.episodes === undefined) break
    } catch (error) {
      if (failureOf(error)._tag !== 'Diverged') throw error
      failure ??= error
    }
  }
  if (tried.length === 0) throw failure
  const { settings, checkpoint } = tried.reduce((best, next) => (meritOf(next) > meritOf(best) ? next : best))
  const quietly = { ...options, onEpoch: undefined }
  const { model, history } = await trainOnThreads(dataset, { ...recipe, settings }, quietly, checkpoint)
  const trainings = checkpoint.episodes ? candidates.length : 0
  return { model: withSearch(model, { ...(searchOf(model) as Search), trainings }), history, settings }
}
