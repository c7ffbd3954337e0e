/**
 * MET and the baselines behind one interface, and the paper's protocol on one thread. Implement `Method` to put a
 * method of your own through it.
 * @module meta-evidential-transformer/methods
 */
import { asOutcome } from '../core/public-call.js'
import * as pools from '../data/pool.js'
import * as builtIn from '../lab/baselines/methods.js'
import * as tally from '../lab/evaluation/tally.js'

export type { Dataset, Split } from '../core/dataset.js'
export { UNKNOWN, type Episode } from '../core/episode.js'
export { defineMethod, type Method, type Training } from '../core/method.js'
export { NO_MODEL } from '../core/model.js'
export { choice, flag, positive, real, trainingOnly, whole } from '../core/settings.js'
export { catalogueOf } from '../data/catalogue.js'
export { methods } from '../lab/baselines/methods.js'
export type { Measured } from '../lab/evaluation/tally.js'
export type { Contender, Trial } from '../lab/evaluation/trial.js'
export type { Recipe } from '../lab/training/recipe.js'
export { knownCrossEntropy } from '../met/prototype-scores.js'

/** The classes of one part of a split. With no split, every class belongs to the part and may play either role. */
export const classPool = /* @__PURE__ */ asOutcome(pools.classPool)

/** The paper's protocol for one method, on this thread. The same trial gives every method the same episodes. */
export const evaluate = /* @__PURE__ */ asOutcome(tally.evaluate)

/** One of `methods`. */
export const methodNamed = /* @__PURE__ */ asOutcome(builtIn.methodNamed)
