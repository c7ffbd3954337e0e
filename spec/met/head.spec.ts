import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { referenceOps as ops } from '../../lib/compute/reference/index.js'
import { filterNamed, range } from '../../lib/core/collections.js'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { headParameters } from '../../lib/core/method.js'
import { NO_MODEL } from '../../lib/core/model.js'
import { keyOf } from '../../lib/core/random.js'
import { filled, tensor } from '../../lib/core/tensor.js'
import { freshWeights } from '../../lib/core/weights.js'
import { checkHead, checkTrainedHead, headOf } from '../../lib/met/head.js'
import { isTrainedByMet, metMethods } from '../../lib/met/met.js'
import { fromEarlierFormat } from '../../lib/models/earlier-models.js'
import { initTransform, presetOf } from '../../lib/met/transform-weights.js'
import { VARIANTS } from '../../lib/met/variants.js'
import { asShipped, vector } from '../support/cases.js'
import { assertClose } from '../support/close.js'

const modelOf = (preset, settings = {}, weights = {}) => ({
  preset,
  settings,
  weights: { ...freshWeights(keyOf(0), VARIANTS[preset].layout(4, {})), ...weights },
})
const checked = (model, width) => attempt(() => checkHead(model, width))
const headFor = (model, through = ops) => headOf(through, headParameters(through, model))
const rows = (...values) => ops.constant(tensor([values.length, values[0].length], values.flat()))
const [P, QUERIES] = [rows([1, 2, 0, 0], [0, 0, 3, 1]), rows([1, 1, 0, 1], [0, 2, 3, 0], [4, 0, 0, 1])]

test('a head names its score, and says whether that needs the altered sets', () => {
  for (const [preset, settings, ...expected] of [
    ['paper', {}, 'algorithm', true],
    ['authors', { score: 'theorem' }, 'theorem', true],
    ['practical', {}, 'vacuity', false],
    ['practical', { setWeight: 2 }, 'vacuity+algorithm', true],
    ['practical', { setWeight: 2, vacuityWeight: 0, score: 'snatcher' }, 'snatcher', true],
  ]) {
    const { scoreName, altersSets, encode } = headFor(modelOf(preset, settings))
    assert.equal([scoreName, altersSets], expected)
    assert.is('keys' in encode(P), altersSets)
  }
})

test('a score that needs no altered sets multiplies no matrix for a query', () => {
  let products = 0
  const head = headFor(modelOf('practical'), { ...ops, matmul: (...args) => (products++, ops.matmul(...args)) })
  const task = head.task(head.encode(P))
  products = 0
  task(head.encode(QUERIES)).score(2)
  assert.is(products, 0)
})

test('the attention that a head shows is that of Eq. (14), whether or not its score uses it', () => {
  // With W_Q = 0 all attention is ½, and r = 3 multiplies the two entries off the diagonal.
  for (const setWeight of [0, 1]) {
    const head = headFor(modelOf('practical', { setWeight }, { 'slf_attn.w_qs.weight': filled([4, 4], 0) }))
    const { before, after } = head
      .task(head.encode(P))(head.encode(rows([1, 1, 0, 1])))
      .attention(3)
    assertClose(ops.read(before), [0.5, 0.5, 0.5, 0.5], 1e-12)
    assertClose(ops.read(after), [0.5, 1.5, 1.5, 0.5], 1e-12)
  }
})

test("a method reports the task's EVR, its r and the space that it compared in", () => {
  const { expected, ...inputs } = vector('paper-tiny')
  const { model, features, episode } = asShipped(inputs)
  const predict = metMethods[0].bind(ops, headParameters(ops, model), { features: ops.constant(features) })
  const { details, space } = predict(episode)
  assertClose(
    [details.evr, details.ratio].map((x) => ops.read(x).data[0]),
    [expected.evr, inputs.epsilon / expected.evr],
    1e-9,
  )
  assertClose(ops.read(space.prototypes), expected.transformed, 1e-9)
  assertClose(ops.read(space.queries), inputs.queries, 1e-12)
})

test('weights with no preset are read by their layout', () => {
  const presets = ['paper', 'authors'].map((name) => presetOf({ weights: initTransform(keyOf(0), name, 4) }))
  assert.equal([...presets, presetOf({ ...NO_MODEL, preset: 'paper' })], ['paper', 'authors', undefined])
})

test('each preset fits its own weights alone', () => {
  for (const trained of Object.keys(VARIANTS)) {
    for (const preset of Object.keys(VARIANTS)) {
      const { left } = checked({ ...modelOf(trained, {}, { feature_mean: filled([4], 0) }), preset }, 4)
      assert.equal([left?._tag, left?.preset], preset === trained ? [undefined, undefined] : ['WrongPreset', preset])
    }
  }
})

