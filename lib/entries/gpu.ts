/**
 * The GPU backend, on gpu.js, for pages and workers. Node has `openEngine` in the `node` entry instead.
 * @module
 */
import { choosing } from '../compute/gpu/auto.js'
import * as opening from '../compute/gpu/open.js'
import { wasm } from '../compute/wasm/index.js'
import type { Engine } from '../core/backend.js'
import type { Watch } from '../core/progress.js'
import { asOutcomeAsync } from '../core/public-call.js'

export type { GpuUsage } from '../compute/gpu/devices/device.js'
export type { GpuEngine, GpuOptions } from '../compute/gpu/engine.js'

/**
 * WebAssembly SIMD for small jobs, and for large ones a real GPU, if it proves faster. Never a software renderer.
 * If the GPU fails the work goes on without it, and `onWarning` or else the console is told.
 */
export const autoEngine = async (options?: Pick<Watch, 'onWarning'>): Promise<Engine> =>
  choosing(wasm, opening.openGpu, options)

/**
 * An engine on the GPU that `navigator.gpu` or WebGL2 offers, or the reason that there is none.
 * gpu.js is loaded only once a GPU has been found.
 */
export const openGpu = /* @__PURE__ */ asOutcomeAsync(opening.openGpu)
