// Computations that every device must agree on with the reference. This module also runs in the browser.
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { noise } from '../../lib/bench/inputs.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { filled, tensor } from '../../lib/core/tensor.js'

const random = ({ constant }, ...shape) => constant(noise(`${shape}`, shape))

/** A convolution's result and both its gradients, for an upstream gradient that differs everywhere. */
const convolution = (maps, filters, stride, padding) => (ops) => {
  const objective = (taped, { x, w }) => {
    const y = taped.convolve(x, w, { stride, padding })
    return { y, loss: taped.mul(y, random(taped, ...taped.shape(y))) }
  }
  const { values, gradients } = differentiate(ops, objective, { x: random(ops, ...maps), w: random(ops, ...filters) })
  return [values.y, gradients.x, gradients.w]
}

const layer = (maps, filters, activation) => (ops) => {
  const [outputs] = filters
  const affine = { scale: random(ops, outputs), shift: ops.constant(noise('shift', [outputs])) }
  const residual = ops.constant(noise('residual', [...maps.slice(0, 3), outputs]))
  const window = { stride: 1, padding: 1 }
  return [
    ops.convolutionLayer(random(ops, ...maps), random(ops, ...filters), window, affine, { ...activation, residual }),
  ]
}

export const againstReference = {
  'a 3 × 3 layer of 640 to 640 channels, with residual, leaky ReLU and pooling': layer(
    [1, 3, 2, 640],
    [640, 640, 3, 3],
    { slope: 0.1, pool: true },
  ),
  'a layer of odd sizes': layer([3, 7, 5, 3], [7, 3, 3, 3], { slope: 0, pool: false }),
  'convolution and gradients from 640 channels': convolution([1, 5, 3, 640], [3, 640, 3, 3], 1, 1),
  'convolution and gradients to 640 channels': convolution([1, 5, 3, 3], [640, 3, 3, 3], 1, 1),
  'convolution and gradients over 84 × 83 pixels': convolution([2, 84, 83, 1], [2, 1, 3, 3], 1, 1),
  'convolution and gradients with stride 2': convolution([3, 8, 7, 5], [6, 5, 3, 3], 2, 1),
  'convolution and gradients of side 1 and stride 2': convolution([2, 6, 5, 3], [5, 3, 1, 1], 2, 0),
  'a filter gradient whose last part is short': convolution([1, 31, 1, 160], [64, 160, 3, 3], 1, 1),
  'Winograd convolution and gradients, over tiles that overhang': convolution([3, 9, 6, 9], [10, 9, 3, 3], 1, 1),
  'a Winograd filter gradient in several parts': convolution([4, 20, 20, 8], [8, 8, 3, 3], 1, 1),
  'convolution and gradients of side 1': convolution([2, 5, 3, 8], [7, 8, 1, 1], 1, 0),
  'convolution and gradients over one column of patches': convolution([2, 12, 4, 3], [5, 3, 4, 4], 4, 0),
  'batch norm and its gradients, with residual, leaky ReLU and pooling': (ops) => {
    const objective = (taped, { x, scale, shift, residual }) => {
      const { output, ...statistics } = taped.batchNorm(x, { scale, shift }, { residual, slope: 0.1, pool: true })
      return { ...statistics, loss: taped.mul(output, random(taped, ...taped.shape(output))) }
    }
    const shapes = { x: [2, 5, 4, 3], scale: [3], shift: [3], residual: [2, 5, 4, 3] }
    const parameters = mapNamed(shapes, (shape, name) => ops.constant(noise(name, shape)))
    const { values, gradients } = differentiate(ops, objective, parameters)
    return [...Object.values(values), ...Object.values(gradients)]
  },
  'matrix products at width 640, with each transposition, batched and shared': (ops) => [
    ops.matmul(random(ops, 7, 640), random(ops, 641, 640), { transposeB: true }),
    ops.matmul(random(ops, 2, 1281, 3), random(ops, 1281, 5), { transposeA: true }),
    ops.matmul(random(ops, 3, 2, 5, 7), random(ops, 3, 2, 7, 9)),
    ops.matmul(random(ops, 3, 7, 5), random(ops, 3, 2, 7), { transposeA: true, transposeB: true }),
  ],
  'products and distances over squares that overhang, with a last round of terms that is short': (ops) => [
    ops.matmul(random(ops, 2, 21, 33), random(ops, 2, 21, 70), { transposeA: true }),
    ops.squaredDistances(random(ops, 67, 32), random(ops, 35, 32)),
  ],
  'a dense layer, GELU, and LayerNorm of rows that lie far from zero': (ops) => {
    const layer = { weight: noise('weight', [33, 19]), bias: noise('bias', [33]), precision: 'float32' }
    const affine = { scale: random(ops, 37), shift: ops.constant(noise('shift', [37])) }
    return [
      ops.dense(random(ops, 2, 17, 19), layer),
      ...[ops.gelu, ops.tanhGelu].map((gelu) => gelu(ops.mul(random(ops, 99), 12))),
      ops.affineNorm(ops.add(random(ops, 2, 3, 37), 30), affine, 1e-6),
    ]
  },
  'attention over several tiles of keys, from one query, with heads of odd depth, and with a mask': (ops) =>
    [
      [66, 131, 16],
      [1, 5, 24],
      [3, 4, 6],
    ].map(([asking, tokens, d]) => {
      const [keys, values] = ['keys', 'values'].map((name) => ops.constant(noise(name, [2, tokens, d], -4, 4)))
      const mask = asking > 1 ? ops.mul(ops.greater(random(ops, 2, tokens), 0.5), -1e30) : undefined
      return ops.attend({ queries: ops.mul(random(ops, 2, asking, d), 4), keys, values, mask }, 2, 'float32')
    }),
  'pairwise distances at widths 640 and 1': (ops) => [
    ops.squaredDistances(random(ops, 75, 640), random(ops, 5, 640)),
    ops.squaredDistances(random(ops, 1, 1), random(ops, 8, 1)),
  ],
  'arithmetic with broadcasting, scalars and plain numbers': (ops) => {
    const [a, b, scalar] = [random(ops, 3, 1, 5), random(ops, 7, 1), random(ops)]
    const positive = ops.add(ops.square(a), 0.5)
    return [
      ...['add', 'sub', 'mul', 'div', 'maximum', 'greater'].map((name) => ops[name](a, b)),
      ...['exp', 'log', 'sqrt'].map((name) => ops[name](positive)),
      ops.div(3, scalar),
      ops.sub(1, 2.5),
      ops.greater(a, a),
    ]
  },
  'reductions of each axis, short and long': (ops) => [
    ...[0, 1, -1].map((axis) => ops.sum(random(ops, 3, 131, 5), axis)),
    ops.max(ops.sub(random(ops, 2, 4099, 3), 2), 1, true),
    ops.sum(random(ops, 3, 1), 1),
    ops.softmax(ops.sub(ops.mul(random(ops, 5, 37), 9), 200)),
  ],
  'permute, gather, scatter and concat': (ops) => [
    ops.permute(random(ops, 2, 3, 5, 7), [2, 0, 3, 1]),
    ops.gather(random(ops, 5, 3), [4, 4, 0, 2]),
    ops.gather(random(ops, 5), [3]),
    ops.scatter(
      random(ops, 1500, 3),
      range(1500).map((at) => (at % 5 === 0 ? 0 : 2)),
      4,
    ),
    ops.concat([random(ops, 1, 3), random(ops, 5, 3), random(ops, 2, 3)]),
  ],
  'values with no rows': (ops) => {
    const none = ops.gather(random(ops, 5, 3), [])
    return [
      none,
      ops.sum(none, 0),
      ops.concat([none, random(ops, 2, 3)]),
      ops.squaredDistances(none, random(ops, 2, 3)),
    ]
  },
  'pooling of odd maps with ties, and its gradient': (ops) => {
    const maps = ops.greater(random(ops, 2, 5, 7, 3), 0)
    return [ops.maxPool(maps), ops.maxPoolGradient(random(ops, 2, 2, 3, 3), maps)]
  },
}

