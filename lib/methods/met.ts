import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import { numberSetting, type Settings } from '../core/model.js'
import { checkHead, encodedPrototypes, headOf, mapEncoded } from './head.js'
import { metTraining } from './met-training.js'
import type { Method } from './method.js'
import { checkTransform } from './transform-weights.js'

/** Algorithm 2, with some of the model's settings overridden. Eq. (13) averages over all of an episode's queries,
 * unless an `evr` is given, which fixes it as a classifier does. */
export const metVariant = (name: string, overrides: Settings): Method => ({
  name,
  transductive: false,
  training: metTraining,
  check: (model, width) =>
    pipe(
      checkTransform(model, width),
      E.chain(() => checkHead(model, width)),
    ),
  bind: (ops, parameters, { features }) => {
    const head = headOf(ops, { ...parameters, settings: { ...parameters.settings, ...overrides } })
    const items = head.encode(features)
    const take = (rows: readonly number[]): typeof items => mapEncoded(items, (part) => ops.gather(part, rows))
    return ({ ways, support, supportLabels, queries }) => {
      const P = encodedPrototypes(ops, take(support), supportLabels, ways)
      const asked = take(queries)
      const { evidence, nearest, score, transformed } = head.task(P)(asked)
      const evr = head.evr(evidence)
      const ratio = head.ratio(numberSetting(overrides, 'evr', 0) || evr)
      return {
        nearest,
        score: score(ratio),
        details: { evr, ratio },
        space: { queries: asked.rows, prototypes: transformed },
      }
    }
  },
})

export const met: Method = metVariant('met', {})

/** MET and its variants, for the list of all methods. */
export const metMethods: readonly Method[] = [
  met,
  metVariant('met-theorem', { score: 'theorem' }),
  metVariant('met-snatcher', { score: 'snatcher' }),
]
