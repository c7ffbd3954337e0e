import { numberSetting, type Settings } from '../core/model.js'
import { checkTrainedHead, encodedPrototypes, headOf, mapEncoded } from './head.js'
import { metTraining } from './training.js'
import { refined, TRANSDUCTIVE_CHOICES } from './transductive.js'
import type { Method } from '../core/method.js'

/**
 * Algorithm 2, with some of the model's settings overridden. Eq. (13) averages over all of an episode's queries,
 * unless an `evr` is given, which fixes it as a classifier does.
 */
export const metVariant = (name: string, overrides: Settings, transductive = false): Method => ({
  name,
  transductive,
  training: transductive
    ? { ...metTraining, choices: (model) => [...(metTraining.choices?.(model) ?? []), ...TRANSDUCTIVE_CHOICES] }
    : metTraining,
  check: checkTrainedHead,
  bind: (ops, parameters, { features }) => {
    const settings = { ...parameters.settings, ...overrides }
    const head = headOf(ops, { ...parameters, settings })
    const items = head.encode(features)
    return (episode) => {
      const { ways, supportLabels: labels } = episode
      const [support, asked] = [episode.support, episode.queries].map((rows) =>
        mapEncoded(items, (part) => ops.gather(part, rows)),
      )
      const [P, queries] = transductive
        ? refined(ops, head, settings, { support, labels, ways, queries: asked })
        : [encodedPrototypes(ops, support, labels, ways), asked]
      const { evidence, nearest, score, transformed } = head.task(P)(queries)
      const evr = head.evr(evidence)
      const ratio = head.ratio(numberSetting(overrides, 'evr', 0) || evr)
      return {
        nearest,
        score: score(ratio),
        details: { evr, ratio },
        space: { queries: queries.rows, prototypes: transformed },
      }
    }
  },
})

export const met: Method = metVariant('met', {})

/** `practical` blends scores; a variant that names one gets that alone. */
export const SET_SCORE_ALONE = { vacuityWeight: 0, setWeight: 1 }

/** MET and its variants, for the list of all methods. */
export const metMethods: readonly Method[] = [
  met,
  metVariant('met-algorithm', { score: 'algorithm', ...SET_SCORE_ALONE }),
  metVariant('met-theorem', { score: 'theorem', ...SET_SCORE_ALONE }),
  metVariant('met-snatcher', { score: 'snatcher', ...SET_SCORE_ALONE }),
  metVariant('met-transductive', {}, true),
]
