import type { Backend, Engine, Job } from '../../core/backend.js'
import { range } from '../../core/collections.js'
import { attemptAsync, MetError, type Outcome } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { keyOf, uniforms } from '../../core/random.js'
import type { Tensor } from '../../core/tensor.js'
import { batchingOf, embedFitted, workOf, type Encoder } from '../../vision/backbones/embed.js'
import type { Placing } from '../../vision/backbones/placement.js'
import type { Fitted } from '../../vision/pictures/prepare.js'

/** About ten seconds of one thread of `wasm`. Less would not repay starting a GPU, compiling for it and timing it. */
export const OPERATIONS_FOR_A_GPU = 1e12

/** Of a result's length. Rounding to 16 bits moves it by a tenth of this, and a faulty driver by far more. */
const LARGEST_DIFFERENCE = 0.02

/** A job's sample, run once to compile and pack, and once more for its speed in rows a millisecond. */
const timed = async (engine: Engine, { sample }: Job): Promise<{ readonly result: Tensor; readonly speed: number }> => {
  await sample(engine)
  const start = performance.now()
  const result = await sample(engine)
  return { result, speed: result.shape[0] / (performance.now() - start) }
}

/** Whether the rows that both have are the same, but for rounding. */
const agree = ({ data: found }: Tensor, { data: wanted }: Tensor): boolean => {
  let [difference, length] = [0, 0]
  for (let at = 0; at < Math.min(found.length, wanted.length); at++) {
    difference += (found[at] - wanted[at]) ** 2
    length += wanted[at] ** 2
  }
  return difference <= LARGEST_DIFFERENCE ** 2 * length
}

/** A job of pictures, whose sample is noise. */
const embedding = (encoder: Encoder, pictures: number, threads = 1): Job => {
  const { size, mean } = encoder.preprocessing
  const sample = async (engine: Engine): Promise<Tensor> => {
    const noise = range(batchingOf(engine).sizeOf(encoder)).map((at): Fitted => {
      const data = Uint8Array.from(uniforms(keyOf(at), size * size * mean.length), (share) => 256 * share)
      return { width: size, height: size, channels: mean.length as 1 | 3, data }
    })
    return (await embedFitted(engine, encoder, noise)).features
  }
  return { kind: encoder, operations: pictures * workOf(encoder), threads, sample }
}

/**
 * An engine that runs on `cpu` until the jobs that it has heard of would repay a GPU, and only then looks for one.
 * It then times each kind of job on both, and keeps the faster. If the GPU fails or disagrees, it goes back for good
 * and says so. Its name is that of the engine which it last chose.
 */
export const choosing = (
  cpu: Backend,
  open: () => Promise<Engine>,
  { onWarning }: Watch = { onWarning: ({ message }) => console.warn(message) },
): Engine & Placing => {
  let current: Engine = cpu
  let opening: Promise<Outcome<Engine>> | undefined
  let [heard, isTrusted] = [0, true]
  const speedUps = new WeakMap<object, Promise<number>>()

  const distrust = (reason: string): void => {
    if (isTrusted) onWarning?.({ _tag: 'GpuFailed', message: `going on with ${cpu.name}, since ${reason}` })
    isTrusted = false
    current = cpu
  }
  const recover = (error: unknown): void => {
    if (!(error instanceof MetError && error.failure._tag === 'GpuFailed')) throw error
    distrust(error.message)
  }

  /** The device's speed over that of one thread. */
  const race = async (device: Engine, job: Job): Promise<number> => {
    const [ours, theirs] = [await timed(cpu, job), await timed(device, job).catch(recover)]
    if (theirs && !agree(theirs.result, ours.result)) distrust(`${device.name} gave other results`)
    return (theirs?.speed ?? 0) / ours.speed
  }

  const guarded = (device: Engine): Engine => ({
    ...device,
    evaluate: async (compute) =>
      (isTrusted && (await device.evaluate(compute).catch(recover))) || cpu.evaluate(compute),
  })

  const fastest = async (job: Job): Promise<Engine> => {
    heard += job.operations / job.threads
    const opened = isTrusted && heard >= OPERATIONS_FOR_A_GPU && (await (opening ??= attemptAsync(open)))
    if (!opened || opened._tag === 'Left') return cpu
    const speedUp = speedUps.get(job.kind) ?? race(opened.right, job)
    speedUps.set(job.kind, speedUp)
    return (await speedUp) > job.threads && isTrusted ? guarded(opened.right) : cpu
  }

  return {
    get name() {
      return current.name
    },
    get isDevice() {
      return current.isDevice
    },
    evaluate: (compute) => current.evaluate(compute),
    choose: async (job) => (current = await fastest(job)),
    place: async (...job) => (current = await fastest(embedding(...job))),
  }
}
