// The checks on what `enrol` and `calibrate` are asked for.
import { wasm } from '../compute/wasm/index.js'
import { checksumOf } from '../core/bytes/checksum.js'
import { withoutAbsent } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { presetOf } from '../met/transform-weights.js'
import { METRICS, type Aims, type Metric, type Runtime } from './classifier.js'
import { DEFAULT_KEEP } from './threshold.js'

export const runtimeOf = <I>({ backend = wasm, engine, backbone, backboneName }: Partial<Runtime<I>>): Runtime<I> => {
  if (typeof backend?.run !== 'function')
    fail('BadBackend', 'backend is not a backend: pass the object, such as the export wasm', { field: 'backend' })
  if (backboneName !== undefined && typeof backboneName !== 'string')
    fail('BadOptions', 'backboneName must be a string', { field: 'backboneName' })
  return { backend, engine, backbone, backboneName }
}

/** Any further training moves the first number of some tensor. */
const isShippedDrawings = ({ weights }: Model): boolean =>
  checksumOf(
    Object.keys(weights)
      .sort()
      .map((name) => weights[name].data[0]),
    [],
  ) === '145c0f69'

/** A trained head keeps its own score, but for that of `drawings`, on which the learned evidence does better. */
export const defaultMetric = (model: Model): Metric | undefined =>
  presetOf(model) === undefined || isShippedDrawings(model) ? 'evidential' : undefined

export const checkModel = (model: Model): Model => {
  const message = 'model is not a model: pass the unwrapped result of loadModel or modelFromBytes'
  return typeof model?.weights === 'object' ? model : fail('BadModel', message, { field: 'model' })
}

export const checkMetric = (metric: Metric): Metric => {
  const message = `metric is ${JSON.stringify(metric)}, but must be one of ${METRICS.join(', ')}`
  return METRICS.includes(metric) ? metric : fail('BadOptions', message, { field: 'metric' })
}

const checkShare = (tag: 'BadKeep' | 'BadOptions', field: string, share: number | undefined): void => {
  if (share === undefined || (typeof share === 'number' && share > 0 && share < 1)) return
  fail(tag, `${field} is ${share}, but must be a share between 0 and 1, such as 0.95`, { field })
}

/** The aims that are given, checked. */
export const aimsOf = ({ keep, reject, balanced, perClass }: Aims): Aims => {
  const refuse = (field: string, message: string): never => fail('BadOptions', message, { field })
  checkShare('BadKeep', 'keep', keep)
  checkShare('BadOptions', 'reject', reject)
  if (balanced !== undefined && typeof balanced !== 'boolean')
    refuse('balanced', `balanced is ${JSON.stringify(balanced)}, but must be true or false`)
  if (balanced && (keep ?? reject) !== undefined)
    refuse('balanced', 'a balanced threshold sets both rates itself, so leave out keep and reject')
  if (perClass && (balanced || reject !== undefined))
    refuse('perClass', 'a threshold for each class goes with keep, and not with reject or balanced')
  return withoutAbsent({
    keep: keep ?? (perClass ? DEFAULT_KEEP : undefined),
    reject,
    balanced: balanced || undefined,
    perClass: perClass ? true : undefined,
  })
}
