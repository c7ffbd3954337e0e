// Learned evidence, from which Eq. (2) decides. The score is ln (vacuity / largest belief) = ln N − max ln e.
import { linear } from '../../core/layers.js'
import type { Watch } from '../../core/progress.js'
import { stack } from '../../core/rows.js'
import type { Tensor } from '../../core/tensor.js'
import { breathe, inChunks } from '../../core/work.js'
import { evidenceWeightsFor, fitEvidence, logEvidence, USUAL_SHARES } from '../../met/evidence/index.js'
import { argmax } from '../../met/prototype-scores.js'
import { fingerprintOf } from '../../models/provenance.js'
import { logit, lineThrough, type Quantiles } from '../samples.js'
import { readScores, rowsIn, type Fitted, type Scorer, type Setup, type Shot, type Support } from './scorer.js'

/** Log evidence under this says nothing of which class is the nearest, so distance tells that. */
const NEGLIGIBLE = -12

/** x − Σ (x·v) v for each row x, over the model's nuisances v. */
const unframed = ({ model: { nuisances = [] }, runtime }: Setup, features: Tensor): Tensor =>
  nuisances[0]?.length === features.shape[1]
    ? runtime.backend.run((ops) => {
        const [x, V] = [features, stack(nuisances)].map(ops.constant)
        return ops.read(ops.sub(x, ops.matmul(linear(ops, x, V), V)))
      })
    : features

const fit = async (setup: Setup, support: Support, watch: Watch): Promise<Fitted> => {
  const [{ backend }, N] = [setup.runtime, support.classes.length]
  const matrixOf = (shots: readonly Shot[]): Tensor => unframed(setup, stack(rowsIn(shots)))
  const steps = fitEvidence(backend.run, {
    classes: await inChunks(N, 1, watch, (n) => matrixOf(support.classes[n])),
    opponents: support.opponents.length > 0 ? matrixOf(support.opponents) : undefined,
    weights: setup.tuning.evidenceWeights ?? {},
  })
  let step = steps.next()
  for (; !step.done; step = steps.next()) await breathe(watch)
  const fitted = step.value
  return {
    name: 'evidential',
    score: (features, squaredDistances) => {
      const queries = unframed(setup, features)
      return backend.run((ops) => {
        const logE = logEvidence(ops, fitted, queries)
        const score = ops.sub(Math.log(N), ops.max(logE, -1))
        const squares = ops.constant(squaredDistances)
        const byDistance = ops.sub(NEGLIGIBLE, ops.div(squares, ops.add(ops.max(squares, -1, true), 1e-30)))
        const nearest = argmax(ops, ops.maximum(logE, byDistance))
        return readScores(ops, { evidence: ops.exp(logE), score, nearest })
      })
    },
  }
}

const quantilesIn = (usual?: Tensor): Quantiles | undefined => usual && lineThrough(USUAL_SHARES.map(logit), usual.data)

export const evidential: Scorer = {
  fit,
  tune: ({ model, runtime }, { classes: [[[{ features }]]] }) => ({
    evidenceWeights: evidenceWeightsFor(runtime.backboneName ?? fingerprintOf(model), features.length),
  }),
  usual: ({ tuning: { evidenceWeights = {} } }) => ({
    known: quantilesIn(evidenceWeights['usual.known']),
    strangers: quantilesIn(evidenceWeights['usual.strangers']),
  }),
  likeliest: 0,
}
