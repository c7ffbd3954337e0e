import { textToNaturals } from '../../core/bytes/text.js'
import { fail } from '../../core/failure.js'
import { causeOf } from '../../core/messages.js'

/** Exports of ./kernels, where each is documented. They take only numbers: addresses, sizes and flags. */
type Exports<Name extends string> = Readonly<Record<Name, (...operands: readonly number[]) => void>>

export type TrainingRoutines = Exports<'activationGradient' | 'channelSums' | 'combineChannels' | 'tapStep'>

export type Routines = Exports<
  | 'activate'
  | 'addInto'
  | 'binary'
  | 'clear'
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
  | 'transformTiles'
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

/** The first of the builds that the engine takes, on `memory`. That with relaxed SIMD fuses multiply and add. */
export const instantiate = <R>(builds: readonly string[], memory: WebAssembly.Memory): R => {
  const binary =
    builds.map((text) => Uint8Array.from(textToNaturals(text))).find((candidate) => WebAssembly.validate(candidate)) ??
    unavailable('this engine has no WebAssembly SIMD', 'use Chrome 91, Firefox 89, Safari 16.4, Node 20 or a later one')
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } }).exports as R
  } catch (error) {
    const remedy = "add 'wasm-unsafe-eval' to script-src in the page's content security policy"
    return unavailable(`WebAssembly may not be compiled here (${causeOf(error)})`, remedy)
  }
}
