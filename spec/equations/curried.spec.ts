import { pipe } from 'fp-ts/lib/function.js'
import * as TE from 'fp-ts/lib/TaskEither.js'
import ndarray from 'ndarray'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { noise } from '../../lib/bench/inputs.js'
import { referenceOps as ops } from '../../lib/compute/reference/index.js'
import { mapNamed } from '../../lib/core/collections.js'
import * as formulas from '../../lib/entries/equations.js'
import * as fp from '../../lib/entries/fp.js'
import * as curried from '../../lib/entries/ndarray.js'
import { vector, VECTOR_NAMES } from '../support/cases.js'
import { assertClose } from '../support/close.js'

const { alteredPrototypes, attention, nearest, opinion, prototypes } = curried

/** A matrix as a transposed view of a frozen store, so that strides are honoured and nothing can be written. */
const view = (x) =>
  Array.isArray(x[0])
    ? ndarray(Object.freeze(x[0].flatMap((_, i) => x.map((row) => row[i]))), [x[0].length, x.length]).transpose(1, 0)
    : ndarray(Object.freeze([...x]))

for (const name of VECTOR_NAMES) {
  test(`the curried equations give PyTorch's values for ${name}`, () => {
    const { expected, preset, supportLabels, queryLabels, epsilon, lambda, ...episode } = vector(name)
    const { transform, evidence, trainingEvidence, evr, crossAttention, setDistance, ...losses } = curried[preset]
    const [queries, weights] = [view(episode.queries), mapNamed(episode.weights, view)]
    const P = pipe(view(episode.support), prototypes(supportLabels))
    const transformed = pipe(P, transform(weights))
    const [e, c] = [pipe(transformed, evidence(queries)), pipe(transformed, nearest(queries))]
    const [Pa, crossed] = [
      pipe(P, alteredPrototypes(queries, c)),
      transform(weights, crossAttention(c, epsilon / evr(e))),
    ]
    const evidenceOf = (known) =>
      pipe(transformed, trainingEvidence(view(episode.queries.filter((_, j) => queryLabels[j] >= 0 === known))))
    const found = {
      prototypes: P,
      attention: pipe(P, attention(weights)),
      transformed,
      evidence: e,
      belief: opinion(e).belief,
      vacuity: opinion(e).vacuity,
      nearest: c,
      snatcherScore: pipe(Pa, transform(weights), setDistance(transformed)),
      evr: evr(e),
      metScoreAlgorithm: pipe(Pa, crossed, setDistance(transformed)),
      metScoreTheorem: pipe(Pa, transform(weights), setDistance(crossed(P))),
      closedLoss: pipe(evidenceOf(true), losses.closedSetLoss(queryLabels.filter((label) => label >= 0))),
      openLoss: pipe(evidenceOf(false), losses.openSetLoss),
      loss: pipe(transformed, trainingEvidence(queries), losses.loss(queryLabels, lambda)),
    }
    for (const [label, value] of Object.entries(found))
      assertClose(value.data ? [...value.data] : [value].flat(), [expected[label]].flat(2), 1e-9, { label })
  })
}

test('each fused pass equals its formula, and leaves its arguments as they were', () => {
  const [Q, N, d, c, labels] = [4, 3, 5, [2, 0, 1, 2], [2, -1, 0, -1]]
  for (const Store of [Float32Array, Float64Array]) {
    const numbers = (...shape) => ndarray(Store.from(noise(shape.join(), shape, 0, 9).data), shape)
    const given = [numbers(Q, N), numbers(Q, N, N), numbers(Q, N, d), numbers(N, d)]
    const [e, A, U, V] = given
    // Equal evidence, and a row that equals its partner, meet the floors.
    e.data.fill(2, 0, N)
    U.data.set(V.data)
    const before = given.map(({ data }) => data.slice())
    const [E, ...rest] = given.map(ops.constant)
    const pairs = [
      ...Object.entries(formulas.opinion(ops, E)).map(([name, value]) => [opinion(e)[name], value]),
      [curried.crossAttention(c, 1.5)(A), formulas.crossAttention(ops, rest[0], c, 1.5)],
      [curried.setDistance(V)(U), formulas.setDistance(ops, rest[1], rest[2])],
      [curried.setDistance(U)(V), formulas.setDistance(ops, rest[2], rest[1])],
      [curried.setDistance(V)(V), formulas.setDistance(ops, rest[2], rest[2])],
      [prototypes(c)(e), formulas.prototypes(ops, E, c, N)],
      [curried.evr(e), formulas.evidenceToVarianceRatio(ops, E)],
      [curried.evr(e.lo(1, 0)), formulas.evidenceToVarianceRatio(ops, ops.constant(e.lo(1, 0)))],
      [curried.closedSetLoss(c)(e), formulas.closedSetLoss(ops, E, c)],
      [curried.loss(labels, 3)(e), formulas.trainingLoss(ops, formulas.paperLosses, E, labels, 3).loss],
    ]
    for (const [found, { shape, data }] of pairs) {
      assert.equal(found.shape ?? [], shape)
      data.forEach((value, at) => assert.ok(Math.abs((found.data?.[at] ?? found) - value) <= 1e-13 * value))
    }
    assert.equal(
      given.map(({ data }) => data),
      before,
    )
  }
})

