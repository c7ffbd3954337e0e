import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { referenceOps } from '../../lib/compute/reference/index.js'
import { tensor } from '../../lib/core/tensor.js'
import { mapDeep, onEachBackend, random } from '../support/formulas.js'

const positive = (seed, ...shape) => mapDeep(random(seed, ...shape), (z) => 0.5 + Math.abs(z))

/** Distinct values 0.1 apart in a scrambled order, so that no finite difference crosses a kink. */
const apart = (seed, ...shape) => {
  const values = random(seed, ...shape)
  const sorted = values.flat(Infinity).toSorted((a, b) => a - b)
  return mapDeep(values, (x) => 0.1 * (sorted.indexOf(x) - (sorted.length >> 1)) + 0.05)
}

/** Each rule, as its operation, a label, a formula and the formula's inputs. */
const CHECKS = []
const check = (operation, label, formula, ...inputs) => CHECKS.push({ operation, label, formula, inputs })

for (const name of ['add', 'sub', 'mul', 'div', 'maximum']) {
  for (const [left, right] of [
    [
      [2, 3],
      [2, 3],
    ],
    [[2, 3], [3]],
    [[4], [2, 3, 4]],
    [
      [2, 1, 4],
      [3, 1],
    ],
    [[], [2, 3]],
    [[1, 1], []],
  ]) {
    check(
      name,
      `[${left}] with [${right}]`,
      (ops, a, b) => ops[name](a, b),
      positive(1, ...left),
      positive(2, ...right),
    )
  }
  check(name, 'a number on the right', (ops, a) => ops[name](a, 1.3), positive(3, 2, 3))
  check(name, 'a number on the left', (ops, b) => ops[name](1.3, b), positive(3, 2, 3))
  check(name, 'one value on both sides', (ops, a) => ops[name](a, a), positive(4, 2, 3))
}

for (const name of ['exp', 'log', 'sqrt', 'neg', 'square', 'total', 'softmax', 'logSumExp', 'layerNorm']) {
  check(name, 'three axes', (ops, x) => ops[name](x), positive(5, 2, 3, 4))
}

for (const name of ['sum', 'max', 'min', 'mean', 'variance']) {
  for (const axis of [0, 1, -1]) {
    for (const keep of [false, true]) {
      check(name, `axis ${axis}${keep ? ', kept' : ''}`, (ops, x) => ops[name](x, axis, keep), apart(6, 2, 3, 4))
    }
  }
}

for (const slope of [0, 0.1, 1])
  check('leakyRelu', `slope ${slope}`, (ops, x) => ops.leakyRelu(x, slope), apart(7, 3, 4))

check('clamp', 'on both sides', (ops, x) => ops.clamp(x, -0.3, 0.2), apart(7, 3, 4))
check('gelu', 'either sign', (ops, x) => ops.gelu(ops.mul(x, 4)), apart(7, 3, 4))
check('tanhGelu', 'either sign', (ops, x) => ops.tanhGelu(ops.mul(x, 4)), apart(7, 3, 4))
check('greater', 'as a mask', (ops, x) => ops.mul(x, ops.greater(x, 0)), apart(7, 3, 4))
check('reshape', 'three axes to two', (ops, x) => ops.reshape(x, [4, 6]), random(8, 2, 3, 4))
check('expand', 'in the middle', (ops, x) => ops.expand(x, 1), random(8, 2, 3))
check('permute', 'a cycle', (ops, x) => ops.permute(x, [1, 2, 0]), random(8, 2, 3, 4))
check('gather', 'rows twice and never', (ops, x) => ops.gather(x, [3, 0, 3]), random(9, 4, 2, 3))
check('scatter', 'rows twice and never', (ops, x) => ops.scatter(x, [3, 0, 3], 5), random(9, 3, 2))
check('concat', 'a part twice', (ops, a, b) => ops.concat([a, b, a]), random(10, 2, 4), random(11, 3, 4))
check('squaredDistances', 'two sets', (ops, a, b) => ops.squaredDistances(a, b), random(12, 2, 5), random(13, 3, 5))
check('squaredDistances', 'one set', (ops, a) => ops.squaredDistances(a, a), random(12, 3, 5))

for (const transposeA of [false, true]) {
  for (const transposeB of [false, true]) {
    const product = (ops, a, b) => ops.matmul(a, b, { transposeA, transposeB })
    const [a, b] = [transposeA ? [4, 3] : [3, 4], transposeB ? [5, 4] : [4, 5]]
    for (const [left, right] of [
      [[], []],
      [[2], []],
      [[2], [2]],
      [[2, 2], []],
      [
        [1, 2],
        [1, 2],
      ],
    ]) {
      const label = `[${[...left, ...a]}]${transposeA ? 'ᵀ' : ''} by [${[...right, ...b]}]${transposeB ? 'ᵀ' : ''}`
      check('matmul', label, product, random(14, ...left, ...a), random(15, ...right, ...b))
    }
  }
}

