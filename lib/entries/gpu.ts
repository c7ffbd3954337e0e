/**
 * The GPU backend, on gpu.js, for pages and workers. Node has `openEngine` in the `node` entry instead.
 * @module
 */
import { choosing } from '../compute/gpu/auto.js'
import { openGpu } from '../compute/gpu/index.js'
import { wasm } from '../compute/wasm/index.js'
import type { Engine } from '../core/backend.js'

export type { GpuMode } from '../compute/gpu/devices/device.js'
export type { DeviceEngine, GpuUsage } from '../compute/gpu/engine.js'
export type { GpuLimits } from '../compute/gpu/passes.js'
export { openGpu, type GpuEngine, type GpuOptions } from '../compute/gpu/index.js'

/**
 * WebAssembly SIMD for small jobs, and a real GPU, if there is one, once the work would repay it. Never a software
 * renderer. If the GPU fails the work goes on without it, and `onWarning` or else the console is told.
 */
export const autoEngine = async (options: { readonly onWarning?: (message: string) => void } = {}): Promise<Engine> =>
  choosing(wasm, openGpu, options.onWarning)
