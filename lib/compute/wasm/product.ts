import { distancesShape, productOf, type Transposes } from '../../core/shape.js'
import { FLOAT } from './allocator.js'
import { scoped, type Heap, type Value } from './heap.js'

/** The columns in one panel of a right factor. */
export const PANEL = 8

export const roundUp = (count: number, unit: number): number => Math.ceil(count / unit) * unit

/** A left factor or a result: element [i, p] is `row` · i + `step` · p floats from the address. */
export interface Strided {
  readonly address: number
  readonly row: number
  readonly step: number
}

/** A right factor: its panels are `panel` floats apart, and a panel's rows `step` floats. */
export interface Panels {
  readonly address: number
  readonly panel: number
  readonly step: number
}

export const rowMajor = (address: number, row: number): Strided => ({ address, row, step: 1 })
export const transposed = (address: number, row: number): Strided => ({ address, row: 1, step: row })
export const plainPanels = (address: number, row: number): Panels => ({ address, panel: PANEL, step: row })
export const packedPanels = (address: number, depth: number): Panels => ({ address, panel: depth * PANEL, step: PANEL })

/** [m, k, n], for a product of [m, k] and [k, n]. */
export type Sizes = readonly [number, number, number]

/** c = a b, or c += a b. The rows of c are dense. */
export const multiply = (
  { routines, workspace }: Heap,
  [m, k, n]: Sizes,
  a: Strided,
  b: Panels,
  c: Strided,
  accumulate = false,
): void =>
  // prettier-ignore
  routines.multiply(
    workspace, m, k, n,
    a.address, a.row * FLOAT, a.step * FLOAT,
    b.address, b.panel * FLOAT, b.step * FLOAT,
    c.address, c.row * FLOAT, Number(accumulate),
  )

/** A [depth, n] matrix laid out for `packedPanels`. */
export const pack = (heap: Heap, { address, row, step }: Strided, depth: number, n: number): Value => {
  const out = heap.allocate([depth * roundUp(n, PANEL)])
  heap.routines.pack(out.address, address, depth, n, row * FLOAT, step * FLOAT)
  return out
}

/** With fewer rows than this on the left, packing the right factor costs more than it saves. */
const ROWS_WORTH_PACKING = 32

export const matmul = (heap: Heap, a: Value, b: Value, transposes: Transposes = {}): Value => {
  const { transposeA = false, transposeB = false } = transposes
  const product = productOf(a.shape, b.shape, transposes)
  const { k, n, shared } = product
  const [batches, m] = shared && !transposeA ? [1, product.batches * product.m] : [product.batches, product.m]

  const panelsAt = (address: number): Panels => {
    if (!transposeB && m < ROWS_WORTH_PACKING) return plainPanels(address, n)
    const make = (): Value => pack(heap, transposeB ? transposed(address, k) : rowMajor(address, n), k, n)
    return packedPanels((shared ? heap.packed(b, `panels ${transposeB}`, make) : make()).address, k)
  }

  return scoped(heap, () => {
    const out = heap.allocate(product.shape)
    for (let batch = 0; batch < batches; batch++) {
      const left = a.address + batch * m * k * FLOAT
      const right = panelsAt(b.address + (shared ? 0 : batch * k * n * FLOAT))
      const result = rowMajor(out.address + batch * m * n * FLOAT, n)
      multiply(heap, [m, k, n], transposeA ? transposed(left, m) : rowMajor(left, k), right, result)
    }
    return out
  })
}

export const squaredDistances = ({ allocate, routines }: Heap, a: Value, b: Value): Value => {
  const [m, n] = distancesShape(a.shape, b.shape)
  const out = allocate([m, n])
  routines.squaredDistances(out.address, a.address, b.address, m, n, a.shape[1])
  return out
}
