/**
 * The GPU backend, on gpu.js, for pages and workers. Node has `openEngine` in the `node` entry instead.
 * @module
 */
import * as gpuCalls from '../compute/gpu/index.js'
import { asOutcomeAsync } from '../core/public-call.js'

import { choosing } from '../compute/gpu/auto.js'

import { wasm } from '../compute/wasm/index.js'
import type { Watch } from '../core/progress.js'
import type { Engine } from '../core/backend.js'

export type { GpuMode } from '../compute/gpu/devices/device.js'
export type { DeviceEngine, GpuUsage } from '../compute/gpu/engine.js'
export type { GpuLimits } from '../compute/gpu/passes.js'
export { type GpuEngine, type GpuOptions } from '../compute/gpu/index.js'

/**
 * WebAssembly SIMD for small jobs, and a real GPU, if there is one, once the work would repay it. Never a software
 * renderer. If the GPU fails the work goes on without it, and `onWarning` or else the console is told.
 */
export const autoEngine = async (options?: Pick<Watch, 'onWarning'>): Promise<Engine> =>
  choosing(wasm, gpuCalls.openGpu, options)

/**
 * An engine on the GPU that `navigator.gpu` or WebGL2 offers, or the reason that there is none.
 * gpu.js is loaded only once a GPU has been found.
 */
export const openGpu = /* @__PURE__ */ asOutcomeAsync(gpuCalls.openGpu)
