import type { Engine, InSession, Session } from '../../core/backend.js'
import { MetError } from '../../core/failure.js'
import type { Tensor } from '../../core/tensor.js'
import type { Device, GpuUsage } from './devices/device.js'
import type { Lazy, Step } from './graph.js'
import { opsFor } from './ops.js'
import { runnerOn, type Wanted } from './passes.js'

/** Beyond each bound on what is kept between passes, the least recently used goes. */
export interface GpuOptions {
  /** Compiled kernels, one for each operation and shape. The default is 1,024. */
  readonly kernels?: number
  /** Bytes of weights, in the form in which the kernels read them. The default is 512 MiB. */
  readonly residentBytes?: number
  /** By default WebGPU is tried, then WebGL2. */
  readonly mode?: GpuEngine['mode']
  /** Accepts a renderer that runs on the CPU. That is for tests: it is far slower than the `wasm` backend. */
  readonly allowSoftware?: boolean
}

/** An engine on a GPU. Its name gives the mode, as in `gpu (webgpu)`, and says so if the renderer is software. */
export interface GpuEngine extends Engine {
  readonly mode: 'webgpu' | 'webgl2'
  /** The device, as it describes itself. */
  readonly adapter: string
  readonly usage: () => GpuUsage
  /** Waits for the passes that were asked for, then frees everything. Later passes are refused. */
  readonly close: () => Promise<void>
  /** @internal */
  readonly session: InSession
}

const lost = (sequel: string): MetError => new MetError({ _tag: 'GpuFailed', message: `the GPU was lost, ${sequel}` })

/** @internal Runs the passes that `opsFor` records, one at a time. `open` is called again if the device is lost. */
export const engineOn = async <Buffer>(
  open: (meter: GpuUsage) => Promise<Device<Buffer>>,
  limits: GpuOptions,
): Promise<Pick<GpuEngine, 'evaluate' | 'session' | 'usage' | 'close'>> => {
  const held = { kernels: 0, bytes: 0, peakBytes: 0 }
  const counts = { ...held, compilations: 0, uploads: 0, readbacks: 0, allocations: 0, submits: 0, reopenings: 0 }
  let runner = runnerOn(await open(counts), limits, counts)
  const ops = opsFor(runner.device)

  const revive = async (): Promise<void> => {
    if (!runner.device.isLost()) return
    const device = await open(counts).catch((error: Error) => {
      throw lost(`and did not start again (${error.message}): use wasm`)
    })
    runner.close()
    runner = runnerOn(device, limits, counts)
    counts.reopenings++
  }

  /** A pass that needs nothing from an earlier one is tried again on a new device. */
  const fromScratch = async (wanted: Wanted, kept: Map<Step, Buffer>): Promise<readonly Tensor[]> => {
    await revive()
    return runner.pass(wanted, kept).catch(async (error: unknown) => {
      if (!runner.device.isLost()) throw error
      await revive()
      return runner.pass(wanted, kept)
    })
  }

  let queue: Promise<unknown> = Promise.resolve()
  let closing: Promise<void> | undefined
  const inTurn = async <A>(work: () => Promise<A>): Promise<A> => {
    if (closing) throw new MetError({ _tag: 'GpuFailed', message: 'this GPU engine has been closed' })
    const done = queue.then(work)
    queue = done.catch(() => undefined)
    return done
  }

  const session = async <R>(work: (session: Session<Lazy>) => Promise<R>): Promise<R> => {
    const kept = new Map<Step, Buffer>()
    let owner: typeof runner | undefined
    const pass = async (wanted: Wanted): Promise<readonly Tensor[]> => {
      if (owner === undefined) return fromScratch(wanted, kept).finally(() => (owner = runner))
      const { device } = owner
      return owner.pass(wanted, kept).catch((error: unknown) => {
        throw device.isLost() ? lost('and with it the values that it held') : error
      })
    }
    try {
      return await work({ ops, pass: (wanted) => inTurn(() => pass(wanted)) })
    } finally {
      kept.forEach((buffer) => owner?.device.free(buffer))
    }
  }

  const evaluate: Engine['evaluate'] = (compute) =>
    session(({ pass }) => {
      const read = compute(ops)
      runner.prepare(read)
      return pass({ read, keep: [], later: [] })
    })

  return {
    evaluate,
    session,
    usage: () => ({ ...counts }),
    close: () => (closing ??= queue.then(() => runner.close())),
  }
}
