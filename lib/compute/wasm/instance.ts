import { fail } from '../../core/failure.js'
import { causeOf } from '../../core/messages.js'
import { RELAXED_SIMD, SIMD } from './binaries.generated.js'
import { textToBytes } from './text.js'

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
    | 'gatherRows'
    | 'gelu'
    | 'multiply'
    | 'multiplyRounded'
    | 'normaliseRows'
    | 'pack'
    | 'patches'
    | 'reduce'
    | 'roundRows'
    | 'rowVariances'
    | 'softmaxRows'
    | 'squaredDistances'
    | 'squareRoot'
    | 'tanhGelu'
    | 'tapStep'
    | 'transformTiles',
    (...operands: readonly number[]) => void
  >
>

const unavailable = (problem: string, remedy: string): never =>
  fail('NoWebAssembly', `${problem}: ${remedy}, or use the slow backend \`reference\``)

/** Runs what asks the engine for memory. */
export const takingMemory = <A>(take: () => A): A => {
  try {
    return take()
  } catch (error) {
    const remedy = 'free some, or use smaller batches or pictures'
    return fail('OutOfMemory', `WebAssembly was refused memory (${causeOf(error)}): ${remedy}`)
  }
}

export const createMemory = (): WebAssembly.Memory => {
  if (typeof WebAssembly === 'undefined') {
    unavailable('this engine has WebAssembly turned off', 'run Node without --jitless, allow it in the browser')
  }
  return takingMemory(() => new WebAssembly.Memory({ initial: 16 }))
}

/** The kernels on `memory`, with fused multiply-add if the engine has relaxed SIMD. */
export const instantiate = (memory: WebAssembly.Memory): Routines => {
  const binary =
    [RELAXED_SIMD, SIMD].map(textToBytes).find((candidate) => WebAssembly.validate(candidate)) ??
    unavailable('this engine has no WebAssembly SIMD', 'use Chrome 91, Firefox 89, Safari 16.4, Node 20 or a later one')
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } }).exports as Routines
  } catch (error) {
    const remedy = "add 'wasm-unsafe-eval' to script-src in the page's content security policy"
    return unavailable(`WebAssembly may not be compiled here (${causeOf(error)})`, remedy)
  }
}
