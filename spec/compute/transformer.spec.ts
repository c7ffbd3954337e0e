import { test } from 'uvu'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { randomWeights } from '../../lib/core/layers.js'
import { keyOf, split } from '../../lib/core/random.js'
import { filled, rowOf, tensor } from '../../lib/core/tensor.js'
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

// Rounding both factors errs by √(2 / 12) · √depth / 32,767 of a typical value, which is 5e-4 here.
agrees('a rounded layer whose rows are taken in two blocks', 1e-3, (ops) => {
  const layer = { weight: random('W', [11, 1601]), bias: random('b', [11]), precision: 'int16' }
  return ops.dense(ops.constant(random('x', [137, 1601])), layer)
})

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

test('rounded products do not overflow on deep, parallel rows, and keep each row at its own scale', () => {
  const [depth, scales] = [8192, [1, -1, 1e-10, 1e12, 0]]
  const x = tensor(
    [scales.length, depth],
    scales.flatMap((scale) => new Array(depth).fill(scale)),
  )
  const spike = Array.from({ length: depth }, (_, at) => (at === 7 ? -3 : 0))
  const weight = tensor([2, depth], [...new Array(depth).fill(2), ...spike])
  const found = on(wasm, (ops) => ops.dense(ops.constant(x), { weight, bias: filled([2], 0), precision: 'int16' }))
  // 32,767 / √8,192 is 362.03, which rounds to 362 in both factors.
  scales.forEach((scale, row) => assertClose(rowOf(found, row), [2 * depth * scale, -3 * scale], 2e-4))
})

test.run()
