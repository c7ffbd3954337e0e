import type { Named } from '../core/collections.js'
import type { Method } from '../core/method.js'
import type { Model, Settings } from '../core/model.js'
import { parseSettings } from '../core/settings.js'
import { encodedPrototypes, itemsOf } from './encoded.js'
import { checkTrainedHead, headOf } from './head.js'
import { TRANSDUCTIVE_SETTINGS } from './settings.js'
import { metTraining } from './training.js'
import { refined, TRANSDUCTIVE_CHOICES } from './transductive.js'
import { VARIANTS } from './variants.js'

/** `practical` blends scores, so a method that names one switches the others off. */
export const scoreAlone = (score: string): Settings => ({ score, vacuityWeight: 0, setWeight: 1 })

/** MET's methods by name, each with what it overrides of a model's settings. */
const MET_METHODS: Named<{ readonly overrides?: Settings; readonly transductive?: boolean }> = {
  met: {},
  'met-algorithm': { overrides: scoreAlone('algorithm') },
  'met-theorem': { overrides: scoreAlone('theorem') },
  'met-snatcher': { overrides: scoreAlone('snatcher') },
  'met-transductive': { transductive: true },
}

export const isTrainedByMet = ({ method = '' }: Model): boolean => Object.hasOwn(MET_METHODS, method)

/** Algorithm 2 as a method. Eq. (13) averages over all of an episode's queries, unless `evr` fixes it as a classifier does. */
export const metMethod = (
  name: string,
  { overrides, transductive = false, evr: fixedEvr }: (typeof MET_METHODS)[string] & { readonly evr?: number },
): Method => ({
  name,
  transductive,
  overrides,
  settings: (preset = 'paper') => ({ ...VARIANTS[preset].settings, ...(transductive && TRANSDUCTIVE_SETTINGS) }),
  check: checkTrainedHead,
  bind: (ops, parameters, { features }) => {
    const settings = { ...parameters.settings, ...overrides }
    const head = headOf(ops, { ...parameters, settings })
    const table = head.encode(features)
    return (episode) => {
      const [support, asked] = itemsOf(ops, table, episode)
      const [P, queries] = transductive
        ? refined(ops, head, parseSettings(TRANSDUCTIVE_SETTINGS, settings), episode, support, asked)
        : [encodedPrototypes(ops, support, episode), asked]
      const { evidence, nearest, score, transformed } = head.task(P)(queries)
      const evr = head.evr(evidence)
      const ratio = head.ratio(fixedEvr ?? evr)
      const space = { queries: queries.rows, prototypes: transformed }
      return { nearest, score: score(ratio), details: { evr, ratio }, space }
    }
  },
  training: metTraining(transductive ? TRANSDUCTIVE_CHOICES : []),
})

export const metMethods: readonly Method[] = Object.entries(MET_METHODS).map(([name, mode]) => metMethod(name, mode))

export const [met] = metMethods
