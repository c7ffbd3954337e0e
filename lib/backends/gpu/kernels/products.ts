import { distancesShape, productOf, type Transposes } from '../../../core/shape.js'
import type { Lazy } from '../graph.js'
import { contract } from './contraction.js'

export const matmul = (a: Lazy, b: Lazy, transposes: Transposes = {}): Lazy => {
  const { batches, m, k, n, shared, shape } = productOf(a.shape, b.shape, transposes)
  const [rowStep, leftStep] = transposes.transposeA ? [1, m] : [k, 1]
  const [rightStep, columnStride] = transposes.transposeB ? [1, k] : [n, 1]
  const { step } = contract({
    rows: { batch: batches, row: m },
    operands: { a },
    right: { value: b, shape: [shared ? 1 : batches, k], strides: [k * n, rightStep], columns: n, columnStride },
    loops: ({ number }, accumulate) => {
      const left = number('a', `whole(batch) * ${m * k} + whole(row) * ${rowStep} + p * ${leftStep}`)
      return `for (let p = 0; p < ${k}; p++) { ${accumulate(left, shared ? 'p' : `whole(batch) * ${k} + p`)} }`
    },
  })
  return { shape, step }
}

export const squaredDistances = (a: Lazy, b: Lazy): Lazy => {
  const [m, n] = distancesShape(a.shape, b.shape)
  const [, d] = a.shape
  return contract({
    rows: { row: m },
    operands: { a },
    right: { value: b, shape: [d], strides: [1], columns: n, columnStride: d },
    summand: (u, v) => `(${u} - ${v}) * (${u} - ${v})`,
    loops: ({ number }, accumulate) =>
      `for (let p = 0; p < ${d}; p++) { ${accumulate(number('a', `whole(row) * ${d} + p`), 'p')} }`,
  })
}
