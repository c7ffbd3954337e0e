import { chunksOf, range } from '../core/collections.js'
import { UNKNOWN } from '../core/episode.js'
import { fail } from '../core/failure.js'
import { normals, sample, shuffled, split, type Key } from '../core/random.js'
import type { Case, Matrix, Vector } from './case.js'
import { checkSizes } from './parse.js'

/** What is left out is drawn from the key. */
export interface CaseOptions {
  readonly preset?: Case['preset']
  readonly ways?: number
  /** Support rows in each class. By default the classes differ. */
  readonly shots?: number
  /** Queries in all. Every second one is unknown. */
  readonly queries?: number
  readonly width?: number
  /** The size of a typical feature. */
  readonly scale?: number
}

const MOST_SHOTS = 100

/** Five digits keep a file readable, and every language parses them to the same double. */
const rounded = (x: number): number => Number(x.toPrecision(5))

const randomVector = (key: Key, d: number, mean: number, deviation: number): Vector =>
  Array.from(normals(key, d), (z) => rounded(mean + deviation * z))

const weightsOf = (key: Key, preset: Case['preset'], d: number): Case['weights'] => {
  const matrix = (name: string): Matrix => chunksOf(randomVector(split(key, name), d * d, 0, 1 / Math.sqrt(d)), d)
  const vector = (name: string, mean: number): Vector => randomVector(split(key, name), d, mean, 0.2)
  const shared = { query: matrix('query'), key: matrix('key'), value: matrix('value') }
  if (preset === 'paper') return shared
  return {
    ...shared,
    outWeight: matrix('outWeight'),
    outBias: vector('outBias', 0),
    normGain: vector('normGain', 1),
    normBias: vector('normBias', 0),
  }
}

export const freshCase = (key: Key, options: CaseOptions = {}): Case => {
  const drawn = <A>(name: string, choices: readonly A[]): A => sample(split(key, name), choices, 1)[0]
  const {
    preset = drawn('preset', ['paper', 'authors'] as const),
    ways: N = drawn('ways', [3, 4, 5]),
    queries: Q = drawn('queries', [6, 8, 10, 12]),
    width: d = drawn('width', [7, 9, 13, 16]),
    scale = drawn('scale', [0.5, 1, 2]),
    shots,
  } = options

  /** Each unknown query has a cluster of its own. */
  const features = (part: string, labels: Vector): Matrix =>
    labels.map((label, row) => {
      const centre = normals(split(key, 'centre', label === UNKNOWN ? N + row : label), d)
      return Array.from(normals(split(key, part, row), d), (z, at) => rounded(scale * (centre[at] + z / 2)))
    })

  if (![N, Q, d, shots ?? 1].every((size) => Number.isInteger(size) && size > 0) || (shots ?? 1) > MOST_SHOTS)
    fail('BadOptions', `ways, shots, queries and width must be whole numbers from 1, and shots at most ${MOST_SHOTS}`)
  checkSizes({ Q, N, d })
  const rowsOf = (n: number): number[] => range(shots ?? drawn(`shots ${n}`, [1, 2, 3])).fill(n)
  const supportLabels = shuffled(split(key, 'support order'), range(N).flatMap(rowsOf))
  const alternating = range(Q).map((j) => (j % 2 === 0 ? (j / 2) % N : UNKNOWN))
  const queryLabels = shuffled(split(key, 'query order'), alternating)
  return {
    version: 1,
    preset,
    epsilon: drawn('epsilon', [2, 50, 500]),
    lambda: drawn('lambda', [0.5, 1, 3]),
    support: features('support', supportLabels),
    supportLabels,
    queries: features('queries', queryLabels),
    queryLabels,
    weights: weightsOf(split(key, 'weights'), preset, d),
  }
}
