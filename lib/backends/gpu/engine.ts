import { LRUCache } from 'lru-cache'
import type { Engine } from '../../core/backend.js'
import { MetError } from '../../core/failure.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import type { Device, Program } from './devices/device.js'
import { inputsOf, stepsFor, type Lazy, type Step } from './graph.js'
import { lazyOps } from './ops.js'

/** What an engine may keep between passes. Beyond each bound, the least recently used goes. */
export interface GpuLimits {
  /** Compiled kernels, one for each operation and shape. The default is 512. */
  readonly kernels?: number
  /** Bytes of weights, and of what is packed or folded from them. The default is 512 MiB. */
  readonly residentBytes?: number
}

/** What an engine holds now, and what it has done since it was opened. */
export interface GpuUsage {
  readonly kernels: number
  readonly bytes: number
  readonly peakBytes: number
  readonly compilations: number
  readonly uploads: number
  readonly readbacks: number
}

export interface DeviceEngine extends Pick<Engine, 'evaluate'> {
  readonly usage: () => GpuUsage
  /** Waits for the passes that were asked for, then frees everything. Later passes are refused. */
  readonly close: () => Promise<void>
}

const quadsOf = ({ size }: Step): number => Math.max(1, Math.ceil(size / 4))
const bytesOf = (step: Step): number => 16 * quadsOf(step)

const failed = (reason: string): MetError =>
  new MetError({ _tag: 'GpuFailed', message: `the GPU could not finish (${reason}): use a smaller batch, or wasm` })

/** Runs the passes that `lazyOps` records, one at a time. */
export const engineOn = <Buffer>(device: Device<Buffer>, limits: GpuLimits): DeviceEngine => {
  interface Held {
    readonly buffer: Buffer
    readonly bytes: number
  }
  const counts = { bytes: 0, peakBytes: 0, compilations: 0, uploads: 0, readbacks: 0 }
  const free = ({ buffer, bytes }: Held): void => {
    device.free(buffer)
    counts.bytes -= bytes
  }
  const programs = new LRUCache<string, Program<Buffer>>({
    max: limits.kernels ?? 512,
    dispose: (program) => program.destroy(),
  })
  const residents = new LRUCache<string, Held>({
    maxSize: limits.residentBytes ?? 2 ** 29,
    sizeCalculation: ({ bytes }) => bytes,
    dispose: free,
  })

  const make = async (step: Step, bufferOf: (input: Step) => Buffer): Promise<Buffer> => {
    if ('tensor' in step) {
      counts.uploads++
      return device.upload(step.tensor.data, quadsOf(step))
    }
    const source = step.source(device.dialect)
    // A WebGL2 program has the sizes of its textures compiled in, whether or not its text depends on them.
    const key = `${[step, ...inputsOf(step)].map(quadsOf)} ${source}`
    const program = programs.get(key) ?? device.compile(source, quadsOf(step))
    if (!programs.has(key)) counts.compilations++
    programs.set(key, program)
    return program.run(step.arguments.map((x) => (typeof x === 'number' ? x : bufferOf(x))))
  }

  /** Makes the values and reads them back. `live` holds what has been made, under its recipe if it has one. */
  const execute = async (values: readonly Lazy[], live: Map<Step | string, Held>): Promise<readonly Tensor[]> => {
    const find = (step: Step): Held | undefined =>
      live.get(step.recipe ?? step) ?? (step.recipe === undefined ? undefined : residents.get(step.recipe))
    const bufferOf = (step: Step): Buffer => (find(step) as Held).buffer
    const results = values.map(({ step }) => step)
    const steps = stepsFor(results, (step) => find(step) !== undefined)
    const largest = steps.reduce((most, step) => Math.max(most, bytesOf(step)), 0)
    if (largest > device.largestBytes)
      throw failed(`one value needs ${largest} bytes, and it allows ${device.largestBytes}`)
    const lastUse = new Map(steps.flatMap((step) => inputsOf(step).map((input) => [input, step] as const)))
    for (const result of results) lastUse.delete(result)

    for (const step of steps) {
      if (find(step) === undefined) {
        live.set(step.recipe ?? step, { buffer: await make(step, bufferOf), bytes: bytesOf(step) })
        counts.bytes += bytesOf(step)
        counts.peakBytes = Math.max(counts.peakBytes, counts.bytes)
      }
      for (const input of inputsOf(step)) {
        const held = lastUse.get(input) === step && live.get(input)
        if (held && live.delete(input)) free(held)
      }
    }
    counts.readbacks++
    const arrays = await device.download(results.map(bufferOf))
    return values.map(({ shape, step }, at) => tensor(shape, arrays[at].slice(0, step.size)))
  }

  const pass = async (values: readonly Lazy[]): Promise<readonly Tensor[]> => {
    const live = new Map<Step | string, Held>()
    const faultSince = device.watch()
    const [outcome] = await Promise.allSettled([execute(values, live)])
    const fault = await faultSince()
    // Weights enter their cache only now, so that making room cannot free what the pass still needs.
    for (const [name, held] of live) {
      const sound = fault === undefined && outcome.status === 'fulfilled'
      if (sound && typeof name === 'string' && held.bytes <= residents.maxSize) residents.set(name, held)
      else free(held)
    }
    if (fault !== undefined) throw failed(fault)
    if (outcome.status === 'rejected') throw outcome.reason
    return outcome.value
  }

  let queue: Promise<unknown> = Promise.resolve()
  let closing: Promise<void> | undefined
  return {
    evaluate: async (compute) => {
      if (closing) throw new MetError({ _tag: 'GpuClosed', message: 'this GPU engine has been closed' })
      const values = compute(lazyOps)
      const done = queue.then(() => (values.length === 0 ? [] : pass(values)))
      queue = done.then(
        () => undefined,
        () => undefined,
      )
      return done
    },
    usage: () => ({ ...counts, kernels: programs.size }),
    close: () =>
      (closing ??= queue.then(() => {
        residents.clear()
        programs.clear()
        device.close()
      })),
  }
}
