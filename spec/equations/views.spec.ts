import fc from 'fast-check'
import ndarray from 'ndarray'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { concatRows, sliceRows, takeRows, tensor, toRows } from '../../lib/core/tensor.js'
import * as equations from '../../lib/entries/equations.js'
import { toNdarray } from '../../lib/entries/reference.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

/** Views with any strides, negative and zero ones too, at any offset in a store whose numbers all differ. */
const views = (rank) =>
  fc
    .tuple(
      fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: -5, max: 16 })), {
        minLength: rank,
        maxLength: rank,
      }),
      fc.integer({ min: 0, max: 9 }),
      fc.constantFrom(Float32Array, Float64Array),
      fc.boolean(),
    )
    .map(([axes, offset, Store, rowMajor]) => {
      const [store, shape] = [Store.from(range(300, 1)), axes.map(([length]) => length)]
      if (rowMajor) return ndarray(store, shape, undefined, offset)
      return ndarray(
        store,
        shape,
        axes.map(([, step]) => step),
        45 + offset,
      )
    })

/** By ndarray's own indexing. */
const unpacked = (x, index = []) =>
  index.length === x.shape.length
    ? x.get(...index)
    : range(x.shape[index.length]).map((at) => unpacked(x, [...index, at]))

const holds = (arbitrary, property) => fc.assert(fc.property(arbitrary, property), { seed: 1, numRuns: 200 })

for (const { name, backend, tolerance } of backends) {
  test(`constant and resident read a view with any strides and offset [${name}]`, () =>
    holds(fc.oneof(...[1, 2, 3].map(views)), (x) => {
      for (const lift of ['constant', 'resident'])
        assert.equal([...backend.run((ops) => ops.read(ops[lift](x))).data], unpacked(x).flat(2))
    }))

  test(`the EVR of a transposed view and of a slice is that of their rows [${name}]`, () => {
    // Maxima 4 and 5, and both variances 2.
    const transposed = ndarray(Float64Array.of(4, 2, 1, 2, 1, 5), [3, 2]).transpose(1, 0)
    const slice = ndarray(Float64Array.of(9, 4, 1, 1, 7, 2, 2, 5), [2, 4]).lo(0, 1)
    for (const e of [transposed, slice])
      assertClose(
        backend.run((ops) => ops.read(equations.evidenceToVarianceRatio(ops, ops.constant(e)))).data[0],
        2.25,
        tolerance,
      )
  })

  test(`a class that is empty or out of range is refused by name [${name}]`, () =>
    backend.run((ops) => {
      const x = ops.constant(tensor([2, 2], [1, 2, 3, 4]))
      for (const [call, message] of [
        [() => equations.prototypes(ops, x, [0, 2], 3), /^labels has no 1/],
        [() => equations.prototypes(ops, x, [0], 1), /^labels has 1 entries, but there are 2 rows/],
        [() => equations.closedSetLoss(ops, x, [0, 2]), /^labels\[1\] is 2, .* from 0 to 1/],
        [() => equations.squaredErrorLoss(ops, x, [-1, 0]), /^labels\[0\] is -1/],
        [() => equations.trainingLoss(ops, equations.paperLosses, x, [-1, -2], 1), /^queryLabels\[1\] is -2/],
        [() => equations.alteredPrototypes(ops, x, x, [0, 0.5]), /^nearest\[1\] is 0.5/],
        [() => equations.crossAttention(ops, x, [2], 2), /^nearest\[0\] is 2/],
        [() => equations.crossAttention(ops, ops.reshape(x, [1, 2, 2]), [0, 1], 2), /^nearest has 2 entries/],
      ])
        assert.throws(
          call,
          ({ failure: { _tag, field, message: said } }) =>
            _tag === 'BadOptions' && message.test(said) && said.match(/^\w+/)[0] === field,
        )
    }))
}

test('the functions on rows read a view with any strides and offset', () =>
  holds(views(2), (x) => {
    const rows = unpacked(x)
    assert.equal(toRows(x), rows)
    assert.equal(unpacked(toNdarray(x)), rows)
    assert.equal(toRows(sliceRows(x, 1, 3)), rows.slice(1, 3))
    assert.equal(toRows(takeRows(x, [rows.length - 1, 0])), [rows.at(-1), rows[0]])
    assert.equal(toRows(concatRows([x, x])), [...rows, ...rows])
  }))

test.run()
