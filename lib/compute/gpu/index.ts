import * as E from 'fp-ts/lib/Either.js'
import { attemptAsync, unwrap } from '../../core/failure.js'
import { findWebGl2 } from './devices/webgl2.js'
import type { GpuEngine, GpuOptions } from './engine.js'
import { engineBy, openWebGpu } from './open.js'

export type { GpuEngine, GpuOptions }

/**
 * An engine on the GPU that `navigator.gpu` or WebGL2 offers, or the reason that there is none.
 * gpu.js is loaded only once a GPU has been found.
 */
export const openGpu = async (options: GpuOptions = {}): Promise<GpuEngine> => {
  const webGpu = await attemptAsync(() =>
    openWebGpu(options.mode === 'webgl2' ? undefined : globalThis.navigator?.gpu, options),
  )
  const mayHaveWebGl2 = options.mode !== 'webgpu' && typeof OffscreenCanvas !== 'undefined'
  return E.isLeft(webGpu) && mayHaveWebGl2 ? await engineBy('webgl2', findWebGl2, options) : unwrap(webGpu)
}
