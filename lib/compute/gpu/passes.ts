import { toError } from 'fp-ts/lib/Either.js'
import { LRUCache } from 'lru-cache'
import type { Session } from '../../core/backend.js'
import { fail } from '../../core/failure.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import type { Device, GpuUsage, Launch, Program } from './devices/device.js'
import { inputsOf, stepsFor, type Lazy, type Step } from './graph.js'

type Limits = Partial<Record<'kernels' | 'residentBytes', number>>

export type Wanted = Parameters<Session<Lazy>['pass']>[0]

/** One device with its caches. A session's `kept` values are used by a pass, and replaced by those that it leaves. */
export interface Runner<Buffer> {
  readonly device: Device<Buffer>
  /** Writes the kernels of a pass that waits its turn, so that the device does not stand idle meanwhile. */
  readonly prepare: (read: readonly Lazy[]) => void
  readonly pass: (wanted: Wanted, kept: Map<Step, Buffer>) => Promise<readonly Tensor[]>
  readonly close: () => void
}

/** A free buffer is kept for reuse while one of this many passes has had it. A training step is two. */
const RECENT_PASSES = 4

const quadsOf = ({ size }: Step): number => Math.max(1, Math.ceil(size / 4))
const bytesOf = (step: Step): number => 16 * quadsOf(step)
const stepsOf = (values: readonly Lazy[]): Step[] => values.map(({ step }) => step)

export const runnerOn = <Buffer>(device: Device<Buffer>, limits: Limits, counts: GpuUsage): Runner<Buffer> => {
  const programs = new LRUCache<string, Program<Buffer>>({
    max: limits.kernels ?? 1024,
    dispose: (program) => program.destroy(),
  })
  const residents = new LRUCache<string, { readonly buffer: Buffer; readonly bytes: number }>({
    maxSize: limits.residentBytes ?? 2 ** 29,
    sizeCalculation: ({ bytes }) => bytes,
    dispose: ({ buffer }) => device.free(buffer),
  })

  /** What a pass makes that may outlast it. It enters the caches at the end, lest making room free what is needed. */
  interface Fresh {
    readonly programs: Map<string, Program<Buffer>>
    readonly residents: Map<string, { readonly buffer: Buffer; readonly bytes: number }>
  }

  /** For each step that is a kernel, the way to run it and the key of its program. */
  const written = new WeakMap<Step, readonly [Launch, string]>()
  const launchesOf = (steps: readonly Step[]): (readonly [Step, Launch, string])[] =>
    steps.flatMap((step) => {
      if ('tensor' in step) return []
      if (!written.has(step)) {
        const operands = step.arguments.map((x) => (typeof x === 'number' ? undefined : quadsOf(x)))
        const quads = quadsOf(step)
        const launch = { source: step.source(), operands, quads, threads: step.threads ?? quads }
        written.set(step, [launch, device.keyOf(launch)])
      }
      return [[step, ...(written.get(step) as [Launch, string])] as const]
    })

  /** All the kernels that are new compile at once. */
  const compiled = async (steps: readonly Step[], fresh: Fresh): Promise<ReturnType<typeof launchesOf>> => {
    const launches = launchesOf(steps)
    const missing = new Map(launches.flatMap(([, launch, key]) => (programs.has(key) ? [] : [[key, launch] as const])))
    counts.compilations += missing.size
    await Promise.all([...missing].map(async ([key, launch]) => fresh.programs.set(key, await device.compile(launch))))
    return launches
  }

  const execute = async ({ read, keep, later }: Wanted, live: Map<Step, Buffer>, fresh: Fresh): Promise<Tensor[]> => {
    const find = (step: Step): Buffer | undefined =>
      live.get(step) ?? (fresh.residents.get(step.recipe ?? '') ?? residents.get(step.recipe ?? ''))?.buffer
    const isReady = (step: Step): boolean => find(step) !== undefined
    const drop = (step: Step): void => {
      const buffer = live.get(step)
      if (buffer !== undefined && live.delete(step)) device.free(buffer)
    }

    const steps = stepsFor(stepsOf([...read, ...keep]), isReady).filter((step) => !isReady(step))
    // A weight that is only packed or folded need not stay beside what was made of it.
    const lasting = new Set([
      ...stepsOf([...read, ...keep]),
      ...steps.filter(({ recipe }) => !recipe).flatMap(inputsOf),
    ])
    const hold = (step: Step, buffer: Buffer): unknown =>
      step.recipe && lasting.has(step)
        ? fresh.residents.set(step.recipe, { buffer, bytes: bytesOf(step) })
        : live.set(step, buffer)
    const largest = steps.reduce((most, step) => Math.max(most, bytesOf(step)), 0)
    if (largest > device.largestBytes)
      throw new RangeError(`one value needs ${largest} bytes, and it allows ${device.largestBytes}`)
    const made = new Set([...steps, ...live.keys()])
    const staying = new Set(stepsFor(stepsOf([...keep, ...later]), (step) => made.has(step)))
    const lastUse = new Map(steps.flatMap((step) => inputsOf(step).map((input) => [input, step] as const)))
    for (const step of [...staying, ...stepsOf(read)]) lastUse.delete(step)

    const launches = await compiled(steps, fresh)
    for (const step of steps) {
      if (!('tensor' in step) || isReady(step)) continue
      counts.uploads++
      hold(step, device.upload(step.tensor.data, quadsOf(step)))
    }
    for (const [step, launch, key] of launches) {
      if ('arguments' in step && !isReady(step)) {
        const program = (programs.get(key) ?? fresh.programs.get(key)) as Program<Buffer>
        const values = step.arguments.map((x) => (typeof x === 'number' ? x : (find(x) as Buffer)))
        hold(step, await program.run(launch, values))
      }
      for (const input of inputsOf(step)) if (lastUse.get(input) === step) drop(input)
    }
    counts.readbacks++
    const arrays = await device.download(stepsOf(read).map((step) => find(step) as Buffer))
    for (const step of live.keys()) {
      if (!staying.has(step)) drop(step)
      else if ('arguments' in step) step.arguments = []
    }
    return read.map(({ shape, step }, at) => tensor(shape, arrays[at].slice(0, step.size)))
  }

  return {
    device,
    prepare: (read) => {
      const isHeld = ({ recipe = '' }: Step): boolean => residents.has(recipe)
      launchesOf(stepsFor(stepsOf(read), isHeld).filter((step) => !isHeld(step)))
    },
    pass: async (wanted, kept) => {
      const fresh: Fresh = { programs: new Map(), residents: new Map() }
      const faultSince = device.watch()
      const [outcome] = await Promise.allSettled([execute(wanted, kept, fresh)])
      const fault = await faultSince()
      const sound = fault === undefined && outcome.status === 'fulfilled' && !device.isLost()
      for (const [key, program] of fresh.programs) programs.set(key, program)
      counts.kernels = programs.size
      for (const [recipe, held] of fresh.residents) {
        if (sound && held.bytes <= residents.maxSize) residents.set(recipe, held)
        else device.free(held.buffer)
      }
      if (sound) {
        device.trim(RECENT_PASSES)
        return outcome.value
      }
      kept.forEach((buffer) => device.free(buffer))
      kept.clear()
      // A buffer that could not be allocated is invalid for good, so after a fault none is reused.
      device.trim(0)
      const reason = fault ?? (outcome.status === 'rejected' ? toError(outcome.reason).message : 'the device was lost')
      return fail('GpuFailed', `the GPU could not finish (${reason}): use the wasm backend`)
    },
    close: () => {
      residents.clear()
      programs.clear()
      counts.kernels = 0
      device.close()
    },
  }
}
