import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference, referenceOps } from '../../lib/compute/reference/index.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { NO_MODEL } from '../../lib/core/model.js'
import { keyOf } from '../../lib/core/random.js'
import { filled, tensor } from '../../lib/core/tensor.js'
import { predictEpisodes } from '../../lib/lab/evaluation/predict.js'
import { featAuxiliaryLoss } from '../../lib/equations/contrastive.js'
import { conjugateOf } from '../../lib/lab/baselines/tane.js'
import { fitWeibull } from '../../lib/lab/baselines/weibull.js'
import { headParameters } from '../../lib/core/method.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

const { exp, log, sqrt, SQRT2 } = Math
const sigmoid = (x) => 1 / (1 + exp(-x))
const logSumExp = (...xs) => log(xs.reduce((total, x) => total + exp(x), 0))
const identity = (d) => range(d).flatMap((row) => range(d).map((column) => Number(row === column)))

/** An episode from each class's support rows and the queries. With a `side`, each row is a map of that side. */
const taskOf = (classes, queries, { queryLabels = queries.map(() => -1), side } = {}) => {
  const rows = [...classes.flat(), ...queries]
  const width = rows[0].length / (side ?? 1) ** 2
  const pooled = (row) =>
    range(width).map((c) => row.reduce((sum, x, at) => sum + (at % width === c ? x : 0), 0) / side ** 2)
  const support = range(classes.flat().length)
  return {
    table: {
      features: tensor([rows.length, width], (side ? rows.map(pooled) : rows).flat()),
      maps: side && tensor([rows.length, side, side, width], rows.flat()),
    },
    episode: {
      ways: classes.length,
      support,
      supportLabels: classes.flatMap((members, label) => members.map(() => label)),
      queries: range(queries.length, support.length),
      queryLabels,
      knownClasses: range(classes.length),
      unknownClasses: [],
    },
  }
}

/** The method's own layout at 0 (batch norms change nothing), with the leading numbers of some weights as given. */
const modelOf = (name, { table: { features, maps } }, given = {}, settings = {}) => {
  const labels = range(features.shape[0]).map((row) => row % 2)
  const data = { features, labels, classes: 2, mapShape: maps?.shape.slice(1) }
  const model = methodNamed(name).training.init(reference, keyOf(0), NO_MODEL, data)
  assert.equal(
    Object.keys(given).filter((weight) => !(weight in model.weights)),
    [],
  )
  const weights = mapNamed(model.weights, ({ shape }, weight) => {
    const { data } = filled(shape, /norm\d?\.(weight|running_var)$/.test(weight) ? 1 : 0)
    data.set(given[weight] ?? [])
    return tensor(shape, data)
  })
  return { ...model, weights, settings: { ...model.settings, featureVariance: features.shape[1], ...settings } }
}

/** The normalisations' 1e-5 is left out of the arithmetic, so the tolerance allows for it. */
const TOLERANCE = 1e-4

const predicts = (name, model, { table, episode }, nearest, scores) => {
  const method = methodNamed(name)
  unwrap(method.check(model, table.features.shape[1]))
  for (const { backend } of backends) {
    const [found] = predictEpisodes(backend, method, model, table, [episode])
    assert.equal(found.nearest, nearest)
    assertClose(Array.from(found.scores), scores, TOLERANCE, { label: `${name} on ${backend.name}` })
  }
}

const losesBy = (name, model, { table, episode }, expected) => {
  const ops = referenceOps
  const items = { features: ops.constant(table.features), maps: table.maps && ops.constant(table.maps) }
  const { loss } = methodNamed(name).training.loss(ops, headParameters(ops, model), items, episode, keyOf(0))
  assertClose(ops.read(loss), expected, TOLERANCE)
}

// Prototypes [1, 0] and [0, 4]; squared distances 1 and 10, then 37 and 4.
// prettier-ignore
const plain = taskOf([[[0, 0], [2, 0]], [[0, 4]]], [[1, 1], [0, 6]], { queryLabels: [0, 1] })

test('ProtoNet scores by squared distance, or by the log-odds of not being the best class', () => {
  predicts('protonet', NO_MODEL, plain, [0, 1], [1, 4])
  const warm = { weights: {}, settings: { temperature: 3 } }
  predicts('protonet-probability', warm, plain, [0, 1], [-3, -11])
  losesBy('protonet', warm, plain, (log(1 + exp(-3)) + log(1 + exp(-11))) / 2)
})

