// Your own form of an operation, for `met bench --module examples/my-operations.js`.

/** @type {import('meta-evidential-transformer/bench').Implementations} */
export default {
  // ‖x − p‖² as ‖x‖² + ‖p‖² − 2 x · p, with the prototypes' norms computed ahead.
  distance: ({ queries, prototypes }, { queries: Q, ways: N, width: d }) => {
    const [X, P] = [queries.data, prototypes.data]
    const norms = Array.from({ length: N }, (_, n) => dot(P, n * d, P, n * d, d))
    return () => {
      const distances = new Float32Array(Q * N)
      for (let j = 0; j < Q; j++) {
        const norm = dot(X, j * d, X, j * d, d)
        for (let n = 0; n < N; n++) distances[j * N + n] = norm + norms[n] - 2 * dot(X, j * d, P, n * d, d)
      }
      return [distances]
    }
  },
}

function dot(a, fromA, b, fromB, length) {
  let sum = 0
  for (let i = 0; i < length; i++) sum += a[fromA + i] * b[fromB + i]
  return sum
}
