import * as E from 'fp-ts/lib/Either.js'
import { attemptAsync, unwrap } from '../../core/failure.js'
import { findWebGl2 } from './devices/webgl2.js'
import type { GpuEngine, GpuOptions } from './engine.js'
import { engineBy, openWebGpu } from './open.js'

/** WebGPU if it is offered, and otherwise WebGL2. */
export const openGpu = async (options: GpuOptions = {}): Promise<GpuEngine> => {
  const webGpu = await attemptAsync(() =>
    openWebGpu(options.mode === 'webgl2' ? undefined : globalThis.navigator?.gpu, options),
  )
  const mayHaveWebGl2 = options.mode !== 'webgpu' && typeof OffscreenCanvas !== 'undefined'
  return E.isLeft(webGpu) && mayHaveWebGl2 ? await engineBy('webgl2', findWebGl2, options) : unwrap(webGpu)
}