test('normalised prototypes subtract the mean and then lose each scale', () => {
  // Less the mean: 3 · [1, 1, −1, −1] and 5 · [1, −1, 1, −1]; the queries are ± 2 · [1, 1, −1, −1].
  // prettier-ignore
  const task = taskOf([[[4, 5, 0, 1]], [[6, -3, 8, -1]]], [[3, 4, 1, 2], [-1, 0, 5, 6]])
  const model = modelOf('protonet-normalised', task, { feature_mean: [1, 2, 3, 4] })
  predicts('protonet-normalised', model, task, [0, 1], [0, 8])
})

test('k-NN averages the nearest support items of any class', () => {
  // Less the mean, the support points east, west and north, and the query along [3, 4] / 5.
  // prettier-ignore
  const task = taskOf([[[3, 1]], [[-4, 1]], [[1, 8]]], [[4, 5]])
  const withNeighbours = (settings) => modelOf('knn', task, { feature_mean: [1, 1] }, settings)
  predicts('knn', withNeighbours({}), task, [2], [sqrt(0.4)])
  predicts('knn', withNeighbours({ neighbours: 2 }), task, [2], [(sqrt(0.4) + sqrt(0.8)) / 2])
  predicts('knn', withNeighbours({ neighbours: 9 }), task, [2], [(sqrt(0.4) + sqrt(0.8) + sqrt(3.2)) / 3])
})

test('OSLO weighs each query into the class means', () => {
  // Around the episode's mean [5, 5], each query is opposite one class: its cosines are −1 and 0.
  // prettier-ignore
  const task = taskOf([[[7, 5]], [[5, 7]]], [[3, 5], [5, 3]])
  predicts('oslo', { weights: {}, settings: { steps: 1 } }, task, [1, 0], [10, 10])
  const xi = sigmoid(-0.5)
  const [far, near] = [sigmoid(-xi), sigmoid(xi)]
  const score = (far * (1 - xi * far) - near * xi * near) / Math.hypot(1 - xi * far, xi * near)
  const settings = { inlierTemperature: 1, assignmentTemperature: 1 }
  predicts('oslo', { weights: {}, settings }, task, [1, 0], [score, score])
})

test('the Weibull fit is the maximum-likelihood one, at any scale', () => {
  for (const unit of [1, 1e200]) {
    const { shape, scale } = fitWeibull([1, 2, 3, 4, 5].map((x) => x * unit))
    assertClose([shape, scale / unit], [2.2938, 3.3943], 3e-5)
  }
  assertClose(Object.values(fitWeibull([7, 7, 7])), [100, 7], 1e-9)
})

test('OpenMax weighs each class by the Weibull fitted for the nearest number of shots', () => {
  const weights = { 'openmax.weibulls': tensor([2, 3], [20, 9, 9, 2, 2, 2]) }
  const score = (near, far) => {
    const pi = sigmoid((far - near) / 3)
    return log(-log(pi * exp(-near / 4) + (1 - pi) * exp(-far / 4)))
  }
  predicts('openmax', { weights, settings: { temperature: 3 } }, plain, [0, 1], [score(1, 10), score(4, 37)])
})

// Uniform attention adds the mean prototype, [100, 0, 0, −100], so P′ is [1, 1, −1, −1] and [1, −1, 1, −1].
// prettier-ignore
const attending = taskOf([[[100, 200, -200, -100]], [[100, -200, 200, -100]]], [[1, 1, -1, 0], [1, -3, 1, -1]])
const ADDS_THE_MEAN = { 'slf_attn.w_vs.weight': identity(4), 'slf_attn.fc.weight': identity(4) }

test('FEAT measures untransformed queries against transformed prototypes', () => {
  const model = modelOf('feat', attending, ADDS_THE_MEAN, { temperature: 2 })
  predicts('feat', model, attending, [0, 1], [1, 4])
  predicts('feat-probability', model, attending, [0, 1], [(1 - 9) / 2, (4 - 20) / 2])
})

test("FEAT's auxiliary loss classifies each known item among its class centres", () => {
  const ops = referenceOps
  const doubling = {
    project: (rows) => ({ rows, queries: rows, keys: rows, values: rows }),
    mix: ({ rows }) => ops.mul(rows, 2),
  }
  // Items 0, 1 and 2, 3 give centres 1 and 5. The unknown query takes no part.
  const { table, episode } = taskOf([[[0]], [[2]]], [[3], [99], [1]], { queryLabels: [1, -1, 0] })
  const loss = featAuxiliaryLoss(ops, () => doubling, ops.constant(table.features), episode, 8)
  assertClose(ops.read(loss), (log(1 + exp(-3)) + log(1 + exp(-2)) + log(1 + exp(1)) + log(2)) / 4, 1e-12)
})

