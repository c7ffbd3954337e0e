/// <reference types="@webgpu/types" />
import * as E from 'fp-ts/lib/Either.js'
import type { Engine } from '../../core/backend.js'
import { refuse, type Outcome } from '../../core/failure.js'
import type { Adapter, Device, GpuMode, Meter, Offer } from './devices/device.js'
import { MissingLibrary } from './devices/gpu-js.js'
import { findWebGl2 } from './devices/webgl2.js'
import { findWebGpu } from './devices/webgpu.js'
import { engineOn, type DeviceEngine } from './engine.js'
import type { GpuLimits } from './passes.js'

export interface GpuOptions extends GpuLimits {
  /** By default WebGPU is tried, then WebGL2. */
  readonly mode?: GpuMode
  /** Accepts a renderer that runs on the CPU. That is for tests: it is far slower than the `wasm` backend. */
  readonly allowSoftware?: boolean
}

/** An engine on a GPU. Its name gives the mode, as in `gpu (webgpu)`, and says so if the renderer is software. */
export interface GpuEngine extends Pick<Engine, 'name'>, DeviceEngine {
  readonly mode: GpuMode
  /** The device, as it describes itself. */
  readonly adapter: string
}

/** The refusal for a machine whose only adapter, if it has one, is software. */
export const noGpu = (adapter?: Adapter): Outcome<never> =>
  refuse(
    'NoGpu',
    `no GPU was found${adapter ? `, only a software renderer (${adapter.description})` : ''}: use the wasm backend`,
  )

const engineBy = async <Buffer>(
  mode: GpuMode,
  find: () => Offer<Buffer> | undefined | Promise<Offer<Buffer> | undefined>,
  options: GpuOptions,
): Promise<Outcome<GpuEngine>> => {
  const isFit = (offer?: Offer<Buffer>): offer is Offer<Buffer> =>
    !!offer && (!offer.software || !!options.allowSoftware)
  let offer: Offer<Buffer> | undefined
  let isSpent = false
  // An offer serves once. After a loss a browser may have only a software renderer left.
  const open = async (meter: Meter): Promise<Device<Buffer>> => {
    if (isSpent) offer = await find()
    isSpent = true
    if (isFit(offer)) return offer.open(meter)
    throw new Error('no GPU was found')
  }
  try {
    const first = (offer = await find())
    if (!isFit(offer)) {
      first?.decline()
      return noGpu(first)
    }
    const name = `gpu (${mode}${offer.software ? ', software' : ''})`
    return E.right({ name, mode, adapter: offer.description, ...(await engineOn(open, options)) })
  } catch (error) {
    offer?.decline()
    return error instanceof MissingLibrary
      ? refuse('MissingPackage', 'the GPU backend needs an optional package: run `npm install gpu.js`')
      : refuse('NoGpu', `the GPU (${offer?.description ?? mode}) did not start: ${E.toError(error).message}`)
  }
}

/** An engine on the fastest adapter of a WebGPU implementation. */
export const openWebGpu = (gpu: GPU | undefined, options: GpuOptions): Promise<Outcome<GpuEngine>> =>
  engineBy('webgpu', () => findWebGpu(gpu), options)

/**
 * An engine on the GPU that `navigator.gpu` or WebGL2 offers, or the reason that there is none.
 * gpu.js is loaded only once a GPU has been found.
 */
export const openGpu = async (options: GpuOptions = {}): Promise<Outcome<GpuEngine>> => {
  const webGpu = await openWebGpu(options.mode === 'webgl2' ? undefined : globalThis.navigator?.gpu, options)
  const mayHaveWebGl2 = options.mode !== 'webgpu' && typeof OffscreenCanvas !== 'undefined'
  return E.isLeft(webGpu) && mayHaveWebGl2 ? engineBy('webgl2', findWebGl2, options) : webGpu
}
