import * as E from 'fp-ts/lib/Either.js'
import type { Engine } from '../../core/backend.js'
import { refuse, type Outcome } from '../../core/failure.js'
import type { Adapter, GpuMode, Offer } from './devices/device.js'
import { MissingLibrary } from './devices/gpu-js.js'
import { findWebGl2 } from './devices/webgl2.js'
import { findWebGpu } from './devices/webgpu.js'
import { engineOn, type DeviceEngine, type GpuLimits } from './engine.js'

export interface GpuOptions extends GpuLimits {
  /** By default WebGPU is tried, then WebGL2. */
  readonly mode?: GpuMode
  /** Accepts a renderer that runs on the CPU. That is for tests: it is far slower than the `wasm` backend. */
  readonly allowSoftware?: boolean
}

/** An engine on a GPU. Its name gives the mode, as in `gpu (webgpu)`, and says so if the renderer is software. */
export interface GpuEngine extends Engine, DeviceEngine {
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

const accept = async <Buffer>(
  mode: GpuMode,
  offer: Offer<Buffer> | undefined,
  options: GpuOptions,
): Promise<Outcome<GpuEngine>> => {
  if (offer === undefined || (offer.software && !options.allowSoftware)) {
    offer?.decline()
    return noGpu(offer)
  }
  try {
    const name = `gpu (${mode}${offer.software ? ', software' : ''})`
    return E.right({ name, mode, adapter: offer.description, ...engineOn(await offer.open(), options) })
  } catch (error) {
    offer.decline()
    return error instanceof MissingLibrary
      ? refuse('MissingPackage', 'the GPU backend needs an optional package: run `npm install gpu.js`')
      : refuse('NoGpu', `the GPU (${offer.description}) did not start: ${E.toError(error).message}`)
  }
}

/**
 * An engine on the GPU that `navigator.gpu` or WebGL2 offers, or the reason that there is none.
 * gpu.js is loaded only once a GPU has been found.
 */
export const openGpu = async (options: GpuOptions = {}): Promise<Outcome<GpuEngine>> => {
  const webGpu = await accept('webgpu', options.mode === 'webgl2' ? undefined : await findWebGpu(), options)
  const offer = E.isLeft(webGpu) && options.mode !== 'webgpu' && findWebGl2()
  return offer ? accept('webgl2', offer, options) : webGpu
}
