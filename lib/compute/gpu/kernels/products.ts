import type { Ops } from '../../../core/ops.js'
import { distancesShape, productOf, type Shape, type Transposes } from '../../../core/shape.js'
import { resident, type Lazy } from '../graph.js'
import { contract, type Contraction, type Factor } from './contraction.js'

interface Options extends Transposes, Pick<Contraction, 'summand' | 'finish'> {
  /** Lets `b`, which is one matrix, be kept as half floats. */
  readonly mayRound?: boolean
}

/** A matrix product, or any other sum over pairs of numbers from its factors. */
export type Multiply = (a: Lazy, b: Lazy, options: Options) => Lazy

export const rightFactor = (a: Shape, b: Lazy, transposes: Transposes): Factor => {
  const { batches, k, n, shared } = productOf(a, b.shape, transposes)
  return {
    value: b,
    shape: [shared ? 1 : batches, k, n],
    strides: [k * n, ...(transposes.transposeB ? [1, k] : [n, 1])],
  }
}

export const narrowProduct: Multiply = (a, b, options) => {
  const { batches, m, k, shared, shape } = productOf(a.shape, b.shape, options)
  const [rowStep, leftStep] = options.transposeA ? [1, m] : [k, 1]
  const { step } = contract({
    ...options,
    rows: { batch: batches, row: m },
    operands: { a },
    right: rightFactor(a.shape, b, options),
    loops: (accumulate) => {
      const left = `a[whole(batch) * ${m * k} + whole(row) * ${rowStep} + p * ${leftStep}]`
      return `for (let p = 0; p < ${k}; p++) { ${accumulate(left, shared ? 'p' : `whole(batch) * ${k} + p`)} }`
    },
  })
  return { shape, step }
}

export const productsBy = (multiply: Multiply): Pick<Ops<Lazy>, 'matmul' | 'squaredDistances' | 'dense'> => ({
  matmul: (a, b, transposes = {}) => multiply(a, b, transposes),
  squaredDistances: (a, b) => ({
    shape: distancesShape(a.shape, b.shape),
    step: multiply(a, b, { transposeB: true, summand: (u, v) => `(${u} - ${v}) * (${u} - ${v})` }).step,
  }),
  dense: (x, { weight, bias, precision }) =>
    multiply(x, resident(weight), {
      transposeB: true,
      mayRound: precision !== 'float32',
      finish: {
        operands: { bias: resident(bias) },
        statements: (total, column) => `${total} += bias[${column}];`,
      },
    }),
})
