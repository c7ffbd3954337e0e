import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf } from '../../lib/core/collections.js'
import { toRows } from '../../lib/core/tensor.js'
import { decodeNpz } from '../../lib/data/tables/features.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { trainOnThreads } from '../../lib/lab/training/train-model.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { modelFromBytes } from '../../lib/models/model-file.js'
import { assertClose } from '../support/close.js'
import { clusters, featuresCsv, splitCsv } from '../support/clusters.js'
import { MAIN, met } from '../support/command.js'
import { folderOf, pictureFolder } from '../support/files.js'

const root = folderOf({
  'data.csv': featuresCsv(clusters({ classes: 20 })),
  'noise.csv': featuresCsv(clusters({ classes: 20, spread: 1e4 })),
  'few.csv': featuresCsv(clusters({ items: 7 })),
  'settings.json': '{"lambda": 3, "headRate": 0.01, "seed": 9}',
})
const at = (name) => join(root, name)
const pictures = await pictureFolder(12, 8)

const set = (settings) => Object.entries(settings).flatMap(([name, value]) => ['--set', `${name}=${value}`])
const HEAD = set({ epochs: 2, episodes: 10, validationEpisodes: 10 })
const WHOLE = [
  ...['--image-size', 16, '--ways', 2, '--unknown-ways', 2, '--shots', 2, '--queries', 3],
  ...set({ widths: '8,8,8,16', pretrainEpochs: 3, batchSize: 16, epochs: 3, episodes: 8, validationEpisodes: 10 }),
]

