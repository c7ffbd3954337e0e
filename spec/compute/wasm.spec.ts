import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { reference } from '../../lib/compute/reference/index.js'
import { createAllocator } from '../../lib/compute/wasm/allocator.js'
import { createHeap } from '../../lib/compute/wasm/heap.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { randomWeights } from '../../lib/core/layers.js'
import { keyOf, split } from '../../lib/core/random.js'
import { filled, tensor } from '../../lib/core/tensor.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

const random = (name, shape) => randomWeights(split(keyOf(1), name), shape, 1)

/** The value and all gradients of a formula agree with the reference, whatever the memory held before. */
const agrees = (title, shapes, formula) =>
  test(`${title} agrees with float64`, () => {
    wasm.run((ops) => ops.constant(filled([2 ** 20], NaN)))
    const [expected, found] = [reference, wasm].map((backend) =>
      backend.run((base) => {
        const objective = (ops, inputs) => {
          const value = formula(ops, inputs)
          return { value, loss: ops.mul(value, ops.constant(random('upstream', ops.shape(value)))) }
        }
        const inputs = mapNamed(shapes, (shape, name) => base.constant(random(name, shape)))
        const { values, gradients } = differentiate(base, objective, inputs)
        return mapNamed({ value: values.value, ...gradients }, base.read)
      }),
    )
    for (const label of Object.keys(expected)) {
      assert.equal([...found[label].shape], [...expected[label].shape])
      assertClose(found[label], expected[label], 5e-5, { label })
    }
  })

// prettier-ignore
const BROADCASTS = [[[], []], [[7], []], [[1], [3, 5]], [[3, 1], [1, 6]], [[2, 3, 5], [3, 1]], [[2, 1, 3, 1], [4, 1, 9]], [[0, 3], [3]]]
for (const [a, b] of BROADCASTS) {
  for (const name of ['add', 'sub', 'mul', 'div', 'maximum', 'greater']) {
    agrees(`${name} of [${a}] and [${b}]`, { a, b }, (ops, { a, b }) => ops[name](a, b))
  }
}
for (const name of ['exp', 'log', 'sqrt', 'softmax', 'logSumExp', 'layerNorm']) {
  agrees(name, { x: [3, 7] }, (ops, { x }) => ops[name](ops.add(ops.square(x), 0.1)))
}

// Without gradients these two have a kernel of their own. Weights 1 to n add up to n (n + 1) / 2.
for (const n of [1, 3, 4, 9]) {
  test(`softmax and logSumExp of ${n} numbers and a hidden one hold where exp would overflow`, () => {
    const [weights, total] = [range(n).map((at) => at + 1), (n * (n + 1)) / 2]
    const offsets = [0, 100, -110]
    const rows = offsets.flatMap((offset) => [-Infinity, ...weights.map((w) => offset + Math.log(w))])
    const [shares, sums] = wasm.run((ops) => {
      const x = ops.constant(tensor([3, n + 1], Float64Array.from(rows)))
      return [ops.softmax(x), ops.logSumExp(x)].map(ops.read)
    })
    const expected = offsets.flatMap(() => [0, ...weights.map((w) => w / total)])
    assertClose(shares, expected, 1e-5)
    assertClose(
      sums,
      offsets.map((offset) => offset + Math.log(total)),
      1e-5,
    )
  })
}

for (const name of ['sum', 'max']) {
  for (const axis of [0, 1, 2])
    agrees(`${name} over axis ${axis}`, { x: [3, 6, 11] }, (ops, { x }) => ops[name](x, axis))
}
agrees('permute', { x: [2, 3, 4, 5] }, (ops, { x }) => ops.permute(x, [2, 0, 3, 1]))
agrees('gather and concat', { a: [2, 5], b: [3, 5] }, (ops, { a, b }) => ops.gather(ops.concat([a, b]), [4, 0, 0, 2]))
agrees('scatter', { x: [4, 3] }, (ops, { x }) => ops.scatter(x, [2, 0, 2, 2], 4))
agrees('maxPool of odd maps', { x: [2, 5, 7, 6] }, (ops, { x }) => ops.maxPool(x))
for (const d of [1, 3, 4, 13]) {
  agrees(`distances at width ${d}`, { a: [5, d], b: [6, d] }, (ops, { a, b }) => ops.squaredDistances(a, b))
}

