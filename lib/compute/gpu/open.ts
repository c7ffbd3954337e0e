// Public declarations must not import this file: it names WebGPU's global types, which a user's project may lack.
/// <reference types="@webgpu/types" />
import { causeOf } from '../../core/messages.js'
import { attemptAsync, fail, MetError, unwrap } from '../../core/failure.js'
import { DEVICE_BATCHING } from '../../vision/backbones/device-batch.js'
import type { Adapter, Device, GpuUsage, Offer } from './devices/device.js'
import { findWebGl2 } from './devices/webgl2.js'
import { findWebGpu } from './devices/webgpu.js'
import { engineOn, type GpuEngine, type GpuOptions } from './engine.js'

/** The refusal for a machine whose only adapter, if it has one, is software. */
export const noGpu = (adapter?: Adapter): never =>
  fail(
    'NoGpu',
    `no GPU was found${adapter ? `, only a software renderer (${adapter.description})` : ''}: use the wasm backend`,
  )

/** An engine on what `find` offers. It is asked again whenever the device has been lost. */
const engineBy = async <Buffer>(
  mode: GpuEngine['mode'],
  find: () => Offer<Buffer> | undefined | Promise<Offer<Buffer> | undefined>,
  options: GpuOptions,
): Promise<GpuEngine> => {
  const isFit = (offer?: Offer<Buffer>): offer is Offer<Buffer> =>
    !!offer && (!offer.software || !!options.allowSoftware)
  let offer: Offer<Buffer> | undefined
  let isSpent = false
  // An offer serves once. After a loss a browser may have only a software renderer left.
  const open = async (meter: GpuUsage): Promise<Device<Buffer>> => {
    if (isSpent) offer = await find()
    isSpent = true
    if (isFit(offer)) return offer.open(meter)
    throw new Error('no GPU was found')
  }
  try {
    const first = (offer = await find())
    if (!isFit(offer)) return noGpu(first)
    const name = `gpu (${mode}${offer.software ? ', software' : ''})`
    const engine: GpuEngine = {
      ...{ name, isDevice: true, mode, adapter: offer.description, choose: async () => engine },
      ...{ batching: DEVICE_BATCHING },
      ...(await engineOn(open, options)),
    }
    return engine
  } catch (error) {
    offer?.decline()
    if (error instanceof MetError) throw error
    return fail('NoGpu', `the GPU (${offer?.description ?? mode}) did not start: ${causeOf(error)}`)
  }
}

/** An engine on the fastest adapter of a WebGPU implementation. */
export const openWebGpu = async (gpu: GPU | undefined, options: GpuOptions): Promise<GpuEngine> =>
  engineBy('webgpu', () => findWebGpu(gpu), options)

/** WebGPU if it is offered, and otherwise WebGL2. */
export const openGpu = async (options: GpuOptions = {}): Promise<GpuEngine> => {
  const gpu = options.mode === 'webgl2' ? undefined : globalThis.navigator?.gpu
  const opened = await attemptAsync(() => openWebGpu(gpu, options))
  const mayHaveWebGl2 = options.mode !== 'webgpu' && typeof OffscreenCanvas !== 'undefined'
  return opened._tag === 'Left' && mayHaveWebGl2 ? engineBy('webgl2', findWebGl2, options) : unwrap(opened)
}
