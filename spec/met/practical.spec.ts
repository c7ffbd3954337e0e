import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference } from '../../lib/compute/reference/index.js'
import { protonet } from '../../lib/lab/baselines/protonet.js'
import { snatcher } from '../../lib/lab/baselines/snatcher.js'
import { median, range } from '../../lib/core/collections.js'
import { keyOf } from '../../lib/core/random.js'
import { filled, tensor, toRows } from '../../lib/core/tensor.js'
import { episodeSampler } from '../../lib/data/episodes.js'
import { predictEpisodes } from '../../lib/lab/evaluation/predict.js'
import { headParameters, parsedHead } from '../../lib/core/method.js'
import { BACKGROUND, EVIDENCE_BIAS, LOG_SHARPNESS, PRACTICAL_SETTINGS, WHITENING } from '../../lib/met/practical.js'
import { practicalEvidence, practicalTraining } from '../../lib/met/practical-training.js'
import { metMethods } from '../../lib/met/met.js'
import { initTransform, TRANSFORM_KEYS } from '../../lib/met/transform-weights.js'
import { withBestChoices } from '../../lib/lab/training/validation.js'
import { assertClose } from '../support/close.js'
import { clusters } from '../support/clusters.js'

const data = clusters()
const pool = { closed: [], open: [], either: range(12) }
const episodes = range(4).map((seed) =>
  episodeSampler(data, pool, { ways: 3, shots: 2, queries: 5, unknownWays: 3 })(keyOf(seed)),
)
const predict = (name, model, table = data, asked = episodes) =>
  predictEpisodes(
    reference,
    [...metMethods, snatcher].find((method) => method.name === name),
    model,
    table,
    asked,
  )

const scalars = (d, a, b) => ({
  feature_mean: filled([d], 0),
  [LOG_SHARPNESS]: filled([1], Math.log(a)),
  [EVIDENCE_BIAS]: filled([1], b),
})
const started = (set, settings = {}) => {
  const start = {
    preset: 'practical',
    weights: {},
    settings: { ...practicalTraining.defaults(), ...settings },
  }
  return practicalTraining.init(reference, keyOf(0), start, { ...set, classes: new Set(set.labels).size })
}

test('with every addition off, practical is paper', () => {
  const weights = initTransform(keyOf(0), 'paper', 8)
  const settings = {
    centre: false,
    normalise: false,
    learnedEvidence: false,
    vacuityWeight: 0,
    setWeight: Math.sqrt(8),
  }
  const off = predict('met', { preset: 'practical', weights: { ...weights, ...scalars(8, 1, 0) }, settings })
  predict('met', { preset: 'paper', weights, settings: {} }).forEach(({ nearest, scores }, at) => {
    assert.equal(off[at].nearest, nearest)
    assertClose({ data: off[at].scores }, { data: scores }, 1e-12)
  })
})

// Rows with mean 0 and variance 1, at right angles to each other. LayerNorm's 1e-5 sets the tolerance.
const [A, B, C] = [
  [1, 1, -1, -1],
  [1, -1, 1, -1],
  [1, -1, -1, 1],
]
const BY_HAND = { features: tensor([4, 4], [...A, ...B, ...A, ...C]) }
const ONE = {
  ways: 2,
  support: [0, 1],
  supportLabels: [0, 1],
  queries: [2, 3],
  queryLabels: [0, -1],
  knownClasses: [],
  unknownClasses: [],
}
const handModel = (weights, settings) => ({
  preset: 'practical',
  weights: {
    ...initTransform(keyOf(0), 'practical', 4),
    [TRANSFORM_KEYS.value]: filled([4, 4], 0),
    ...scalars(4, 2, -1),
    ...weights,
  },
  settings: { smoothing: 0, backgroundWeight: 0, crowdingWeight: 0, ...settings },
})
const evidenceOf = (model, { features }, episode) =>
  reference.run((ops) =>
    ops.read(
      practicalEvidence(
        ops,
        parsedHead(PRACTICAL_SETTINGS, headParameters(ops, model)),
        ops.constant(features),
        episode,
      ),
    ),
  )

test('evidence is exp(b + a · cosine), and the score −ln Σe / a', () => {
  const model = handModel({}, {})
  assertClose(evidenceOf(model, BY_HAND, ONE), [1, -1, -1, -1].map(Math.exp), 1e-4)
  assertClose(
    { data: predict('met', model, BY_HAND, [ONE])[0].scores },
    [-Math.log(Math.E + 1 / Math.E) / 2, (1 - Math.LN2) / 2],
    1e-4,
  )
})

