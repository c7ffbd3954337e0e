// Every row of one matrix against every row of another, on a GPU where that repays moving them.
import type { Backend, Engine } from '../core/backend.js'
import { concatRows, sliceRows, type Tensor } from '../core/tensor.js'

/** A product may leave the backend if it has so many multiply-adds: in all, and for each number that is moved. */
const LARGE = { multiplyAdds: 2 ** 25, forEachNumber: 32 }

/** The most numbers in a factor or the result of one pass, which is half of WebGPU's default limit. */
const NUMBERS_IN_A_PASS = 2 ** 24

/** ‖a_i − b_j‖² as [m, n], for [m, d] and [n, d]. */
export const squaredDistancesOn = async (
  { backend, engine = backend }: { readonly backend: Backend; readonly engine?: Engine },
  a: Tensor,
  b: Tensor,
): Promise<Tensor> => {
  const [[m, d], [n]] = [a.shape, b.shape]
  const isLarge = m * n * d >= Math.max(LARGE.multiplyAdds, LARGE.forEachNumber * ((m + n) * d + m * n))
  const rows = Math.max(1, Math.floor(NUMBERS_IN_A_PASS / Math.max(n, d)))
  const passOn = async ({ evaluate }: Engine, from = 0): Promise<Tensor> => {
    const some = sliceRows(a, from, Math.min(from + rows, m))
    return (await evaluate((ops) => [ops.squaredDistances(ops.constant(some), ops.constant(b))]))[0]
  }
  const job = { kind: squaredDistancesOn, operations: 2 * m * n * d, threads: 1, sample: passOn }
  const chosen = isLarge ? await engine.choose(job) : backend
  const parts = [await passOn(chosen)]
  while (parts.length * rows < m) parts.push(await passOn(chosen, parts.length * rows))
  return parts.length === 1 ? parts[0] : concatRows(parts)
}
