// Public declarations must not import this file: it names WebGPU's global types, which a user's project may lack.
/// <reference types="@webgpu/types" />
import { causeOf } from '../../core/messages.js'
import { fail, MetError } from '../../core/failure.js'
import type { Adapter, Device, Meter, Offer } from './devices/device.js'
import { MissingLibrary } from './devices/gpu-js.js'
import { findWebGpu } from './devices/webgpu.js'
import { engineOn, type GpuEngine, type GpuOptions } from './engine.js'

/** The refusal for a machine whose only adapter, if it has one, is software. */
export const noGpu = (adapter?: Adapter): never =>
  fail(
    'NoGpu',
    `no GPU was found${adapter ? `, only a software renderer (${adapter.description})` : ''}: use the wasm backend`,
  )

/** An engine on what `find` offers. It is asked again whenever the device has been lost. */
export const engineBy = async <Buffer>(
  mode: GpuEngine['mode'],
  find: () => Offer<Buffer> | undefined | Promise<Offer<Buffer> | undefined>,
  options: GpuOptions,
): Promise<GpuEngine> => {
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
    const engine: GpuEngine = {
      ...{ name, isDevice: true, mode, adapter: offer.description, choose: async () => engine },
      ...(await engineOn(open, options)),
    }
    return engine
  } catch (error) {
    if (error instanceof MetError) throw error
    offer?.decline()
    return error instanceof MissingLibrary
      ? fail('MissingPackage', 'the GPU backend needs an optional package: run `npm install gpu.js@2.24.1`')
      : fail('NoGpu', `the GPU (${offer?.description ?? mode}) did not start: ${causeOf(error)}`)
  }
}

/** An engine on the fastest adapter of a WebGPU implementation. */
export const openWebGpu = async (gpu: GPU | undefined, options: GpuOptions): Promise<GpuEngine> =>
  engineBy('webgpu', () => findWebGpu(gpu), options)
