/**
 * The GPU backend, on gpu.js, for pages and workers. Node has `openEngine` in the `node` entry instead.
 * @module
 */
import { openGpu } from '../backends/gpu/index.js'
import { wasm } from '../backends/wasm/index.js'
import type { Engine } from '../core/backend.js'

export type { GpuMode } from '../backends/gpu/devices/device.js'
export type { DeviceEngine, GpuLimits, GpuUsage } from '../backends/gpu/engine.js'
export { openGpu, type GpuEngine, type GpuOptions } from '../backends/gpu/index.js'

/** A real GPU if there is one, and WebAssembly SIMD otherwise. Never a software renderer. */
export const autoEngine = async (): Promise<Engine> => {
  const opened = await openGpu()
  return opened._tag === 'Right' ? opened.right : wasm
}
