import { RELAXED_SIMD, SIMD } from './binaries.generated.js'

/** The exports of ./kernels, where each is documented. They take only numbers: addresses, sizes and flags. */
export type Routines = Readonly<
  Record<
    | 'activate'
    | 'activationGradient'
    | 'addInto'
    | 'binary'
    | 'channelSums'
    | 'clear'
    | 'combineChannels'
    | 'copy'
    | 'copyStrided'
    | 'filterStep'
    | 'gelu'
    | 'multiply'
    | 'multiplyRounded'
    | 'normaliseRows'
    | 'pack'
    | 'patches'
    | 'reduce'
    | 'roundRows'
    | 'softmaxRows'
    | 'squaredDistances'
    | 'squareRoot'
    | 'tapStep'
    | 'transformTiles',
    (...operands: readonly number[]) => void
  >
>

const decode = (base64: string): Uint8Array<ArrayBuffer> => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))

/** The kernels on `memory`, with fused multiply-add if the engine has relaxed SIMD. */
export const instantiate = (memory: WebAssembly.Memory): Routines => {
  const relaxed = decode(RELAXED_SIMD)
  const binary = WebAssembly.validate(relaxed) ? relaxed : decode(SIMD)
  return new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } }).exports as Routines
}
