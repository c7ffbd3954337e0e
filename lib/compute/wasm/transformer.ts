import type { Composites, Dense, Precision } from '../../core/ops.js'
import { productOf, sizeOf } from '../../core/shape.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { FLOAT } from './allocator.js'
import { addressOf, createHeap, scoped, type Heap, type Value } from './heap.js'
import {
  multiply,
  pack,
  packedPanels,
  PANEL,
  roundUp,
  rowMajor,
  transposed,
  type Sizes,
  type Strided,
} from './product.js'
import { copyStrided } from './rearrange.js'

/** The rows in one band of a rounded left factor. */
const TILE_ROWS = 4

/** A matrix [rows, depth] in 16-bit integers, as kernels/integer-product.ts lays it out. */
const rounded = (heap: Heap, source: Strided, rows: number, depth: number, band: number): Value =>
  scoped(heap, () => {
    const out = heap.allocate([roundUp(rows, band) * (roundUp(depth, 8) / 2 + 1)])
    const { address, row } =
      source.step === 1
        ? source
        : rowMajor(copyStrided(heap, source.address, [rows, depth], [source.row, source.step]).address, depth)
    heap.routines.roundRows(out.address, address, rows, depth, row * FLOAT, band)
    return out
  })

/** c = a bᵀ, for a [m, k] and b [n, k]. */
type RowProduct = (heap: Heap, sizes: Sizes, a: Strided, b: Strided, c: Strided) => void

const ROW_PRODUCTS: Readonly<Record<Precision, RowProduct>> = {
  float32: (heap, [m, k, n], a, { address, row, step }, c) =>
    multiply(heap, [m, k, n], a, packedPanels(pack(heap, { address, row: step, step: row }, k, n).address, k), c),
  int16: (heap, [m, k, n], a, b, c) => {
    const [left, right] = [rounded(heap, a, m, k, TILE_ROWS), rounded(heap, b, n, k, PANEL)]
    heap.routines.multiplyRounded(m, k, n, left.address, right.address, 0, c.address, c.row * FLOAT)
  },
}

/** The floats are let go at once, so a model takes half its size in memory and not one and a half times it. */
const roundedWeight = (heap: Heap, weight: Tensor): Value => {
  const [n, k] = weight.shape
  return scoped(heap, () => rounded(heap, rowMajor(heap.constant(weight).address, k), n, k, PANEL))
}

const roundedDense = (heap: Heap, x: Value, { weight, bias, packed }: Dense): Value =>
  scoped(heap, () => {
    const { batches, m, k, n, shape } = productOf(x.shape, weight.shape, { transposeB: true })
    const [out, rows] = [heap.allocate(shape), batches * m]
    // Views of one store share their `data`, so each is kept by itself.
    const key = 'stride' in weight ? weight : weight.data
    const right = packed ? heap.constant(packed) : heap.kept(key, () => roundedWeight(heap, weight))
    const [left, offsets] = [rounded(heap, rowMajor(x.address, k), rows, k, TILE_ROWS), heap.resident(bias)]
    heap.routines.multiplyRounded(rows, k, n, left.address, right.address, offsets.address, out.address, n * FLOAT)
    return out
  })

/** Rounds `int16` layers into memory that threads share, without their floats. A thread copies one in only to apply it. */
export const layerPacker = (): ((layer: Dense) => Dense) => {
  const heap = createHeap()
  return (layer) =>
    heap.run(() => {
      const packed = heap.floats(roundedWeight(heap, layer.weight))
      const data = new Float32Array(new SharedArrayBuffer(packed.byteLength))
      data.set(packed)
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
export const transformerKernels = (heap: Heap, defined: Pick<Fused, 'dense'>): Fused => ({
  dense: (x, layer) => (layer.precision === 'int16' ? roundedDense(heap, x, layer) : defined.dense(x, layer)),

  attend: ({ queries, keys, values, mask }, heads, precision) => {
    const [[images, asking, width], [, tokens]] = [queries.shape, keys.shape]
    const [out, product, depth] = [heap.allocate(queries.shape), ROW_PRODUCTS[precision], width / heads]
    for (let at = 0; at < images * heads; at++) {
      heap.scope(() => {
        const [Q, K, V, result] = [queries, keys, values, out].map(
          (x) => addressOf(x, Math.floor(at / heads)) + (at % heads) * depth * FLOAT,
        )
        const A = rowMajor(heap.allocate([asking, tokens]).address, tokens)
        product(heap, [asking, depth, tokens], rowMajor(Q, width), rowMajor(K, width), A)
        for (let row = 0; mask && row < asking; row++)
          heap.routines.addInto(
            A.address + row * tokens * FLOAT,
            addressOf(mask, Math.floor(at / heads)),
            tokens * FLOAT,
          )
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
