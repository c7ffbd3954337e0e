import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { reference, referenceOps as ops } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { meanOf, range } from '../../lib/core/collections.js'
import { attempt } from '../../lib/core/failure.js'
import { headParameters } from '../../lib/core/method.js'
import { keyOf } from '../../lib/core/random.js'
import { filled, takeRows } from '../../lib/core/tensor.js'
import { withWeights } from '../../lib/core/weights.js'
import { train } from '../../lib/lab/training/train.js'
import { met, metMethods } from '../../lib/met/met.js'
import { asShipped, vector } from '../support/cases.js'
import { assertClose } from '../support/close.js'
import { clusters } from '../support/clusters.js'

const { training } = met
const transductive = metMethods.find((method) => method.transductive)
const { expected, ...inputs } = vector('paper-tiny')
const { model, features, episode } = asShipped(inputs)
const withSettings = (settings, from = model) => ({ ...from, settings: { ...from.settings, ...settings } })
const termsOf = (head, key, { features: table, episode: task } = { features, episode }) => {
  const terms = training.loss(ops, headParameters(ops, head), { features: ops.constant(table) }, task, key)
  return Object.fromEntries(Object.entries(terms).map(([name, x]) => [name, ops.read(x).data[0]]))
}

// The paper's appendix gives the first schedule, and the authors' code the second.
for (const [preset, { rate, decay, momentum, factor }] of Object.entries({
  paper: { rate: 0.002, decay: 0.005, momentum: 0, factor: 0.9 },
  authors: { rate: 10 * 2e-4, decay: 5e-4, momentum: 0.9, factor: 0.5 },
})) {
  test(`under ${preset} a weight of the head takes the path of the published optimiser, for 200 epochs`, async () => {
    // A loss of w has a gradient of 1.
    const init = (...given) => withWeights(training.init(...given), { w: filled([1], 50) })
    const method = {
      ...met,
      training: { ...training, init, loss: (on, { weights }) => ({ loss: on.total(weights.w) }) },
    }
    const settings = { episodes: 1, validationEpisodes: 1, shots: 1, queries: 2 }
    const data = clusters({ classes: 20, spread: 2 })
    const embed = async (items) => ({ features: takeRows(data.features, items) })
    const workbench = { backend: wasm, embed, pause: async () => {} }
    const { history } = await train(data, undefined, { method, preset, settings }, workbench)
    let [w, velocity] = [50, 0]
    const path = range(200).map((epoch) => {
      const [before, slope] = [w, 1 + decay * w]
      velocity = momentum * velocity + slope
      w -= rate * factor ** Math.floor(epoch / 20) * (slope + momentum * velocity)
      return before
    })
    assertClose(
      history.slice(1).map(({ terms }) => terms.loss),
      path,
      2e-6,
    )
    assert.ok(history.every(({ merit, accuracy, auroc }) => merit === accuracy && merit !== auroc))
  })
}

test('new training is practical, and only that is fitted again after the backbone moves', () => {
  assert.equal([training.opponents, training.defaultPreset], [true, 'practical'])
  assert.equal(
    ['paper', 'practical', undefined].map((preset) => training.refits({ preset })),
    [false, true, false],
  )
})

test('the first loss of the ablation is cross-entropy on the known queries, with the evidence as logits', () => {
  const losses = expected.evidence.flatMap((e, j) => {
    const y = inputs.queryLabels[j]
    return y < 0 ? [] : [Math.log(e.reduce((total, x) => total + Math.exp(x), 0)) - e[y]]
  })
  assertClose(termsOf(withSettings({ loss: 'cross-entropy' })).loss, meanOf(losses), 1e-9)
})

test("FEAT's auxiliary loss is added by its weight, and dropout follows the key", () => {
  const shipped = asShipped(vector('authors-tiny'))
  const termsWith = (auxiliaryWeight, key) => termsOf(withSettings({ auxiliaryWeight }, shipped.model), key, shipped)
  const [plain, added] = [termsWith(0), termsWith(0.5)]
  assert.not('auxiliaryLoss' in plain)
  assertClose(added.loss, plain.loss + added.auxiliaryLoss / 2, 1e-12)
  const [first, again, other] = [1, 1, 2].map((seed) => termsWith(0.5, keyOf(seed)))
  assert.equal(first, again)
  for (const term of ['closedLoss', 'auxiliaryLoss']) assert.is.not(first[term], other[term])
})

test("ε is left alone, put at the tasks' largest EVR, or offered for validation, as its rule says", () => {
  const calibrated = (epsilonRule) => training.calibrate(reference, withSettings({ epsilonRule }), features, [episode])
  assert.is(calibrated('given').settings.epsilon, inputs.epsilon)
  assertClose(calibrated('above-evr').settings.epsilon, expected.evr, 1e-9)
  assert.is(calibrated('above-evr').settings.lambda, inputs.lambda)
  assert.equal(training.choices(model), [])
  const [tried] = training.choices(withSettings({ epsilonRule: 'validated' }))
  assert.equal(
    tried,
    [1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6].map((epsilon) => ({ epsilon })),
  )
})

test('validation chooses the settings that docs/experiments.md lists, and those of the background only if there is one', () => {
  const groupsOf = (method, weights) => method.training.choices({ preset: 'practical', weights, settings: {} })
  const namesIn = (groups) => groups.map((group) => Object.keys(group.at(-1)).join())
  const last = ['temperature', 'epsilon,setWeight']
  const groups = groupsOf(transductive, { 'practical.fitted_background': filled([1, 1], 0) })
  assert.equal(namesIn(groupsOf(met, {})), last)
  assert.equal(namesIn(groups), [
    ...['backgroundWeight,crowdingWeight', 'backgroundSharpness', 'crowdingWeight', 'smoothing', ...last],
    ...['batchCentring', 'densityWeight', 'refinement'],
  ])
  assert.equal([groups[0].at(-1), groups[5][0]], [{ backgroundWeight: 1, crowdingWeight: 0.5 }, { setWeight: 0 }])
})

test('features too wide for a d × d transform are refused before anything is made', () => {
  const data = { features: filled([2, 25_088], 0), labels: range(2), classes: 2 }
  for (const preset of ['paper', 'practical']) {
    const { left } = attempt(() => training.init(reference, keyOf(0), { preset, weights: {}, settings: {} }, data))
    assert.equal([left._tag, left.expected, left.found], ['TooLarge', 4096, 25_088])
  }
})

test.run()