const ODD_SIDE = 4099

/** Each with the exact answer. */
export const byHand = {
  'the squared distance from [10000, 1] to [10000, 2] is 1': [
    ({ constant, squaredDistances }) => [
      squaredDistances(constant(tensor([1, 2], [10000, 1])), constant(tensor([1, 2], [10000, 2]))),
    ],
    [[1]],
  ],
  'weights that half floats hold exactly come through a rounded layer, beside zeros too': [
    (ops) => {
      const weight = tensor(
        [35, 2],
        range(70).map((at) => (at % 2 === 0 ? at * (at % 4 === 0) - 0.5 * (at === 8) : 0)),
      )
      const rounded = ops.dense(ops.constant(filled([32, 2], 2)), {
        weight,
        bias: filled([35], 1000),
        precision: 'int16',
      })
      return [ops.gather(rounded, [31])]
    },
    [range(35).map((n) => (n === 4 ? 1015 : 1000 + (n % 2 === 0 ? 4 * n : 0)))],
  ],
  '5,760 ones sum to 5,760 in a reduction, a product and a convolution': [
    (ops) => {
      const ones = (...shape) => ops.constant(filled(shape, 1))
      const convolved = ops.convolve(ones(1, 3, 3, 640), ones(1, 640, 3, 3), { stride: 1, padding: 0 })
      return [ops.total(ones(5760)), ops.matmul(ones(1, 5760), ones(5760, 1)), convolved]
    },
    [[5760], [5760], [5760]],
  ],
  'positions past 2²⁴, where float32 skips numbers, are exact': [
    ({ add, constant, gather }) => {
      const counting = (shape) => constant(tensor(shape, range(ODD_SIDE)))
      return [gather(add(counting([ODD_SIDE, 1]), counting([ODD_SIDE])), [ODD_SIDE - 1])]
    },
    [range(ODD_SIDE, ODD_SIDE - 1)],
  ],
}
