import { createHeap, type Heap, type Value } from './heap.js'
import { backendOf, type Backend, type Kernels } from '../../core/backend.js'
import { withBasics } from '../../core/composites.js'
import type { Primitives } from '../../core/ops.js'
import { maxPool } from './activation.js'
import { arithmeticOn, softmaxOn, varianceOn } from './arithmetic.js'
import { convolutionsOn } from './convolution.js'
import { matmul, squaredDistances } from './product.js'
import { concat, gather, permute, scatter } from './rearrange.js'
import { transformerKernels } from './transformer.js'

const kernelsOn = (heap: Heap): Kernels<Value> & { readonly heap: Heap } => {
  const on =
    <Operands extends readonly unknown[], R>(kernel: (heap: Heap, ...operands: Operands) => R) =>
    (...operands: Operands): R =>
      kernel(heap, ...operands)
  const convolutions = convolutionsOn(heap)
  const primitives: Primitives<Value> = {
    precision: 'float32',
    constant: heap.constant,
    resident: heap.resident,
    read: heap.read,
    shape: (x) => x.shape,
    reshape: heap.reshape,
    scope: heap.scope,
    ...arithmeticOn(heap),
    permute: on(permute),
    gather: on(gather),
    scatter: on(scatter),
    concat: on(concat),
    matmul: on(matmul),
    squaredDistances: on(squaredDistances),
    convolve: convolutions.convolve,
    maxPool: on(maxPool),
  }
  const basics = withBasics(primitives)
  return {
    ...basics,
    ...transformerKernels(heap, basics),
    ...convolutions,
    ...softmaxOn(heap, primitives),
    variance: varianceOn(heap, basics.variance),
    release: heap.release,
    heap,
  }
}

/** A SIMD backend with a memory of its own, which is made on first use and collected with the backend. */
export const createWasmBackend = (): Backend => {
  let started: ReturnType<typeof kernelsOn> | undefined
  return backendOf('wasm', (compute) => {
    const ops = (started ??= kernelsOn(createHeap()))
    return ops.heap.run(() => compute(ops))
  })
}

/** The default backend: float32 WebAssembly SIMD. */
export const wasm: Backend = /* @__PURE__ */ createWasmBackend()