test('a bad argument of a curried equation is refused by name', () => {
  const x = view([
    [1, 2],
    [3, 4],
  ])
  for (const [call, message] of [
    [() => prototypes([0, 1])([[1], [2]]), /^support has no shape/],
    [() => prototypes([1, 1])(x), /^labels has no 0/],
    [() => prototypes([0, NaN])(x), /^labels\[1\] is NaN/],
    [() => prototypes([0, 1e12])(x), /^labels\[1\] is 1000000000000/],
    [() => curried.evidence(view([[1, 2, 3]]))(x), /^queries has the shape \[1, 3\], but must be an ndarray \[Q, 2\]/],
    [() => curried.transform({ query: x, key: x })(x), /^weights.value is missing/],
    [() => curried.evr(view([[1, NaN]])), /^evidence holds NaN/],
    [() => curried.openSetLoss(view([[1, -2]])), /^evidence holds -2, .* 0 or more/],
    [() => curried.crossAttention([0], NaN)(x), /^r is NaN/],
    [() => curried.evr(view([[1, -2]])), /^evidence holds -2/],
    [() => curried.evr(view([[1, Infinity]])), /^evidence holds Infinity/],
    [() => prototypes([0, 0])(view([[1], [-Infinity]])), /^support holds -Infinity/],
    [() => curried.setDistance(view([[NaN]]))(view([[1]])), /^V holds NaN/],
    [() => curried.crossAttention([0], 0)(ndarray([1, Infinity, 1, 1], [1, 2, 2])), /^attention holds Infinity/],
    [() => curried.crossAttention([2], 1)(ndarray([1, 1, 1, 1], [1, 2, 2])), /^nearest\[0\] is 2/],
    [() => curried.closedSetLoss([-1])(view([[1, 2]])), /^labels\[0\] is -1/],
  ])
    assert.throws(call, message)
})

test('the classifier’s calls compose as TaskEithers, and the first failure ends the pipe', async () => {
  const pets = pipe(
    {
      cat: [
        [1, 0],
        [0.9, 0.1],
      ],
      dog: [
        [0, 1],
        [0.1, 0.9],
      ],
    },
    fp.enrol(),
  )
  const labelAfter = (...edits) =>
    pipe(
      pets,
      ...edits.map((edit) => TE.flatMap(edit)),
      TE.flatMap(fp.classify([0.95, 0.05])),
      TE.match(
        ({ _tag }) => _tag,
        ({ label }) => label,
      ),
    )()
  assert.is(await labelAfter(), 'cat')
  assert.is(await labelAfter(fp.renameClass('cat', 'tom'), fp.calibrate({})), 'tom')
  assert.is(await labelAfter(fp.withThreshold(-1e9)), null)
  assert.is(
    await labelAfter(
      fp.removeClass('cat'),
      fp.addExamples({
        fox: [
          [1, 0],
          [0.9, 0.1],
        ],
      }),
    ),
    'fox',
  )
  assert.is(await labelAfter(fp.removeClass('fox'), fp.withThreshold(NaN)), 'NoSuchClass')
  const many = await pipe(pets, TE.flatMap(fp.classifyMany([[0.05, 0.95]])))()
  const explained = await pipe(pets, TE.flatMap(fp.explain([0.05, 0.95])))()
  assert.equal([many.right[0].label, explained.right.label], ['dog', 'dog'])
})

test.run()
