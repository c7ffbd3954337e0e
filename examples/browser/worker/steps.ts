// MET exactly as printed, on a project's features. The models' own scores do not depend on ε, and this one does.
import { enrol, explain, listExamples, tensor, toRows, wasm } from 'meta-evidential-transformer'
import type { Classifier, Explanation, Model, Tensor } from 'meta-evidential-transformer'
import { prototypes } from 'meta-evidential-transformer/equations'
import { plainly } from './plain.js'

export interface Steps extends Explanation {
  readonly classes: readonly string[]
  readonly prototypes: readonly number[][]
  readonly query: readonly number[]
}

const scaledIdentity = (d: number, scale: number): Tensor =>
  tensor(
    [d, d],
    Float32Array.from({ length: d * d }, (_, at) => (at % (d + 1) === 0 ? scale : 0)),
  )

/** Nothing is trained: with these weights a row attends to another by the softmax of twice their cosine. */
const paperModel = (d: number, epsilon: number): Model => ({
  preset: 'paper',
  settings: { epsilon },
  weights: {
    'slf_attn.w_qs.weight': scaledIdentity(d, 2 / Math.sqrt(d)),
    'slf_attn.w_ks.weight': scaledIdentity(d, 1),
    'slf_attn.w_vs.weight': scaledIdentity(d, 1),
  },
})

const matrixOf = (rows: readonly ArrayLike<number>[]): Tensor =>
  tensor(
    [rows.length, rows[0].length],
    rows.flatMap((row) => Array.from(row)),
  )

/** Eq. (12) compares a query with prototypes that have been through LayerNorm, so all features are put on that scale. */
const normalised = (rows: readonly ArrayLike<number>[]): number[][] =>
  toRows(wasm.run(({ constant, layerNorm, read }) => read(layerNorm(constant(matrixOf(rows))))))

/** The steps of Algorithm 2 for any query, with the threshold that this ε gives. */
export const stepsFor = async (own: Classifier, epsilon: number): Promise<(query: Float32Array) => Promise<Steps>> => {
  const { classes } = own
  const examples = listExamples(own).flatMap(({ label, features }) => (label === null ? [] : [{ label, features }]))
  const rows = normalised(examples.map(({ features }) => features))
  const labels = examples.map(({ label }) => classes.indexOf(label))
  const P = wasm.run((ops) => toRows(ops.read(prototypes(ops, ops.constant(matrixOf(rows)), labels, classes.length))))
  const labelled = examples.map(({ label }, at) => [label, [rows[at]]] as const)
  const met = plainly(await enrol(labelled, { model: paperModel(rows[0].length, epsilon) }))
  return async (features) => {
    const [query] = normalised([features])
    return { ...plainly(await explain(met, query)), classes, prototypes: P, query }
  }
}