test('SnaTCHer measures how far the set moves when the query replaces its prototype', () => {
  // With no attention T is LayerNorm, and the query becomes [1, 1, 1, −3] / √3.
  // prettier-ignore
  const task = taskOf([[[3, 3, -3, -3]], [[-5, 5, -5, 5]]], [[2, 2, 2, -6]])
  predicts('snatcher', modelOf('snatcher', task), task, [0], [(8 - 8 / sqrt(3)) / 64])
})

test('RelationNet on features', () => {
  // One hidden unit holds ‖p − q‖² + p₂ + 2 q₁, and the logit is 5 less that.
  const model = modelOf('relationnet', plain, {
    'relationnet.difference': [1, 1],
    'relationnet.class.weight': [0, 1],
    'relationnet.query': [2, 0],
    'relationnet.output.weight': [-1],
    'relationnet.output.bias': [5],
  })
  predicts('relationnet', model, plain, [0, 1], [-2, 3])
  const errors = [1 - sigmoid(2), sigmoid(-11), sigmoid(-32), 1 - sigmoid(-3)]
  losesBy('relationnet', model, plain, errors.reduce((total, error) => total + error ** 2, 0) / 4)
})

test('RelationNet on maps, padded only when they are small', () => {
  // The logit is minus the largest excess of the query's map over the class's.
  // prettier-ignore
  const task = taskOf([[[1, 2, 3, 4]], [[4, 3, 2, 1]]], [[2, 2, 5, 4], [5, 3, 2, 1]], { side: 2 })
  const centre = (value) => [0, 0, 0, 0, value]
  const model = modelOf('relationnet', task, {
    'relationnet.query_filters': centre(1),
    'relationnet.class_filters': centre(-1),
    'relationnet.filters': centre(1),
    'relationnet.fc1.weight': [1],
    'relationnet.fc2.weight': [-1],
  })
  predicts('relationnet', model, task, [0, 1], [2, 1])
  // prettier-ignore
  const parts = taskOf([[[1, 0, 3, 0], [0, 2, 0, 4]], [[2, 3, 1, 0], [2, 0, 1, 1]]], [[2, 2, 5, 4], [5, 3, 2, 1]], { side: 2 })
  predicts('relationnet', { ...model, settings: { ...model.settings, summedMaps: 2 } }, parts, [0, 1], [2, 1])
  const { adaptation } = methodNamed('relationnet')
  assert.match(adaptation(model), 'padded')
  const published = modelOf('relationnet', taskOf([[range(19 * 19)]], [range(19 * 19)], { side: 19 }))
  assert.equal(published.weights['relationnet.fc1.weight'].shape, [8, 576])
  assert.is(adaptation(published), undefined)
})

test('PEELER on features', () => {
  // The precisions are 1 and 2, so the distances are 2 and √37, then √145 and 4.
  const model = modelOf('peeler', plain, { 'peeler.precision.bias': [log(exp(1) - 1), log(exp(2) - 1)] })
  const gaps = [sqrt(37) - 2, sqrt(145) - 4]
  predicts('peeler', model, plain, [0, 1], [log(sigmoid(-gaps[0])), log(sigmoid(-gaps[1]))])
  predicts('peeler-probability', model, plain, [0, 1], [-gaps[0], -gaps[1]])
  const negativeEntropy = sigmoid(gaps[0]) * log(sigmoid(gaps[0])) + sigmoid(-gaps[0]) * log(sigmoid(-gaps[0]))
  const open = { ...plain, episode: { ...plain.episode, queryLabels: [-1, 0] } }
  losesBy('peeler', model, open, -log(sigmoid(-gaps[1])) + 0.5 * negativeEntropy)
})

test('PEELER on maps weighs each pixel before it pools', () => {
  // The precision is the class's map plus the support's mean map, [1, 0, 0, 2]: [3, 0, 0, 2] and [1, 0, 0, 6].
  // prettier-ignore
  const task = taskOf([[[2, 0, 0, 0]], [[0, 0, 0, 4]]], [[2, 9, 9, 2]], { side: 2 })
  const model = modelOf('peeler', task, { 'peeler.class.0.shortcut': [1, 1] })
  predicts('peeler-probability', model, task, [0], [4 / 4 - 10 / 4])
})

