// One measurement, in a process of its own so that its peak memory is its own. ../ratios.ts starts these.
import { differentiate } from '../../dist/compute/autodiff/index.js'
import { wasm } from '../../dist/compute/wasm/index.js'
import { backboneObjective, DEFAULT_SIZES, type Sizes } from '../../dist/bench/operations.js'
import { secondsPerCall } from '../../dist/bench/timing.js'
import { mapNamed, median } from '../../dist/core/collections.js'
import { peakMemory } from '../../dist/bench/machine.js'
import { checkAgreement, interleaved, ratioOf, type Work } from '../measure.js'
import { WORKLOADS, type WorkloadName } from '../workloads.js'
import { literalScores } from './literal.js'
import { classifying, embedding, evaluation, type Input } from './tasks.js'

/** The median seconds of two works that took turns, and how many times longer the first takes. */
export interface Comparison extends ReturnType<typeof ratioOf> {
  readonly seconds: readonly number[]
}

/** `factor` scales up the first work's time, where it did only a part of the job. */
const compare = async (slow: Work, fast: Work, rounds: number, factor = 1): Promise<Comparison> => {
  const [part, fastSeconds] = await interleaved([slow, fast], rounds)
  const slowSeconds = part.map((seconds) => seconds * factor)
  return { ...ratioOf(slowSeconds, fastSeconds), seconds: [median(slowSeconds), median(fastSeconds)] }
}

const passes = (sizes: Partial<Sizes>): Readonly<Record<'forward' | 'step', Work>> => {
  const { objective, weights } = backboneObjective({ ...DEFAULT_SIZES, ...sizes })
  return {
    forward: () => wasm.evaluate((ops) => [objective(ops, mapNamed(weights, ops.constant)).loss]),
    step: () =>
      wasm.evaluate((ops) => Object.values(differentiate(ops, objective, mapNamed(weights, ops.constant)).gradients)),
  }
}

/** Bytes that survive a collection. */
const retained = (): number => {
  globalThis.gc?.()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

const LOADS = {
  images: async () => {
    const embedFiles = await embedding(WORKLOADS['conv4-32'], 'PNG files')
    return (count: number) => embedFiles(count, 1)
  },
  queries: classifying,
  episodes: (most: number) => evaluation(most).score,
}

export type LoadName = keyof typeof LOADS

/** The episodes that the literal form is timed on, as a share of all. It carries nothing from one to the next. */
const LITERAL_SHARE = 1 / 40

const jobs = {
  threads: async (workload: WorkloadName, images: number, input: Input) => {
    const embedPictures = await embedding(WORKLOADS[workload], input)
    return compare(
      () => embedPictures(images, 1),
      () => embedPictures(images, 2),
      3,
    )
  },

  scoring: (count: number) => {
    const { model, features, episodes, score } = evaluation(count)
    const some = episodes.slice(0, Math.ceil(count * LITERAL_SHARE))
    const literal = (): number[] => some.flatMap((episode) => literalScores(wasm, model, features, episode))
    checkAgreement(
      'the two forms of MET',
      score(some.length).flatMap(({ scores }) => Array.from(scores)),
      literal(),
    )
    return compare(literal, () => score(count), 3, count / some.length)
  },

  /** Peak memory is read after the first full run, and the time is the least of three. */
  load: async (name: LoadName, count: number, warmUp: number) => {
    const work = await LOADS[name](count)
    await work(warmUp)
    const before = retained()
    const kept: unknown[] = []
    const seconds = [await secondsPerCall(async () => kept.push(await work(count)))]
    const [peak, results] = [peakMemory(), Math.max(0, retained() - before)]
    kept.length = 0
    while (seconds.length < 3) seconds.push(await secondsPerCall(() => work(count)))
    return { seconds: Math.min(...seconds), peak, results }
  },

  trainingStep: (images: number) => {
    const { forward, step } = passes({ backbone: 'conv4', imageSize: 32, images })
    return compare(step, forward, 9)
  },

  trainingMemory: async (images: number) => {
    const seconds = await secondsPerCall(passes({ backbone: 'resnet12', imageSize: 84, images }).step)
    return { seconds, peak: peakMemory() }
  },
}

export type Jobs = typeof jobs

const [name, ...parameters] = JSON.parse(process.argv[2]) as [keyof Jobs, ...never[]]
console.log(JSON.stringify(await (jobs[name] as (...values: never[]) => unknown)(...parameters)))
