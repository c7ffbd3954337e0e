import { secondsPerCall } from '../lib/bench/timing.js'
import { median, range } from '../lib/core/collections.js'

export type Work = () => unknown

const WARM_UP_SECONDS = 1
const TURN_SECONDS = 0.25

/**
 * The seconds of a call of each work in each round, after a warm-up that lets V8 optimise it.
 * The works take turns, and a different one begins each round, so a change in the machine's speed falls on all alike.
 */
export const interleaved = async (works: readonly Work[], rounds: number, warmUp = true): Promise<number[][]> => {
  for (const work of warmUp ? works : []) await secondsPerCall(work, WARM_UP_SECONDS)
  const seconds = works.map((): number[] => [])
  for (const round of range(rounds)) {
    for (const turn of works.keys()) {
      const at = (round + turn) % works.length
      seconds[at].push(await secondsPerCall(works[at], TURN_SECONDS))
    }
  }
  return seconds
}

/** How many times longer `slow` takes than `fast`: the ratio of medians, with the least and greatest of any round. */
export const ratioOf = (
  slow: readonly number[],
  fast: readonly number[],
): { readonly ratio: number; readonly range: readonly [number, number] } => {
  const ratios = slow.map((seconds, round) => seconds / fast[round])
  return { ratio: median(slow) / median(fast), range: [Math.min(...ratios), Math.max(...ratios)] }
}

/** Throws unless two computations agree to `tolerance` of the largest value. Gives the share by which they differ. */
export const checkAgreement = (
  what: string,
  found: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance = 1e-3,
): number => {
  const largest = (values: readonly number[]): number => values.reduce((most, x) => Math.max(most, Math.abs(x)), 0)
  const wanted = Array.from(expected)
  const difference = largest(wanted.map((value, at) => found[at] - value)) / largest(wanted)
  if (found.length === wanted.length && difference <= tolerance) return difference
  throw new Error(`${what} disagree (by ${difference} of the largest value), so their speeds cannot be compared`)
}

export const cosineOf = (a: ArrayLike<number>, b: ArrayLike<number>): number => {
  const dot = (x: ArrayLike<number>, y: ArrayLike<number>): number =>
    Array.from(x).reduce((sum, v, at) => sum + v * y[at], 0)
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))
}