// prettier-ignore
const compass = taskOf([[[1, 0]], [[0, 1]]], [[3, 4], [-1, 0]], { queryLabels: [1, -1] })

test('TANE ATT scores by the negative prototype', () => {
  // The calibrator does nothing, and the generator sends each x to −x.
  const given = { 'tane.generator.value': identity(2), 'tane.generator.out': [-2, 0, 0, -2], 'tane.scale': [5] }
  const scores = [-7 / SQRT2 - logSumExp(3, 4), 5 / SQRT2 - logSumExp(-5, 0)]
  predicts('tane-att', modelOf('tane-att', compass, given), compass, [1, 1], scores)
})

test('TANE ATT-G adds what it reads from the memory', () => {
  // Uniform attention reads the memory's mean, [−1, −1]: the prototypes become [0, −1] and [−1, 0].
  const model = modelOf('tane', compass, {
    'tane.memory': [-2, 0, 0, -2],
    'tane.calibrator.value': identity(2),
    'tane.calibrator.out': identity(2),
    'tane.scale': [5],
  })
  predicts('tane', model, compass, [1, 1], [-7 / SQRT2 - logSumExp(-4, -3), 5 / SQRT2 - logSumExp(0, 5)])
})

test("TANE's loss has N + 1 classes and a binary term", () => {
  const closed = logSumExp(3, 4, 7 / SQRT2) - 4 + logSumExp(-5, 0, -5 / SQRT2) + 5 / SQRT2
  const binary = -log(1 - sigmoid(1 - 3)) - log(sigmoid(1 - 4)) - log(1 - sigmoid(1 + 5)) - log(1 - sigmoid(1))
  losesBy('tane-att', modelOf('tane-att', compass, { 'tane.scale': [5] }), compass, closed / 2 + binary / 4)
})

test("TANE's conjugate task swaps known and unknown", () => {
  const episode = { ways: 1, support: [9], queries: [1, 2, 3, 4, 5, 6], queryLabels: [0, 0, -1, -1, -1, -1] }
  assert.equal(conjugateOf({ ...episode, knownClasses: [7], unknownClasses: [4, 8] }), {
    ways: 2,
    support: [3, 5],
    supportLabels: [0, 1],
    queries: [4, 6, 1, 2],
    queryLabels: [0, 1, -1, -1],
    knownClasses: [4, 8],
    unknownClasses: [7],
  })
})

test('Glocal on features is the global energy, with margins around its mean', () => {
  const energies = [-logSumExp(-1 / 2, -9 / 2), -logSumExp(-20 / 2, -4 / 2)]
  predicts('glocal', modelOf('glocal', attending, ADDS_THE_MEAN, { temperature: 2 }), attending, [0, 1], energies)
  // With no attention, dropout has nothing to drop; the known query has the higher energy.
  // prettier-ignore
  const task = taskOf([[[9, 9, -9, -9]], [[9, -9, 9, -9]]], [[1, 1, -1, 0], [1, -3, 1, -1]], { queryLabels: [-1, 1] })
  const excess = (energies[1] - energies[0]) / 2 + 1
  losesBy('glocal', modelOf('glocal', task, {}, { temperature: 2 }), task, log(1 + exp(-8)) + 0.1 * 2 * excess ** 2)
})

test("Glocal on maps adds each query pixel's best cosine", () => {
  // The projection keeps two channels, so these pixels point east, north and along [3, 4] / 5.
  // prettier-ignore
  const [east, north, between] = [[8, 0, 0, 0], [0, 8, 0, 0], [6, 8, 0, 0]]
  const maps = (...pixels) => pixels.flat()
  const classes = [[maps(east, east, east, east)], [maps(north, north, north, between)]]
  const task = taskOf(classes, [maps(east, north, between, between)], { side: 2 })
  // With no gain, both prototypes are 0, and the query's feature is [5, 6, 0, 0].
  const given = { 'glocal.projection': [1, 0, 0, 0, 0, 1, 0, 0], 'slf_attn.layer_norm.weight': [0, 0, 0, 0] }
  const global = 1 - log(2)
  const withTop = (topPixels) => modelOf('glocal', task, given, { temperature: 61, topPixels })
  predicts('glocal', withTop(1), task, [0], [global - logSumExp(1 + 0 + 0.6 + 0.6, 0.6 + 1 + 1 + 1)])
  predicts('glocal', withTop(2), task, [0], [global - logSumExp(2.2, 0.3 + 1 + 0.9 + 0.9)])
})

test.run()
