import Benchmark from 'benchmark'
import { quantilesOf } from '../core/collections.js'
import { fail } from '../core/failure.js'

/** The mean seconds of a call, over as many calls as fill `least` seconds (one, if that is 0). */
export const secondsPerCall = async (work: () => unknown, least = 0): Promise<number> => {
  const begun = performance.now()
  for (let calls = 1; ; calls++) {
    await work()
    const seconds = (performance.now() - begun) / 1000
    if (seconds >= least) return seconds / calls
  }
}

/** Milliseconds for one call. A sample is the mean of as many calls as fill about 50 ms. */
export interface Timing {
  /** The first call, which compiles kernels and packs weights. It is no part of `warm`. */
  readonly cold: number
  readonly warm: {
    readonly median: number
    readonly least: number
    readonly most: number
    /** The 95% margin of error of the mean, in percent. */
    readonly margin: number
    readonly samples: number
  }
}

const LEAST_SAMPLES = 3

const sample = (work: () => unknown, maxTime: number): Promise<Benchmark.Stats> =>
  new Promise((resolve, reject) => {
    const benchmark: Benchmark = new Benchmark({
      defer: true,
      maxTime,
      minSamples: LEAST_SAMPLES,
      fn: (deferred: Benchmark.Deferred) =>
        Promise.resolve()
          .then(work)
          .then(() => deferred.resolve(), reject),
      onComplete: () => (benchmark.error ? reject(benchmark.error) : resolve(benchmark.stats)),
    }).run()
  })

/** Times a first call, warms up for half of `seconds`, then samples for about `seconds`. A promise is waited for. */
export const timeCalls = async (work: () => unknown, seconds = 1): Promise<Timing> => {
  if (!(seconds >= 0 && seconds < Infinity))
    fail('BadOptions', `seconds is ${seconds}, but must be a number, 0 or more`, { field: 'seconds' })
  const cold = await secondsPerCall(work)
  await secondsPerCall(work, seconds / 2)
  const { sample: samples, rme } = await sample(work, seconds)
  const [least, middle, most] = [0, 0.5, 1].map(quantilesOf(samples.map((each) => 1000 * each)))
  return { cold: 1000 * cold, warm: { median: middle, least, most, margin: rme, samples: samples.length } }
}