test('likeness to the background lowers the evidence for a query, and of a prototype', () => {
  const background = (row) => ({ [BACKGROUND]: tensor([1, 4], row) })
  assertClose(
    evidenceOf(handModel(background(C), { backgroundWeight: 0.5 }), BY_HAND, ONE),
    [1, -1, -2, -2].map(Math.exp),
    1e-4,
  )
  assertClose(
    evidenceOf(handModel(background(B), { crowdingWeight: 0.5 }), BY_HAND, ONE),
    [1, -2, -1, -2].map(Math.exp),
    1e-4,
  )
})

test("SnaTCHer's score on a practical head is Eq. (9), not the head's own", () => {
  // The transform is LayerNorm alone. A in A's place moves nothing, and C moves one of two rows by √8. √d is 2.
  const [{ scores }] = predict('snatcher', handModel({}, { setWeight: 0 }), BY_HAND, [ONE])
  assertClose({ data: scores }, [0, Math.sqrt(8) / 2 / 2], 1e-4)
})

test('starting again refits the statistics, and drops those that are switched off', () => {
  const first = started(data)
  const shifted = {
    ...data,
    classes: 12,
    features: tensor(
      data.features.shape,
      data.features.data.map((x) => x + 1),
    ),
  }
  const { weights } = practicalTraining.init(
    reference,
    keyOf(0),
    { ...first, settings: { whitening: 0, backgroundRows: 0 } },
    shifted,
  )
  assert.equal([WHITENING in first.weights, WHITENING in weights, BACKGROUND in weights], [true, false, false])
  assertClose(
    weights.feature_mean,
    Array.from(first.weights.feature_mean.data, (x) => x + 1),
    1e-6,
  )
})

test('whitening is the inverse root of I + strength · d · C / trace C', () => {
  // Within the class the scatter is diag(18, 2), so with strength 1 the matrix is diag(2.8, 1.2).
  const set = { features: tensor([4, 2], [3, 0, -3, 0, 0, 1, 0, -1]), labels: [0, 0, 0, 0] }
  const { weights } = started(set, { normalise: false, whitening: 1 })
  assertClose(weights[WHITENING], [2.8 ** -0.5, 0, 0, 1.2 ** -0.5], 1e-9)
})

test('a vacuity of ½ is put midway between known and unknown queries', () => {
  const model = practicalTraining.calibrate(reference, started(data, { backgroundRows: 0 }), data.features, [
    episodes[0],
  ])
  const odds = toRows(evidenceOf(model, data, episodes[0])).map((e) => Math.log((e[0] + e[1] + e[2]) / 3))
  const [known, unknown] = [median(odds.slice(0, 15)), median(odds.slice(15))]
  assert.ok(known > 0)
  assertClose(known, -unknown, 1e-6)
})

test('with vacuity as the score, only the transductive mode lets other queries move it', () => {
  const model = started(data)
  const fewer = { ...episodes[0], queries: episodes[0].queries.slice(0, 8) }
  const [inductive, transductive] = ['met', 'met-transductive'].map((name) =>
    predict(name, model, data, [episodes[0], fewer]).map(({ scores }) => scores[0]),
  )
  assertClose(inductive[0], inductive[1], 1e-12)
  assert.ok(Math.abs(transductive[0] - transductive[1]) > 1e-3)
  const still = { ...model, settings: { ...model.settings, batchCentring: 0, densityWeight: 0, refinement: 0 } }
  assertClose(predict('met-transductive', still)[0].scores[0], inductive[0], 1e-12)
})

test('each group of choices is judged on a model that is calibrated after the one before', () => {
  const seen = []
  const method = {
    ...protonet,
    bind: (ops, head, table) => (seen.push(head.settings.calibratedAt), protonet.bind(ops, head, table)),
    training: {
      choices: () => [
        [{ first: 1 }, { first: 2 }],
        [{ second: 1 }, { second: 2 }],
      ],
    },
  }
  const calibrated = (model) => ({ ...model, settings: { ...model.settings, calibratedAt: model.settings.first ?? 0 } })
  withBestChoices(
    reference,
    method,
    { weights: {}, settings: {} },
    { table: data, episodes: [episodes[0]] },
    {},
    calibrated,
  )
  assert.equal(seen, [0, 0, 1, 1])
})