for (const [side, stride, padding] of [
  [3, 1, 1],
  [3, 2, 1],
  [3, 1, 0],
  [1, 2, 0],
]) {
  const convolve = (ops, maps, filters) => ops.convolve(maps, filters, { stride, padding })
  check(
    'convolve',
    `side ${side}, stride ${stride}, padding ${padding}`,
    convolve,
    random(16, 2, 5, 4, 2),
    random(17, 3, 2, side, side),
  )
}
check('maxPool', 'an odd side', (ops, maps) => ops.maxPool(maps), apart(18, 2, 5, 4, 3))

const AFFINE = [
  [0.7, -1.2, 1.5],
  [0.3, -0.2, 0.1],
]
for (const [slope, pool] of [
  [1, false],
  [0, true],
  [0.1, true],
]) {
  const label = `slope ${slope}${pool ? ', pooled' : ''}`
  const normalise = (ops, maps, scale, shift, residual) =>
    ops.batchNorm(maps, { scale, shift }, { residual, slope, pool }).output
  check('batchNorm', label, normalise, apart(19, 2, 3, 2, 3), ...AFFINE)
  check('batchNorm', `${label}, with a residual`, normalise, apart(19, 2, 3, 2, 3), ...AFFINE, random(21, 2, 3, 2, 3))
}
check(
  'convolutionLayer',
  'activated and pooled',
  (ops, maps, filters, scale, shift) =>
    ops.convolutionLayer(maps, filters, { stride: 1, padding: 1 }, { scale, shift }, { slope: 0.1, pool: true }),
  ...[random(22, 1, 2, 4, 2), random(23, 3, 2, 3, 3), ...AFFINE],
)

check(
  'affineNorm',
  'three axes',
  (ops, x, scale, shift) => ops.affineNorm(x, { scale, shift }, 1e-6),
  ...[random(25, 2, 4, 3), ...AFFINE],
)
const DENSE = { weight: tensor([3, 2], AFFINE.flat()), bias: tensor([3], AFFINE[1]), precision: 'float32' }
check('dense', 'for its input', (ops, x) => ops.dense(x, DENSE), random(26, 2, 4, 2))
check(
  'attend',
  'two heads',
  (ops, queries, keys, values) => ops.attend({ queries, keys, values }, 2, 'float32'),
  ...[random(27, 2, 1, 4), random(28, 2, 3, 4), random(29, 2, 3, 4)],
)

const cube = {
  value: ({ shape, data }) =>
    tensor(
      shape,
      Array.from(data, (x) => x ** 3),
    ),
  gradient: ({ shape, data }, upstream) =>
    tensor(
      shape,
      Array.from(data, (x, at) => 3 * x ** 2 * upstream.data[at]),
    ),
}
check('precisely', 'a cube', (ops, x) => ops.precisely(cube, x), random(24, 2, 3))

for (const { operation, label, formula, inputs } of CHECKS) {
  onEachBackend(`${operation}, ${label}, has the gradients of finite differences`, ({ checkGradients }) =>
    checkGradients(formula, ...inputs),
  )
}

test('every operation that has a derivative is checked above', () => {
  const exempt = ['precision', 'constant', 'resident', 'read', 'shape', 'argmin', 'release']
  const inTapeSpec = ['scope', 'recomputed', 'detach']
  const checked = new Set([...CHECKS.map(({ operation }) => operation), ...exempt, ...inTapeSpec])
  assert.equal(
    Object.keys(referenceOps).filter((name) => !checked.has(name) && !name.endsWith('Gradient')),
    [],
  )
})

onEachBackend(
  'at a tie, maximum favours its second operand, max shares, and maxPool takes the first',
  ({ gradients }) => {
    assert.equal(
      gradients((ops, a, b) => ops.maximum(a, b), [1], [1]),
      [[0], [1]],
    )
    assert.equal(
      gradients((ops, x) => ops.max(x, 0), [3, 1, 3]),
      [[0.5, 0, 0.5]],
    )
    assert.equal(
      gradients((ops, x) => ops.maxPool(ops.reshape(x, [1, 2, 2, 1])), [0, 2, 2, 2]),
      [[0, 1, 0, 0]],
    )
  },
)

onEachBackend("a batch's statistics carry no gradient", ({ gradients, close }) => {
  const statistics = (ops, maps, scale, shift) => {
    const { mean, variance } = ops.batchNorm(maps, { scale, shift }, { slope: 1, pool: false })
    return ops.add(mean, variance)
  }
  const inputs = [random(1, 2, 2, 2, 3), ...AFFINE]
  close(
    gradients(statistics, ...inputs),
    mapDeep(inputs, () => 0),
  )
})

test.run()