const trained = (data, name, ...flags) => {
  const { status, stderr } = met('train', data, '--out', at(name), ...flags)
  assert.is(status, 0, stderr)
  return readFileSync(at(name))
}
/** The epochs after each stage's start. */
const logOf = (name) =>
  readFileSync(at(`${name}.log.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map(JSON.parse)
    .filter(({ epoch }) => epoch > 0)
/** The weights after the last epoch, whichever was the best. */
const lastWeights = async (data, recipe) => {
  let last
  const onCheckpoint = async ({ episodes }) => void (last = episodes?.weights)
  await trainOnThreads(data, recipe, { threads: 1, onCheckpoint })
  return last
}

test('the same seed gives the same file, and another seed another', () => {
  const [first, again, other] = [1, 1, 2].map((seed, run) =>
    trained(at('data.csv'), `seed-${run}`, ...HEAD, '--seed', seed),
  )
  assert.ok(first.equals(again))
  assert.not.equal(modelFromBytes(first).weights, modelFromBytes(other).weights)
})

test('test classes play no part in training, and validation classes none in a step', () => {
  const [plain, other] = [0, 1].map((seed) => clusters({ classes: 30, seed }))
  writeFileSync(
    at('parts.csv'),
    splitCsv(plain, (label) => [['train', 'val', 'test'][Math.floor(label / 10)], '']),
  )
  const withOthersFrom = (label) => {
    const data = plain.features.data.map((x, at) => (at < label * 24 * 8 ? x : other.features.data[at]))
    writeFileSync(at('changed.csv'), featuresCsv({ ...plain, features: { ...plain.features, data } }))
    const file = trained(at('changed.csv'), 'changed', ...HEAD, '--split', at('parts.csv'), '--preset', 'paper')
    return { file, losses: logOf('changed').map(({ loss }) => loss) }
  }
  const [same, test, validation, training] = [30, 20, 10, 9].map(withOthersFrom)
  assert.ok(test.file.equals(same.file))
  assert.equal(validation.losses, same.losses)
  assert.not.equal(training.losses, same.losses)
})

test("ε stays as given, is chosen on validation, or is put above every task's EVR", () => {
  const modelOf = (epsilonRule) =>
    modelFromBytes(trained(at('data.csv'), epsilonRule, ...HEAD, '--preset', 'paper', ...set({ epsilonRule })))
  const [given, validated, above] = ['given', 'validated', 'above-evr'].map(modelOf)
  assert.is(given.settings.epsilon, 500)
  assert.match(String(validated.settings.epsilon), /^[13]0*$/)
  // The record holds the median EVR of the same 10 episodes.
  const { evr } = above.validation.at(-1)
  assert.ok(above.settings.epsilon >= evr && above.settings.epsilon < 10 * evr, `${above.settings.epsilon}, ${evr}`)
})

test("a setting of the user's own stays, and those tried with it are still chosen", () => {
  const settings = set({ epsilon: 77, vacuityWeight: 0 })
  const { epsilon, setWeight } = modelFromBytes(trained(at('data.csv'), 'own', ...HEAD, ...settings)).settings
  // Without vacuity, a set weight of 0 leaves no score at all.
  assert.equal([epsilon, setWeight > 0], [77, true])
})

test('settings come from a file, under flags, and are stored in the model', () => {
  const file = trained(
    at('data.csv'),
    'set',
    ...HEAD,
    '--preset',
    'paper',
    '--settings',
    at('settings.json'),
    '--seed',
    4,
  )
  const { preset, training, validation } = modelFromBytes(file)
  assert.equal([preset, training.lambda, training.seed, training.rate, validation.length], ['paper', 3, 4, 0.002, 5])
  for (const { loss, closedLoss, openLoss } of logOf('set'))
    assert.ok(Math.abs(loss - closedLoss - 3 * openLoss) < 1e-3)
})

test('an annealed λ weighs the open-set loss less, until the annealing ends', () => {
  trained(at('data.csv'), 'annealed', ...HEAD, ...set({ lambda: 1, annealEpochs: 1 }))
  const [first, second] = logOf('annealed').map(({ loss, closedLoss, openLoss }) => (loss - closedLoss) / openLoss)
  assert.ok(first > 0 && first < 0.9 && Math.abs(second - 1) < 1e-3, `${first}, ${second}`)
})

test("TANE's rate is halved for features of width 128, and whole for narrow ones", async () => {
  // Adam's first step moves each weight by exactly the rate, and the scale starts at 10.
  for (const [width, rate] of [
    [8, 0.01],
    [128, 0.005],
  ]) {
    const recipe = { method: methodNamed('tane'), settings: { epochs: 1, episodes: 1, validationEpisodes: 1 } }
    const step = Math.abs((await lastWeights(clusters({ classes: 20, width }), recipe))['tane.scale'].data[0] - 10)
    assert.ok(Math.abs(step - rate) < 1e-5, `${width}: ${step}`)
  }
})

test('from pictures the loss falls, whatever the threads, and the model serves other commands', () => {
  const [one, two] = [1, 2].map((threads) => trained(pictures, `whole-${threads}`, ...WHOLE, '--threads', threads))
  assert.ok(one.equals(two))
  const log = logOf('whole-1')
  assert.equal(log.map(({ stage }) => stage[0]).join(''), 'pppeee')
  // Guessing among the 8 training classes would cost ln 8.
  assert.ok(log[2].loss < log[1].loss && log[1].loss < Math.log(8))
  assert.is(met('enrol', pictures, '--model', at('whole-1'), '--out', at('classifier')).status, 0)
  const { results } = JSON.parse(met('classify', at('classifier'), join(pictures, 'class 03'), '--json').stdout)
  assert.equal(new Set(results.map(({ nearest }) => nearest)), new Set(['class 03']))
})

test('after joint training, the mean is that of the trained backbone', () => {
  const parts = splitCsv(clusters(), (label) => [label < 8 ? 'train' : 'val', ''])
  writeFileSync(at('eight.csv'), parts)
  const flags = [...WHOLE, '--split', at('eight.csv'), ...set({ rate: 0.01, pretrainEpochs: 0 })]
  const { weights, training } = modelFromBytes(trained(pictures, 'moved', ...flags))
  assert.not.match(training['search.kept'], /epoch 0$/)
  assert.is(met('embed', pictures, '--model', at('moved'), '--out', at('moved.npz')).status, 0)
  const rows = toRows(decodeNpz(readFileSync(at('moved.npz')), { labelled: false }).features).slice(0, 8 * 8)
  assertClose(
    weights.feature_mean,
    rows[0].map((_, k) => meanOf(rows.map((row) => row[k]))),
    1e-5,
  )
})

test('pre-training first and going on with --init gives the same weights as one run', () => {
  trained(pictures, 'backbone', ...WHOLE, '--method', 'none')
  const second = trained(pictures, 'second', ...WHOLE, '--init', at('backbone'), ...set({ pretrainEpochs: 0 }))
  const [{ weights, settings }, whole] = [second, readFileSync(at('whole-1'))].map((file) => modelFromBytes(file))
  assert.equal([weights, settings], [whole.weights, whole.settings])
})

test('a run that is killed in either stage goes on to the same file as an unbroken one', async () => {
  for (const moment of [/pretraining 1:/, /episodes 1:/]) {
    const child = spawn(process.execPath, [MAIN, 'train', pictures, '--out', at('killed'), ...WHOLE.map(String)])
    child.stderr.on('data', (text) => moment.test(text) && child.kill('SIGKILL'))
    assert.equal(await once(child, 'close'), [null, 'SIGKILL'])
    assert.not.ok(existsSync(at('killed')))
  }
  assert.match(met('train', pictures, '--out', at('killed'), ...WHOLE, '--seed', 5).stderr, /other data or settings/)
  assert.ok(trained(pictures, 'killed', ...WHOLE).equals(readFileSync(at('whole-1'))))
  assert.equal(logOf('killed'), logOf('whole-1'))
  assert.not.ok(existsSync(at('killed.checkpoint')))
})

for (const backbone of ['resnet12', 'resnet18']) {
  test(`${backbone} trains with the paper's loss`, async () => {
    const episode = { ways: 2, unknownWays: 2, shots: 2, queries: 3, episodes: 1, validationEpisodes: 1 }
    const settings = { ...episode, backbone, widths: '8,8,8,16', pretrainEpochs: 0, weightDecay: 0 }
    const recipe = { method: methodNamed('met'), preset: 'paper', preprocessing: { size: 16 } }
    const after = async (epochs) =>
      lastWeights(await openDataset(pictures), { ...recipe, settings: { ...settings, epochs } })
    const name = 'encoder.layer1.0.conv1.weight'
    assert.not.equal((await after(1))[name].data, (await after(2))[name].data)
  })
}

