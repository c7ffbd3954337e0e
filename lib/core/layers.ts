import type { Ops } from './ops.js'
import { normals, uniformAt, type Key } from './random.js'
import { sizeOf, type Shape } from './shape.js'
import { oneHot, tensor, type Tensor } from './tensor.js'

/** Float32 weights drawn from N(0, deviation²). */
export const randomWeights = (key: Key, shape: Shape, deviation: number): Tensor =>
  tensor(shape, new Float32Array(normals(key, sizeOf(shape)).map((z) => z * deviation)))

/** x Wᵀ, for weights stored as [out, in]. */
export const linear = <T>({ matmul }: Ops<T>, x: T, W: T): T => matmul(x, W, { transposeB: true })

/** Zeroes each element with probability `rate` and scales up the rest. Without a key, as in inference, does nothing. */
export const dropout = <T>({ constant, mul, shape }: Ops<T>, x: T, rate: number, key?: Key): T => {
  if (key === undefined) return x
  const mask = new Float32Array(sizeOf(shape(x)))
  for (let at = 0; at < mask.length; at++) mask[at] = uniformAt(key, at) < rate ? 0 : 1 / (1 - rate)
  return mul(x, constant(tensor(shape(x), mask)))
}

/** The mean softmax cross-entropy of logits [rows, classes]. */
export const crossEntropy = <T>(ops: Ops<T>, logits: T, labels: readonly number[]): T => {
  const { constant, logSumExp, mean, mul, shape, sub, sum } = ops
  const y = constant(oneHot(labels, shape(logits)[1]))
  return mean(sub(logSumExp(logits), sum(mul(y, logits), -1)), 0)
}
