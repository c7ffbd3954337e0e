import type { Method } from '../core/method.js'
import { parseSettings } from '../core/settings.js'
import { encodedPrototypes, itemsOf } from './encoded.js'
import { checkTrainedHead, headOf } from './head.js'
import { MET_METHODS } from './settings.js'
import { metTraining } from './training.js'
import { refined, TRANSDUCTIVE_CHOICES, TRANSDUCTIVE_SETTINGS } from './transductive.js'
import { VARIANTS } from './variants.js'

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