for (const method of ['relationnet', 'peeler', 'glocal']) {
  test(`${method} trains on feature maps, and is evaluated on them`, () => {
    trained(
      pictures,
      method,
      ...WHOLE,
      '--image-size',
      32,
      '--method',
      method,
      ...set({ epochs: 1, pretrainEpochs: 1 }),
    )
    const { stdout } = met(
      'evaluate',
      pictures,
      '--model',
      at(method),
      '--method',
      method,
      '--shots',
      1,
      '--queries',
      2,
      '--episodes',
      5,
      '--json',
      '--new-classes',
    )
    assert.not.match(JSON.parse(stdout).results[0].adaptation ?? '', /on features|global energy only/)
  })
}

test('a rate of 1000 stops with the step and the term, and leaves the old model', () => {
  const old = readFileSync(at('set'))
  const { status, stderr } = met('train', at('data.csv'), '--out', at('set'), ...HEAD, ...set({ headRate: 1000 }))
  assert.is(status, 2)
  assert.match(
    stderr,
    /met: training stopped at step \d+ \(epoch 1 of episodes\): (the (term|gradient of) \S+|a validation score) is not finite/,
  )
  assert.ok(old.equals(readFileSync(at('set'))))
})

test('chance accuracy is reported as a collapse, and the model is not called trained', () => {
  const { stdout, stderr } = met('train', at('noise.csv'), '--out', at('noise'), ...HEAD)
  assert.match(stderr, /collapsed: .* no better than chance/)
  assert.match(stdout, /^Saved met \(practical\) into .*, but the stage episodes gained nothing/)
})

test('too few examples and bad settings are refused before any work', () => {
  for (const [flags, message] of [
    [[at('few.csv')], /"class 00" has 7 items.*need 20/],
    [[at('data.csv'), ...set({ optimiser: 'newton' })], /the setting optimiser/],
    [[at('data.csv'), ...set({ lambda: 'high' })], /the setting lambda/],
    [[at('data.csv'), ...set({ loss: 'crossentropy' })], /the setting loss/],
    [[at('data.csv'), '--method', 'feat', '--preset', 'paper'], /--preset is a reading of MET/],
    [[at('data.csv'), ...set({ temperature: 0 })], /the setting temperature/],
  ]) {
    const { status, stderr } = met('train', ...flags, '--out', at('refused'))
    assert.equal([status, existsSync(at('refused')), existsSync(at('refused.log.jsonl'))], [2, false, false])
    assert.match(stderr, message)
  }
})

test.run()