for (const [m, k, n] of [
  [1, 1, 1],
  [5, 7, 9],
  [70, 13, 22],
]) {
  for (const [aBatch, bBatch] of [
    [[], []],
    [[2], []],
    [[2], [2]],
  ]) {
    for (const [transposeA, transposeB] of [
      [false, false],
      [true, false],
      [false, true],
      [true, true],
    ]) {
      const a = [...aBatch, ...(transposeA ? [k, m] : [m, k])]
      const b = [...bBatch, ...(transposeB ? [n, k] : [k, n])]
      agrees(`matmul of [${a}]${transposeA ? 'ᵀ' : ''} and [${b}]${transposeB ? 'ᵀ' : ''}`, { a, b }, (ops, { a, b }) =>
        ops.matmul(a, b, { transposeA, transposeB }),
      )
    }
  }
}

const CONVOLUTIONS = [
  { maps: [2, 9, 7, 3], outputs: 10, side: 3, stride: 1, padding: 1 },
  { maps: [2, 8, 9, 1], outputs: 5, side: 3, stride: 1, padding: 0 },
  { maps: [2, 9, 8, 9], outputs: 6, side: 3, stride: 2, padding: 1 },
  { maps: [2, 7, 6, 10], outputs: 13, side: 1, stride: 2, padding: 0 },
  { maps: [3, 21, 18, 9], outputs: 11, side: 3, stride: 1, padding: 1 },
  { maps: [3, 2, 2, 16], outputs: 8, side: 3, stride: 1, padding: 1 },
  { maps: [1, 5, 5, 640], outputs: 9, side: 3, stride: 1, padding: 1 },
]
for (const { maps, outputs, side, ...window } of CONVOLUTIONS) {
  const filters = [outputs, maps[3], side, side]
  const title = `[${maps}] with [${filters}] at stride ${window.stride}`
  agrees(`convolving ${title}`, { maps, filters }, (ops, { maps, filters }) => ops.convolve(maps, filters, window))
  test(`the fused layer for ${title} agrees with float64, also from packed filters`, () => {
    const weights = random('filters', filters)
    const [expected, ...runs] = [reference, wasm, wasm].map((backend) =>
      backend.run((ops) => {
        const [x, scale, shift] = [maps, [outputs], [outputs]].map((shape, at) => ops.constant(random(at, shape)))
        const residual = ops.constant(random('residual', ops.shape(ops.convolve(x, ops.constant(weights), window))))
        const activation = { residual, slope: 0.1, pool: true }
        return ops.read(ops.convolutionLayer(x, ops.resident(weights), window, { scale, shift }, activation))
      }),
    )
    for (const found of runs) assertClose(found, expected, 5e-5)
  })
}

for (const pool of [false, true]) {
  for (const slope of [0, 0.1, 1]) {
    const shapes = { x: [3, 5, 7, 6], scale: [6], shift: [6], ...(slope === 0.1 && { residual: [3, 5, 7, 6] }) }
    agrees(
      `batch norm with slope ${slope}${pool ? ', pooled' : ''}`,
      shapes,
      (ops, { x, residual, ...affine }) => ops.batchNorm(ops.add(x, 10), affine, { residual, slope, pool }).output,
    )
  }
}

for (const { name, backend } of backends) {
  test(`the squared distance from [10000, 1] to [10000, 2] is 1, and 5,760 ones sum to 5,760 [${name}]`, () => {
    const results = backend.run(({ constant, matmul, read, squaredDistances, sum }) => {
      const [a, b] = [1, 2].map((last) => constant(tensor([1, 2], [10000, last])))
      const ones = constant(filled([1, 5760], 1))
      return [squaredDistances(a, b), sum(ones, 1), matmul(ones, ones, { transposeB: true })].map(
        (x) => read(x).data[0],
      )
    })
    assert.equal(results, [1, 5760, 5760])
  })
}

test('freed spans merge, so that a larger one fits where they were', () => {
  const { allocate, free } = createAllocator(new WebAssembly.Memory({ initial: 1 }))
  const [first, second, third] = [1000, 1000, 1000, 1000].map(allocate)
  for (const span of [first, third, second]) free(span)
  assert.is(allocate(3000).address, first.address)
})

test('a run frees what it made, even when it throws', () => {
  const heap = createHeap()
  const nextAddress = () => heap.run(() => heap.allocate([100]).address)
  const before = nextAddress()
  assert.throws(() => heap.run(() => heap.scope(() => [heap.allocate([100]), heap.allocate([2 ** 30])])), /4 GB/)
  assert.is(nextAddress(), before)
})

test('weights that are no longer used leave the memory', () => {
  const heap = createHeap()
  const addresses = Array.from({ length: 50 }, () => heap.run(() => heap.resident(filled([1000], 1)).address))
  assert.ok(new Set(addresses).size <= 5)
})

test.run()