test('a head that is absent, of another width, or short of a weight is refused by name', () => {
  assert.is(checked(NO_MODEL, 4)._tag, 'Right')
  const absent = checkTrainedHead(NO_MODEL, 4).left
  assert.match(`${absent._tag}: ${absent.message}`, 'Untrained: there is no trained head')
  const { message, ...fields } = checked(modelOf('paper'), 5).left
  assert.equal(fields, { _tag: 'WrongWidth', field: 'features', expected: 4, found: 5 })
  assert.match(message, /5 wide.*takes 4/)

  const fitted = { 'practical.fitted_whitening': filled([4, 4], 0), 'practical.fitted_background': filled([3, 4], 0) }
  const whole = modelOf('practical', {}, fitted)
  unwrap(checked(whole, 4))
  for (const name of Object.keys(whole.weights).slice(1)) {
    const { message } = checked({ ...whole, weights: { ...whole.weights, [name]: filled([2, 2], 0) } }, 4).left
    assert.match(message, `(see ${name}): leave the preset out`)
  }
  const empty = { 'practical.fitted_background': filled([0, 4], 0) }
  assert.is(checked(modelOf('practical', {}, empty), 4).left._tag, 'WrongPreset')
  unwrap(checked(modelOf('paper'), 4))
  const bare = filterNamed(whole.weights, (name) => name !== 'feature_mean')
  assert.match(checked({ ...whole, weights: bare }, 4).left.message, 'feature_mean')
})

const FAULTS = [
  ['epsilon', '5', 'epsilon must be a number above 0, not "5"'],
  ['epsilon', -5, 'epsilon must be a number above 0, not -5'],
  ['score', 'theorm', 'did you mean theorem?'],
  ['lamda', 2, 'there is no setting lamda: did you mean lambda?'],
  ['refinement', -1, 'refinement must be a number from 0'],
  ['mirror', 'yes', 'mirror must be true or false'],
]

test('a wrong value or a misspelt name is refused in code, and left out of an earlier file with a warning', () => {
  for (const [name, value, complaint] of FAULTS) {
    const model = modelOf('paper', { neighbours: 3, [name]: value })
    const { _tag, field, message } = checked(model, 4).left
    assert.equal([_tag, field], ['BadSetting', name])
    assert.match(message, complaint)
    const warnings = []
    const { settings } = fromEarlierFormat(model, { onWarning: (warning) => warnings.push(warning.message) })
    assert.equal([settings, warnings], [{ neighbours: 3 }, [`the model's ${name} is ignored, as ${message}`]])
  }
  assert.equal(fromEarlierFormat(modelOf('paper', { lamda: 1, epsilon: 0, smoothing: 1 }), {}).settings, {
    smoothing: 1,
  })
})

test('sound settings, and those of a model with no head, are left alone', () => {
  const sound = [
    ...['given', 'validated', 'above-evr'].map((epsilonRule) => modelOf('paper', { epsilonRule })),
    ...['evidential', 'cross-entropy'].map((loss) => modelOf('paper', { loss, score: 'algorithm' })),
    { weights: {}, settings: { score: 'my own' } },
  ]
  for (const model of sound) assert.equal(fromEarlierFormat(model, {}), model)
})

test('MET is known by the list of its methods, and not by how a name begins', () => {
  const names = ['met', 'met-transductive', 'metric-net', 'met-mine', 'constructor', undefined]
  assert.equal(
    names.map((method) => isTrainedByMet({ method })),
    range(6).map((at) => at < 2),
  )
})

test('a head for normalised features must hold their mean, at its width', () => {
  const withMean = (weights) => ({ ...modelOf('paper', {}, weights), training: { normalisedFeatures: true } })
  const { _tag, message } = checked(withMean({}), 4).left
  assert.is(_tag, 'WrongModel')
  assert.match(message, 'tune it again')
  assert.is(checked(withMean({ 'features.fitted_mean': filled([4], 0) }), 4)._tag, 'Right')
  assert.match(checked(withMean({ 'features.fitted_mean': filled([3], 0) }), 4).left.message, 'fitted_mean')
})

test("each method reads its preset's settings, and only the transductive one reads the batch's", () => {
  const [met, algorithm, , , transductive] = metMethods
  assert.equal(
    [met, transductive].map(({ settings }) => 'refinement' in settings()),
    [false, true],
  )
  assert.equal(
    ['paper', 'authors'].map((preset) => met.settings(preset).auxiliaryWeight.default),
    [0, 0.1],
  )
  assert.equal(algorithm.overrides, { score: 'algorithm', vacuityWeight: 0, setWeight: 1 })
})

test("the authors' head has the names and shapes of FEAT's checkpoints", () => {
  const shapes = Object.entries(modelOf('authors').weights).map(([name, { shape }]) => `${name} ${shape}`)
  assert.equal(shapes.sort(), [
    'slf_attn.fc.bias 4',
    'slf_attn.fc.weight 4,4',
    'slf_attn.layer_norm.bias 4',
    'slf_attn.layer_norm.weight 4',
    'slf_attn.w_ks.weight 4,4',
    'slf_attn.w_qs.weight 4,4',
    'slf_attn.w_vs.weight 4,4',
  ])
})

test.run()
