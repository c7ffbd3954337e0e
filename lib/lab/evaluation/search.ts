import { withoutAbsent } from '../../core/collections.js'
import type { Model, Settings } from '../../core/model.js'
import { prefixed, under } from '../prefixed.js'

/** What was tried on the validation classes for a model. `start` and `end` are its mean of accuracy and AUROC there. */
export interface Search {
  readonly trainings: number
  /** How many test-time settings were tried afterwards. */
  readonly choices: number
  readonly start?: number
  readonly end?: number
  /** The optimiser, rate and epoch that were kept. */
  readonly kept?: string
}

/** A model file holds its search among its training settings, under these names. */
const PREFIX = 'search.'

export const withSearch = (model: Model, search: Search): Model => ({
  ...model,
  training: { ...model.training, ...prefixed(PREFIX, withoutAbsent({ ...search }) as Settings) },
})

export const searchOf = ({ training = {} }: Model): Search | undefined =>
  `${PREFIX}trainings` in training ? (under(PREFIX, training) as unknown as Search) : undefined

/** The best of many noisy scores is a little above the first by luck alone. */
const LEAST_GAIN = 0.25

export const didNotLearn = ({ start, end }: Search): boolean =>
  start !== undefined && end !== undefined && end - start < LEAST_GAIN

export const verdictOn = ({ start = 0, end = 0 }: Search): string =>
  `on the validation classes it ended ${end < start ? 'below' : `within ${LEAST_GAIN} points of`} its start`
