import type { Composites, Dense, Precision } from '../../core/ops.js'
import { productOf, sizeOf } from '../../core/shape.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { FLOAT } from './allocator.js'
import { addressOf, createHeap, scoped, type Heap, type Value } from './heap.js'
import { multiply, pack, packedPanels, rowMajor, transposed, type Sizes, type Strided } from './product.js'
import { multiplyRounded, roundedRight } from './integer-product.js'

/** c = a bᵀ, for a [m, k] and b [n, k]. */
type RowProduct = (heap: Heap, sizes: Sizes, a: Strided, b: Strided, c: Strided) => void

const ROW_PRODUCTS: Readonly<Record<Precision, RowProduct>> = {
  float32: (heap, [m, k, n], a, { address, row, step }, c) =>
    multiply(heap, [m, k, n], a, packedPanels(pack(heap, { address, row: step, step: row }, k, n).address, k), c),
  int16: (heap, [m, k, n], a, b, c) =>
    multiplyRounded(heap, [m, k, n], a, roundedRight(heap, b, n, k), c, heap.zeros([n])),
}

/** The floats are let go at once, so a model takes half its size in memory and not one and a half times it. */
const roundedWeight = (heap: Heap, weight: Tensor): Value => {
  const [n, k] = weight.shape
  return scoped(heap, () => roundedRight(heap, rowMajor(heap.constant(weight).address, k), n, k))
}

const roundedDense = (heap: Heap, x: Value, layer: Dense): Value =>
  scoped(heap, () => {
    const { weight, bias, packed } = layer
    const { batches, m, k, n, shape } = productOf(x.shape, weight.shape, { transposeB: true })
    const out = heap.allocate(shape)
    // Views of one store share their `data`, so each is kept by itself.
    const key = 'stride' in weight ? weight : weight.data
    const right = packed ? heap.constant(packed) : heap.kept(key, () => roundedWeight(heap, weight))
    multiplyRounded(
      heap,
      [batches * m, k, n],
      rowMajor(x.address, k),
      right,
      rowMajor(out.address, n),
      heap.resident(bias),
    )
    return out
  })

/**
 * Gives `int16` layers with their weights rounded into memory that threads share, and their floats left behind. A thread
 * copies such a layer in only while it applies it.
 */
export const layerPacker = (): ((layer: Dense) => Dense) => {
  const heap = createHeap()
  return (layer) =>
    heap.run(() => {
      const rounded = heap.floats(roundedWeight(heap, layer.weight))
      const data = new Float32Array(new SharedArrayBuffer(rounded.byteLength))
      data.set(rounded)
      return { ...layer, weight: { ...layer.weight, data: new Float32Array() }, packed: tensor([data.length], data) }
    })
}

const activated = (heap: Heap, activation: 'gelu' | 'tanhGelu', x: Value): Value => {
  const out = heap.allocate(x.shape)
  heap.routines[activation](out.address, x.address, sizeOf(x.shape))
  return out
}

type Fused = Pick<Composites<Value>, 'dense' | 'attend' | 'gelu' | 'tanhGelu' | 'affineNorm'>

/** The operations of a transformer, each without the temporaries of its definition. */
export const transformerKernels = (heap: Heap, defined: Composites<Value>): Fused => ({
  dense: (x, layer) => (layer.precision === 'int16' ? roundedDense(heap, x, layer) : defined.dense(x, layer)),

  attend: ({ queries, keys, values, mask }, heads, precision) => {
    if (mask) return defined.attend({ queries, keys, values, mask }, heads, precision)
    const [[images, asking, width], [, tokens]] = [queries.shape, keys.shape]
    const [out, product, depth] = [heap.allocate(queries.shape), ROW_PRODUCTS[precision], width / heads]
    for (let at = 0; at < images * heads; at++) {
      heap.scope(() => {
        const [Q, K, V, result] = [queries, keys, values, out].map(
          (x) => addressOf(x, Math.floor(at / heads)) + (at % heads) * depth * FLOAT,
        )
        const A = rowMajor(heap.allocate([asking, tokens]).address, tokens)
        product(heap, [asking, depth, tokens], rowMajor(Q, width), rowMajor(K, width), A)
        heap.routines.softmaxRows(A.address, asking, tokens, 1 / Math.sqrt(depth))
        product(heap, [asking, tokens, depth], A, transposed(V, width), rowMajor(result, width))
        return []
      })
    }
    return out
  },

  gelu: (x) => activated(heap, 'gelu', x),
  tanhGelu: (x) => activated(heap, 'tanhGelu', x),

  affineNorm: (x, { scale, shift }, epsilon) => {
    const [out, [width]] = [heap.allocate(x.shape), x.shape.slice(-1)]
    const rows = sizeOf(x.shape) / width
    heap.routines.normaliseRows(out.address, x.address, rows, width, scale.address, shift.address, epsilon)
    return out
  },
})
