import { fail } from '../core/failure.js'
import type { Ops } from '../core/ops.js'
import { tensor } from '../core/tensor.js'
import { checkClasses } from './classes.js'

/**
 * Eq. (4) and (5), the prototypes: p_n is the mean of F(x) over the support of class n, and P stacks them.
 * @param support - Features [S, d].
 * @param labels - The class of each row. Classes may differ in size, but each needs a row.
 * @returns P, shape [N, d].
 */
export const prototypes = <T>(
  { constant, div, scatter, shape }: Ops<T>,
  support: T,
  labels: readonly number[],
  N: number,
): T => {
  checkClasses('labels', labels, N, shape(support)[0])
  const counts = new Float64Array(N)
  for (const label of labels) counts[label] += 1
  if (counts.includes(0))
    fail('BadOptions', `labels has no ${counts.indexOf(0)}, but each of the ${N} classes needs a row`, {
      field: 'labels',
    })
  return div(scatter(support, labels, N), constant(tensor([N, 1], counts)))
}

/**
 * Eq. (8), the altered prototypes: for each query j, P with row c_j replaced by F(x_j).
 * @param P - [N, d]. Rows that are already projected can be swapped just as well.
 * @param queries - [Q, d].
 * @param nearest - c_j for each query.
 * @returns P_a, shape [Q, N, d].
 */
export const alteredPrototypes = <T>(ops: Ops<T>, P: T, queries: T, nearest: readonly number[]): T => {
  const { concat, gather, reshape, shape } = ops
  const [N, d] = shape(P)
  checkClasses('nearest', nearest, N, shape(queries)[0])
  const rows: number[] = []
  nearest.forEach((c, j) => {
    for (let n = 0; n < N; n++) rows.push(n === c ? N + j : n)
  })
  return reshape(gather(concat([P, queries]), rows), [nearest.length, N, d])
}
