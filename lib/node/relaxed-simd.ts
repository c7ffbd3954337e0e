import { setFlagsFromString } from 'node:v8'

/** Turns on fused multiply-add for the SIMD kernels, which Node 20 keeps behind a flag. For our own processes only. */
export const enableRelaxedSimd = (): void => {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--experimental-wasm-relaxed-simd')
}