test('a query among others like it needs more evidence', () => {
  // The queries are A, A and C. Each A has cosines 1 and 0 with the others, and C has 0 and 0.
  const scoresAt = (densityWeight) =>
    predict('met-transductive', handModel({}, { refinement: 0, densityWeight }), BY_HAND, [
      { ...ONE, queries: [2, 2, 3] },
    ])[0].scores
  const densities = [Math.exp(10) + 1, Math.exp(10) + 1, 2].map((sum) => Math.log(sum) / 10)
  assertClose(
    Array.from(scoresAt(0.5), (score, at) => score - scoresAt(0)[at]),
    densities.map((x) => x / 2),
    1e-4,
  )
})

test('a query joins a prototype by its belief', () => {
  // The one query has cosines 0.6 and 0 with the prototypes. Its larger evidence is scaled to 1, the other to e^−1.2.
  const query = A.map((x, k) => 0.6 * x + 0.8 * C[k])
  const table = { features: tensor([3, 4], [...A, ...B, ...query]) }
  const [{ scores }] = predict('met-transductive', handModel({}, { refinement: 1 }), table, [{ ...ONE, queries: [2] }])
  const strength = 2 + 1 + Math.exp(-1.2)
  const cosine = (before, share) => (before + share) / Math.sqrt(1 + 2 * share * before + share ** 2)
  const evidence = [cosine(0.6, 1 / strength), cosine(0, Math.exp(-1.2) / strength)].map((c) => Math.exp(2 * c - 1))
  assertClose(scores[0], -Math.log(evidence[0] + evidence[1]) / 2, 1e-4)
})

test("a training episode's own classes are hidden from the background, unless they are all of it", () => {
  // Row 0 is A, of class 0, and row 1 is C, of class 1. The second query is C, and only row 1 is like it.
  const model = handModel({ [BACKGROUND]: tensor([2, 4], [...A, ...C]) }, { backgroundWeight: 1, backgroundClasses: 2 })
  const logEvidence = (knownClasses, unknownClasses) =>
    Math.log(evidenceOf(model, BY_HAND, { ...ONE, knownClasses, unknownClasses }).data[2])
  assertClose([logEvidence([0], []), logEvidence([], [1]), logEvidence([0], [1])], [-3, -1, -3], 1e-4)
})

test('smoothing moves a feature towards the background, and the temperature divides the sharpness', () => {
  // Every row gains C, so A and B have a cosine of ½, and C has 1 / √2 with both.
  const model = handModel({ [BACKGROUND]: tensor([1, 4], C) }, { smoothing: 1, temperature: 4 })
  const cosines = [1, 0.5, Math.SQRT1_2, Math.SQRT1_2]
  assertClose(
    evidenceOf(model, BY_HAND, ONE),
    cosines.map((c) => Math.exp(c / 2 - 1)),
    1e-4,
  )
})

test('the batch is centred on its own mean, and set scores follow the moved rows', () => {
  // The queries A and C have the mean (A + C) / 2. Less that, and normalised, the rows are these.
  const moved = [A, B, A, C].flatMap((row) => row.map((x, k) => x - (A[k] + C[k]) / 2))
  const model = handModel(
    { [TRANSFORM_KEYS.value]: initTransform(keyOf(1), 'paper', 4)[TRANSFORM_KEYS.value] },
    { setWeight: 1 },
  )
  const centring = { ...model, settings: { setWeight: 1, batchCentring: 1, refinement: 0 } }
  const [{ scores }] = predict('met-transductive', centring, BY_HAND, [ONE])
  assertClose(
    { data: scores },
    { data: predict('met', model, { features: tensor([4, 4], moved) }, [ONE])[0].scores },
    1e-3,
  )
})

test('the background holds rows of every class in turn, and needs normalised features', () => {
  const set = { features: tensor([4, 4], [...A, ...B, ...A, ...B]), labels: [0, 1, 0, 1] }
  const { weights } = started(set, { centre: false, whitening: 0 })
  assertClose(weights[BACKGROUND], [A, A, B, B], 1e-4)
  assert.not(BACKGROUND in started(set, { normalise: false }).weights)
  const fixed = started(set, { learnedEvidence: false })
  assert.is(practicalTraining.calibrate(reference, fixed, set.features, [ONE]), fixed)
})

test.run()
