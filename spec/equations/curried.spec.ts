import { pipe } from 'fp-ts/lib/function.js'
import * as TE from 'fp-ts/lib/TaskEither.js'
import ndarray from 'ndarray'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { mapNamed } from '../../lib/core/collections.js'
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
