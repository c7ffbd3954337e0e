// Classifiers of formats 1 and 2, in the terms of format 3.
import * as v from 'valibot'
import type { Named } from '../core/collections.js'
import type { Model } from '../core/model.js'
import { conform, Finite, Natural } from '../core/schema.js'
import { concatRows, type Tensor } from '../core/tensor.js'
import { presetOf } from '../met/transform-weights.js'
import type { Runtime } from './classifier.js'
import { usesRatio } from './scorers/head.js'

const Sample = v.optional(v.looseObject({ scores: v.array(Finite), far: Natural }))

const Earlier = v.looseObject({
  keep: Finite,
  aim: v.optional(v.string()),
  classes: v.array(v.unknown()),
  heldOutClasses: v.optional(v.array(v.looseObject({ count: Natural })), []),
  threshold: v.looseObject({}),
  known: Sample,
  strangers: Sample,
  ratio: Finite,
})

export interface Stored {
  readonly description: unknown
  readonly tensors: Named<Tensor>
}

export const migrated = ({ description, tensors }: Stored, model: Model, runtime: Runtime<never>): Stored => {
  const old = conform('BadClassifier', 'the metadata classifier', Earlier, description)
  const { keep, reject, aim, perClass, classes, threshold, evr, ratio } = old
  const { examples, 'held_out.known': held_out, 'held_out.unknown': unknown } = tensors
  const metric = old.metric ?? (presetOf(model) ? undefined : model.transformer ? 'adaptive' : 'euclidean')
  // These formats cannot tell a keep of 0.95 that was asked for from the default, but held-out examples speak for it.
  const wasAsked = aim === 'both' || (aim === undefined && (keep !== 0.95 || held_out !== undefined))
  const [known, strangers] = [old.known, old.strangers].map((s) => s && { ...s, count: s.scores.length + s.far })
  const isJoined = unknown?.shape.length === 2 && unknown.shape[1] === examples?.shape[1]
  return {
    tensors: { held_out, examples: isJoined ? concatRows([examples, unknown]) : examples },
    description: {
      ...{ ...old, metric, known, strangers, rates: old.rates ?? {} },
      aims: { keep: wasAsked ? keep : undefined, reject, balanced: aim === 'balanced', perClass },
      classes: unknown ? [...classes, { label: null, count: unknown.shape[0] }] : classes,
      heldOutClasses: old.heldOutClasses.filter(({ count }) => count > 0),
      threshold: { ...threshold, source: threshold.source === 'margin' ? 'leave-one-out' : threshold.source },
      tuning: metric === undefined && usesRatio({ model, runtime, tuning: {} }) ? { evr, ratio } : {},
      // Unknown examples only measured the threshold, so they teach from the first change on.
      opponents: 0,
    },
  }
}
