// Each function of the `ndarray` entry against the loops that one would write instead, at `met bench`'s default sizes.
// Each time is the least of 40 short rounds. Ours come from the build, as tsx slows every closure by naming it.
// Usage: npm run bench:ndarray -- [--float64] [NAME…]. It exits 1 if one takes over twice as long.
import { plainLoops } from 'meta-evidential-transformer/bench'
import * as met from 'meta-evidential-transformer/ndarray'
import ndarray from 'ndarray'
import { noise } from '../lib/bench/inputs.js'
import { DEFAULT_SIZES, inputsOf, type OperationName } from '../lib/bench/operations.js'
import { mapNamed, range, type Named } from '../lib/core/collections.js'
import { digamma, logGamma } from '../lib/core/special.js'
import type { Tensor } from '../lib/core/tensor.js'

import { checkAgreement } from './measure.js'

const { queries: Q, ways: N, width: d } = DEFAULT_SIZES
const Store = process.argv.includes('--float64') ? Float64Array : Float32Array
const asArray = ({ data, shape }: Tensor): ndarray.NdArray<Float32Array | Float64Array> =>
  ndarray(Store.from(data), [...shape])
const arraysOf = (name: OperationName): Named<ReturnType<typeof asArray>> =>
  mapNamed(inputsOf(name, DEFAULT_SIZES), asArray)

type Numbers = ArrayLike<number>

/** The plain loop of `met bench`, on the same numbers as ours. */
const plain = (name: OperationName, inputs: Named<Tensor>, output = 0): (() => Numbers) => {
  const call = plainLoops[name]?.(inputs, DEFAULT_SIZES) as () => readonly Numbers[]
  return () => call()[output]
}

const [support, head, pairs, cross] = (['prototypes', 'attention', 'distance', 'cross-attention'] as const).map(
  arraysOf,
)
const weights = { query: head.query, key: head.key, value: head.value }
const [labels, c] = [Array.from(support.labels.data), Array.from(cross.nearest.data)]
const [{ evidence: e }, sets, distances] = [
  arraysOf('evr'),
  asArray(noise('sets', [Q, N, d])),
  plain('distance', pairs),
]
const squaredDistances = { shape: e.shape, data: e.data.map((x: number) => 1 / x ** 2) }

const alteredLoop = (): Numbers => {
  const out = new Float64Array(Q * N * d)
  for (let j = 0; j < Q; j++) {
    out.set(pairs.prototypes.data, j * N * d)
    out.set(pairs.queries.data.subarray(j * d, (j + 1) * d), (j * N + c[j]) * d)
  }
  return out
}

const attentionLoop = (): Numbers => {
  const dots = (a: Numbers, b: Numbers, n: number): Float64Array => {
    const out = new Float64Array(N * n)
    for (let i = 0; i < N; i++)
      for (let j = 0; j < n; j++) {
        let sum = 0
        for (let p = 0; p < d; p++) sum += a[i * d + p] * b[j * d + p]
        out[i * n + j] = sum
      }
    return out
  }
  const P = head.prototypes.data
  const A = dots(dots(P, head.query.data, d), dots(P, head.key.data, d), N).map((x) => Math.exp(x / Math.sqrt(d)))
  return A.map((x, at) => x / A.subarray(at - (at % N), at - (at % N) + N).reduce((a, b) => a + b))
}

const setDistanceLoop = (): Numbers => {
  const [U, V, out] = [sets.data, pairs.prototypes.data, new Float64Array(Q)]
  for (let row = 0; row < Q * N; row++) {
    let sum = 0
    for (let p = 0, from = (row % N) * d; p < d; p++) sum += (U[row * d + p] - V[from + p]) ** 2
    out[Math.floor(row / N)] += Math.sqrt(sum) / N
  }
  return out
}

const lossLoop = (classes: readonly number[]) => (): Numbers => {
  let loss = 0
  for (let j = 0; j < Q; j++) {
    let S = N
    for (let n = 0; n < N; n++) S += e.data[j * N + n]
    if (classes[j] >= 0) loss += Math.log(S) - Math.log(e.data[j * N + classes[j]] + 1)
    else {
      const shared = digamma(S)
      loss += logGamma(S) - logGamma(N)
      for (let at = j * N; at < (j + 1) * N; at++)
        loss += e.data[at] * (digamma(e.data[at] + 1) - shared) - logGamma(e.data[at] + 1)
    }
  }
  return [loss]
}

const nearestLoop = (): Numbers => {
  const D = distances()
  return range(Q).map((j) => range(N).reduce((best, n) => (D[j * N + n] < D[j * N + best] ? n : best)))
}

const [opponents, mixed] = [c.map(() => -1), c.map((n, j) => (j % 2 ? -1 : n))]

const PAIRS: Named<readonly [() => Numbers, () => Numbers]> = {
  prototypes: [() => met.prototypes(labels)(support.support).data, plain('prototypes', support)],
  attention: [() => met.attention(weights)(head.prototypes).data, attentionLoop],
  transform: [() => met.transform(weights)(head.prototypes).data, plain('attention', head)],
  evidence: [
    () => met.evidence(pairs.queries)(pairs.prototypes).data,
    () => (distances() as Float32Array).map((x) => 1 / Math.sqrt(x)),
  ],
  nearest: [() => met.nearest(pairs.queries)(pairs.prototypes), nearestLoop],
  opinion: [() => met.opinion(e).belief.data, plain('evidence', { squaredDistances }, 2)],
  alteredPrototypes: [() => met.alteredPrototypes(pairs.queries, c)(pairs.prototypes).data, alteredLoop],
  setDistance: [() => met.setDistance(pairs.prototypes)(sets).data, setDistanceLoop],
  evr: [() => [met.evr(e)], plain('evr', { evidence: e })],
  crossAttention: [() => met.crossAttention(c, 2)(cross.attention).data, plain('cross-attention', cross)],
  closedSetLoss: [() => [met.closedSetLoss(c)(e)], lossLoop(c)],
  openSetLoss: [() => [met.openSetLoss(e)], lossLoop(opponents)],
  loss: [() => [met.loss(mixed)(e)], lossLoop(mixed)],
}

/** Microseconds of this process's CPU for one call, so that other work on the machine counts for little. */
const microseconds = (call: () => unknown): number => {
  const begun = process.cpuUsage()
  for (let calls = 0, batch = 1; ; batch *= 2) {
    for (let at = 0; at < batch; at++) call()
    const { user, system } = process.cpuUsage(begun)
    calls += batch
    if (user + system > 10_000) return (user + system) / calls
  }
}

const ROUNDS = 40
const asked = process.argv.filter((word) => word in PAIRS)
for (const [name, [ours, loop]] of Object.entries(PAIRS).filter(
  ([name]) => asked.length === 0 || asked.includes(name),
)) {
  checkAgreement(name, ours(), loop())
  const rounds = range(ROUNDS).map(() => [microseconds(ours), microseconds(loop)])
  const [own, theirs] = [0, 1].map((side) => Math.min(...rounds.map((round) => round[side])))
  console.log(
    `${name.padEnd(18)} ${own.toFixed(1).padStart(9)} µs  ${theirs.toFixed(1).padStart(9)} µs  ${(own / theirs).toFixed(2)}×`,
  )
  if (own > 2 * theirs) process.exitCode = 1
}
