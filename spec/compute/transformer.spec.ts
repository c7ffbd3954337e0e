import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { range } from '../../lib/core/collections.js'
import { randomWeights } from '../../lib/core/layers.js'
import { keyOf, split } from '../../lib/core/random.js'
import { concatRows, filled, rowOf, sliceRows, tensor } from '../../lib/core/tensor.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

const random = (name, shape, deviation = 1) => randomWeights(split(keyOf(1), name), shape, deviation)
const on = (backend, formula) => backend.run((ops) => ops.read(formula(ops)))

/** The fused kernel agrees with the definition in float64, whatever the memory held before. */
const agrees = (title, tolerance, formula) =>
  test(`${title} agrees with float64`, () => {
    wasm.run((ops) => ops.constant(filled([2 ** 20], NaN)))
    assertClose(on(wasm, formula), on(reference, formula), tolerance)
  })

for (const { name, backend } of backends) {
  test(`GELU is x · Φ(x), by the tables of the normal distribution [${name}]`, () => {
    const PHI = new Map([
      [-40, 0],
      [-3, 0.00134989803],
      [-1, 0.15865525393],
      [0, 0.5],
      [0.5, 0.69146246127],
      [2, 0.97724986805],
    ])
    const found = on(backend, (ops) => ops.gelu(ops.constant(tensor([PHI.size], [...PHI.keys()]))))
    assertClose(
      found,
      Array.from(PHI, ([x, share]) => x * share),
      2e-7,
    )
  })

  test(`GELU's tanh form follows its formula, and is 0 far below [${name}]`, () => {
    const x = [-1e4, -9.5, -3, -1, 0, 0.5, 2, 12]
    const expected = x.map((x) => (x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))) / 2)
    assertClose(
      on(backend, (ops) => ops.tanhGelu(ops.constant(tensor([x.length], x)))),
      expected,
      2e-7,
    )
  })

  test(`min, neg and clamp [${name}]`, () => {
    const x = tensor([2, 3], [3, -7, 1, 0, 9, 2])
    assertClose(
      on(backend, (ops) => ops.neg(ops.min(ops.constant(x), -1))),
      [7, 0],
      0,
    )
    assertClose(
      on(backend, (ops) => ops.clamp(ops.constant(x), -1, 2)),
      [2, -1, 1, 0, 2, 2],
      0,
    )
  })
}

for (const [m, k, n] of [
  [1, 1, 1],
  [3, 5, 7],
  [4, 8, 8],
  [5, 13, 9],
  [137, 33, 21],
]) {
  const layer = { weight: random('W', [n, k]), bias: random('b', [n]), precision: 'int16' }
  agrees(`a rounded layer of ${m} × ${k} × ${n}`, 3e-4, (ops) => ops.dense(ops.constant(random('x', [m, k])), layer))
  agrees(`LayerNorm of ${m} × ${k}`, 1e-5, (ops) => {
    const [scale, shift] = ['gain', 'bias'].map((name) => ops.constant(random(name, [k])))
    return ops.affineNorm(ops.add(ops.constant(random('x', [m, k])), 3), { scale, shift }, 1e-3)
  })
}

// Rounding both factors errs by √(2 / 12) · √depth / 32,767 of a typical value, which is 3.5e-4 here.
agrees('a rounded layer of more than one block in rows and in depth', 7e-4, (ops) =>
  ops.dense(ops.constant(random('x', [277, 777])), {
    weight: random('W', [37, 777]),
    bias: random('b', [37]),
    precision: 'int16',
  }),
)

for (const [precision, tolerance] of [
  ['float32', 1e-5],
  ['int16', 2e-3],
]) {
  for (const [asking, tokens, heads, depth, deviation] of [
    [1, 1, 1, 1, 1],
    [1, 6, 2, 3, 1],
    [9, 9, 3, 10, 1],
    [8, 16, 2, 8, 4],
  ]) {
    agrees(`attention of ${asking} on ${tokens} tokens in ${heads} heads, in ${precision},`, tolerance, (ops) => {
      const part = (name, count) => ops.constant(random(name, [2, count, heads * depth], deviation))
      return ops.attend(
        { queries: part('Q', asking), keys: part('K', tokens), values: part('V', tokens) },
        heads,
        precision,
      )
    })
  }
}

test("Strassen's sums change no bit of a rounded layer, even where every element that they add is as large as can be", () => {
  const [m, k, n] = [341, 800, 256]
  const [x, weight] = [random('x', [m, k]), random('W', [n, k])]
  // The first product sums the first and the last quarter of the depth, in rows that are half a block apart.
  for (const { data } of [x, weight]) {
    for (let at = 0; at < data.length; at += k) for (const quarter of range(4)) data[at + 192 * quarter] = 40
  }
  const layer = { weight, bias: random('b', [n]), precision: 'int16' }
  const applied = (backend, rows) => on(backend, (ops) => ops.dense(ops.constant(rows), layer))
  const together = applied(wasm, x)
  // So few rows at a time are multiplied in the plain way.
  const apart = range(11).map((part) => applied(wasm, sliceRows(x, 31 * part, 31 * part + 31)))
  assert.equal(together, concatRows(apart))
  assertClose(apart[10], applied(reference, sliceRows(x, 310, 341)), 1e-3)
})

test('rounded products do not overflow on deep, parallel rows, and keep each row at its own scale', () => {
  const [depth, scales] = [7680, [1, -1, 1e-10, 1e12, 0]]
  const x = tensor(
    [scales.length, depth],
    scales.flatMap((scale) => new Array(depth).fill(scale)),
  )
  const spike = Array.from({ length: depth }, (_, at) => (at === 7 ? -3 : 0))
  const weight = tensor([2, depth], [...new Array(depth).fill(2), ...spike])
  const found = on(wasm, (ops) => ops.dense(ops.constant(x), { weight, bias: filled([2], 0), precision: 'int16' }))
  // The left factor is rounded in blocks of 768, where 32,767 / √768 is 1,182.377. On the right, 32,767 / √7,680 is 373.901.
  const [left, right] = [1182 / 1182.377, 374 / 373.901]
  scales.forEach((scale, row) =>
    assertClose(rowOf(found, row), [2 * depth * scale * left * right, -3 * scale * left], 1e-5),
  )
})

test.run()
