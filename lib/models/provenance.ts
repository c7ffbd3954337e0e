// Features of two backbones can have one width and nothing else in common, so files record which backbone made them.
import { isBackboneWeight } from '../vision/backbones/backbone.js'
import { encoderOf } from '../vision/backbones/embed.js'
import { fileOf, type Dataset } from '../core/dataset.js'
import { fail, ifAccepted } from '../core/failure.js'
import { FRAMINGS, type Model } from '../core/model.js'
import type { Tensor } from '../core/tensor.js'
import { checksumOf } from '../core/bytes/checksum.js'
import { toHalf } from '../core/bytes/half.js'

/** Training moves every weight, so a few of each tensor tell two backbones apart. */
const SAMPLED = 16

/** In half precision, so that saving a model at half the size leaves it the same model. */
const sampleOf = ({ data }: Tensor): number[] => Array.from(data.subarray(0, SAMPLED), (x) => toHalf(Math.fround(x)))

/** A name for the features that a model makes, or was fitted to, such as `dinov2 at 224 pixels (1f0c59a2)`. */
export const fingerprintOf = (model: Model): string | undefined => {
  const encoder = ifAccepted(() => encoderOf(model))
  if (encoder === undefined) return model.madeBy
  const { backbone, preprocessing } = encoder
  const { size, mean, std, resize = size, filter = 'bilinear', framing = 'centre' } = preprocessing
  const reading = [mean, std, resize, filter, framing, model.mirror === true, model.pooling]
  const names = Object.keys(model.weights).filter(isBackboneWeight).sort()
  const samples = names.map((name) => sampleOf(model.weights[name]))
  const seen = framing === 'whole' ? ' on whole pictures' : ''
  return `${backbone.name}${seen} at ${size} pixels (${checksumOf([reading, samples], [])})`
}

/** A bare backbone, framing pictures as they were framed for a set of its features. A head stays with its own framing. */
export const framedLike = (model: Model, dataset: Dataset): Model => {
  const { preprocessing, weights } = model
  const isBare = preprocessing !== undefined && Object.keys(weights).every(isBackboneWeight)
  if (dataset.kind !== 'features' || dataset.madeBy === undefined || !isBare) return model
  const others = FRAMINGS.map((framing) => ({ ...model, preprocessing: { ...preprocessing, framing } }))
  return [model, ...others].find((framed) => fingerprintOf(framed) === dataset.madeBy) ?? model
}

/** Refuses features that are known to come from another backbone than the model's. */
export const checkProvenance = (model: Model, dataset: Dataset): void => {
  if (dataset.kind !== 'features' || dataset.madeBy === undefined) return
  const expected = fingerprintOf(model) ?? dataset.madeBy
  if (expected === dataset.madeBy) return
  const [path, remedy] = [fileOf(dataset), 'embed the pictures again with that model']
  const found = JSON.stringify(dataset.madeBy.slice(0, 80))
  fail('WrongModel', `${path}: its features were made by ${found}, but those of "${expected}" are needed: ${remedy}`, {
    path,
  })
}
