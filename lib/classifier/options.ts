// The checks on what `enrol` and `calibrate` are asked for.
import { wasm } from '../compute/wasm/index.js'
import { fail } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { METRICS, type Enrolment, type Metric, type Runtime } from './classifier.js'

/** The share of known queries to keep unless another is asked for. */
export const DEFAULT_KEEP = 0.95

/** What the threshold is for. With none of these, it is to keep 95% of known queries. */
export interface Aims {
  /** The share of known queries to keep, between 0 and 1. */
  readonly keep?: number
  /** The share of strangers to turn away. If `keep` is given too and both cannot be had, this one holds. */
  readonly reject?: number
  /** Makes the two error rates equal. */
  readonly balanced?: boolean
}

export const runtimeOf = <I>({ backend = wasm, engine, backbone }: Partial<Runtime<I>>): Runtime<I> =>
  typeof backend?.run === 'function'
    ? { backend, engine, backbone }
    : fail('BadBackend', 'backend is not a backend: pass the object, such as the export wasm', { field: 'backend' })

export const checkModel = (model: Model): Model =>
  typeof model?.weights === 'object'
    ? model
    : fail('BadModel', 'model is not a model: pass the unwrapped result of loadModel or modelFromBytes', {
        field: 'model',
      })

export const checkMetric = (metric: Metric): Metric =>
  METRICS.includes(metric)
    ? metric
    : fail('BadOptions', `metric is ${JSON.stringify(metric)}, but must be one of ${METRICS.join(', ')}`, {
        field: 'metric',
      })

const checkShare = (tag: 'BadKeep' | 'BadOptions', field: string, share: number | undefined): void => {
  if (share === undefined || (typeof share === 'number' && share > 0 && share < 1)) return
  fail(tag, `${field} is ${share}, but must be a share between 0 and 1, such as 0.95`, { field })
}

/** The aims as an enrolment holds them. They replace its own, and are empty if none is given. */
export const aimOf = ({ keep, reject, balanced }: Aims): Partial<Pick<Enrolment, 'keep' | 'reject' | 'aim'>> => {
  checkShare('BadKeep', 'keep', keep)
  checkShare('BadOptions', 'reject', reject)
  if (balanced !== undefined && typeof balanced !== 'boolean') {
    fail('BadOptions', `balanced is ${JSON.stringify(balanced)}, but must be true or false`, { field: 'balanced' })
  }
  if (balanced && (keep ?? reject) !== undefined) {
    fail('BadOptions', 'a balanced threshold sets both rates itself, so leave out keep and reject', {
      field: 'balanced',
    })
  }
  if (balanced) return { aim: 'balanced', reject: undefined }
  if (reject !== undefined) return keep === undefined ? { aim: 'reject', reject } : { aim: 'both', keep, reject }
  return keep === undefined ? {} : { aim: undefined, keep, reject: undefined }
}
