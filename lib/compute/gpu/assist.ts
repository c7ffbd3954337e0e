// A head reads values midway, so it runs synchronously, and a GPU answers later. So the head is stopped at each large
// product, and run again once the answer is there. It is pure, and what it does between products is cheap.
import { backendOf, type Engine, type Kernels } from '../../core/backend.js'
import { productOf, sizeOf, type Shape, type Transposes } from '../../core/shape.js'
import type { Tensor } from '../../core/tensor.js'

/** A product goes to the device if it has so many multiply-adds: in all, and for each number that is moved. */
const LARGE = { multiplyAdds: 2 ** 25, forEachNumber: 32 }

/** Later products stay where they are, lest running the work again cost more than they do. */
const MOST_PRODUCTS = 12

export const isLarge = (a: Shape, b: Shape, transposes?: Transposes): boolean => {
  const { shape, k } = productOf(a, b, transposes)
  const moved = sizeOf(a) + sizeOf(b) + sizeOf(shape)
  return sizeOf(shape) * k >= Math.max(LARGE.multiplyAdds, LARGE.forEachNumber * moved)
}

type Compute = Parameters<Engine['evaluate']>[0]

class Unanswered extends Error {
  readonly compute: Compute

  constructor(compute: Compute) {
    super('a product is waiting for the GPU')
    this.compute = compute
  }
}

export const assisting =
  (evaluate: Engine['evaluate']): NonNullable<Engine['assist']> =>
  async (backend, work) => {
    const answers: Tensor[] = []
    for (;;) {
      let asked = 0
      const assisted = <T>(ops: Kernels<T>): Kernels<T> => {
        const product = (name: 'matmul' | 'squaredDistances', a: T, b: T, transposes?: Transposes): T => {
          if (asked === MOST_PRODUCTS || !isLarge(ops.shape(a), ops.shape(b), transposes))
            return ops[name](a, b, transposes)
          if (asked < answers.length) return ops.constant(answers[asked++])
          const [left, right] = [ops.read(a), ops.read(b)]
          throw new Unanswered((device) => [device[name](device.constant(left), device.constant(right), transposes)])
        }
        return {
          ...ops,
          matmul: (a, b, transposes) => product('matmul', a, b, transposes),
          squaredDistances: (a, b) => product('squaredDistances', a, b, { transposeB: true }),
        }
      }
      try {
        return work(backendOf(backend.name, (compute) => backend.run((ops) => compute(assisted(ops)))))
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error
        answers.push(...(await evaluate(error.compute)))
      }
    }
  }
