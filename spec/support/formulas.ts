import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { referenceOps } from '../../lib/compute/reference/index.js'
import { chunksOf } from '../../lib/core/collections.js'
import { keyOf, normals } from '../../lib/core/random.js'
import { sizeOf } from '../../lib/core/shape.js'
import { tensor } from '../../lib/core/tensor.js'
import { backends } from './backends.js'
import { assertClose } from './close.js'
import { numericalGradient } from './differences.js'
import { dot } from './literal.js'

const shapeOf = (x) => (Array.isArray(x) ? [x.length, ...shapeOf(x[0])] : [])
const fromNested = (x) => tensor(shapeOf(x), [x].flat(Infinity))
const toNested = ({ shape, data }) => shape.reduceRight((items, length) => chunksOf(items, length), [...data])[0]

/** Nested arrays of standard normal numbers. */
export const random = (seed, ...shape) => toNested(tensor(shape, normals(keyOf(seed), sizeOf(shape))))

export const mapDeep = (x, f) => (Array.isArray(x) ? x.map((item) => mapDeep(item, f)) : f(x))

export const assertFinite = (x) => assert.ok([x].flat(Infinity).every(Number.isFinite), `not finite: ${x}`)

const kitOf = (backend, tolerance) => {
  /** A formula's result or list of results, on nested arrays. Every call also confirms that no input changed. */
  const compute = (formula, ...inputs) =>
    backend.run((ops) => {
      const values = inputs.map((x) => ops.constant(fromNested(x)))
      const before = values.map(ops.read)
      const result = formula(ops, ...values)
      assert.equal(values.map(ops.read), before, 'an input was changed')
      return Array.isArray(result) ? result.map((x) => toNested(ops.read(x))) : toNested(ops.read(result))
    })

  /** The gradient of the sum of a formula's result, for each input. */
  const gradients = (formula, ...inputs) =>
    compute(
      (base, ...values) => {
        const objective = (ops, named) => ({ loss: formula(ops, ...Object.values(named)) })
        return Object.values(differentiate(base, objective, { ...values }).gradients)
      },
      ...inputs,
    )

  const close = (actual, expected, options) => {
    assert.equal(shapeOf(actual), shapeOf(expected), `the shape of ${options?.label ?? 'the value'}`)
    assertClose(actual, expected, tolerance, options)
  }

  /** Reverse mode against float64 finite differences. Each result has its own weight, so that none can stand for another. */
  const checkGradients = (formula, ...inputs) => {
    const plain = (values) => formula(referenceOps, ...values.map((x) => referenceOps.constant(fromNested(x))))
    const { shape } = plain(inputs)
    const weights = normals(keyOf(99), sizeOf(shape))
    const weighted = (ops, ...values) => ops.mul(formula(ops, ...values), ops.constant(tensor(shape, weights)))
    const expected = numericalGradient((values) => dot([...plain(values).data], weights), inputs)
    gradients(weighted, ...inputs).forEach((gradient, at) =>
      close(gradient, expected[at], { floor: 0.01, label: `the gradient for input ${at}` }),
    )
  }

  return { backend, tolerance, compute, gradients, close, checkGradients, float64: backend.name === 'reference' }
}

export const onReference = kitOf(backends[0].backend, backends[0].tolerance)

/** Declares a test for each backend. Its body gets ways to compute and compare on that backend. */
export const onEachBackend = (claim, body) => {
  for (const { name, backend, tolerance } of backends) test(`${claim} [${name}]`, () => body(kitOf(backend, tolerance)))
}

/** A seeded property. The last argument asserts it of values from the others. */
export const forAll = (...parts) => fc.assert(fc.property(...parts), { seed: 2024, numRuns: 30 })

export const between = (least, most) => fc.integer({ min: Math.round(least * 64), max: most * 64 }).map((n) => n / 64)

const listOf = (length, item) => fc.array(item, { minLength: length, maxLength: length })

export const matrixOf = (rows, columns, least = -3, most = 3) => listOf(rows, listOf(columns, between(least, most)))

/** Evidence of 1 to 4 queries for 2 to 6 classes. */
export const anyEvidence = fc
  .tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 2, max: 6 }))
  .chain(([Q, N]) => matrixOf(Q, N, 0, 20))

/** A permutation of 0 … length − 1. */
export const anyOrder = (length) => fc.shuffledSubarray([...Array(length).keys()], { minLength: length })

export const reordered = (items, order) => order.map((at) => items[at])
