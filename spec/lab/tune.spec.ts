import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { byDistance, distanceLogits, knownCrossEntropy, spaceOf } from '../../lib/met/prototype-scores.js'
import { unwrap } from '../../lib/core/failure.js'
import { keyOf, normals } from '../../lib/core/random.js'
import { tensor } from '../../lib/core/tensor.js'
import { withLayout } from '../../lib/core/weights.js'
import { caveatsOf } from '../../lib/lab/evaluation/record.js'
import { searchOf } from '../../lib/lab/evaluation/search.js'
import { modelToBytes } from '../../lib/models/model-file.js'
import { planStudy, trainModel, tuneModel } from '../../lib/entries/node.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { clusters, featuresCsv, splitCsv } from '../support/clusters.js'
import { met } from '../support/command.js'
import { folderOf } from '../support/files.js'

// Every second column is noise, so a head that weighs the columns has something to learn.
const clean = clusters({ classes: 30 })
const noise = normals(keyOf(1), clean.features.data.length)
const changed = (set, change) => ({ ...set, features: tensor(set.features.shape, set.features.data.map(change)) })
const data = changed(clean, (x, at) => (at % 2 === 0 ? x : 2 * noise[at]))
const partOf = (label) => ['train', 'val', 'test'][Math.floor(label / 10)]
const split = data.classes.map((name, label) => ({ name, part: partOf(label) }))
const root = folderOf({
  'data.csv': featuresCsv(data),
  'split.csv': splitCsv(data, (label) => [partOf(label), label % 2 === 0 ? 'open' : 'closed']),
})
const at = (name) => join(root, name)

const weighed = (ops, { weights }, { features }, episode) => spaceOf(ops, ops.mul(features, weights.gains), episode)
const weighing = (factor) => ({
  name: 'weighing',
  transductive: false,
  check: E.right,
  bind: (ops, head, table) => (episode) => byDistance(ops, weighed(ops, head, table, episode)),
  training: {
    opponents: false,
    defaults: () => ({ optimiser: 'sgd', headRate: 1e-9, select: 'accuracy' }),
    init: (_, key, model) => withLayout(key, model, { gains: { shape: [8], value: 1 } }),
    loss: (ops, head, table, episode) => {
      const logits = distanceLogits(ops, weighed(ops, head, table, episode), 10)
      return { loss: ops.mul(knownCrossEntropy(ops, logits, episode), factor) }
    },
  },
})
const SMALL = { epochs: 2, episodes: 15, validationEpisodes: 5 }
const tune = async (method, settings = {}, set = data, normalise = false) =>
  unwrap(await tuneModel(set, { method, settings: { ...SMALL, ...settings } }, { split, normalise })).model
const notesOn = (model) => caveatsOf('it', { search: searchOf(model) }).map((caveat) => caveat.join(' '))
const meritsOf = async (method, settings) => {
  const merits = []
  const onEpoch = ({ accuracy, auroc }) => merits.push((accuracy + auroc) / 2)
  unwrap(await trainModel(data, { method, settings: { ...SMALL, ...settings } }, { split, onEpoch }))
  return merits
}

test("the search keeps the best epoch of the best optimiser, whatever the method's own schedule is", async () => {
  const model = await tune(weighing(1))
  const { trainings, start, end, kept } = searchOf(model)
  const tried = []
  for (const [optimiser, headRate] of [
    ['adam', 0.001],
    ['adam', 0.01],
    ['sgd', 0.01],
  ]) {
    const merits = await meritsOf(weighing(1), { optimiser, headRate })
    tried.push(...merits.map((merit, epoch) => [merit, `${optimiser} at ${headRate}, epoch ${epoch}`]))
  }
  assert.equal([trainings, end, kept], [3, ...tried.sort(([a], [b]) => b - a)[0]])
  // A loss of 0 leaves the head at its start.
  assert.is(start, (await meritsOf(weighing(0), {})).at(-1))
  assert.ok(model.weights.gains.data[1] < 0.9 && end > start + 1)
  assert.equal(notesOn(model), [])
})

test('a head that ends level with its start is marked, and none ends below it', async () => {
  assert.match(notesOn(await tune(weighing(0)))[0], /^§ it did not learn: .* ended within 0.25 points of its start/)
  assert.is(searchOf(await tune(weighing(-1), { headRate: 0.01 })).kept, 'adam at 0.01, epoch 0')
  const plain = await tune(methodNamed('protonet-probability'))
  assert.equal([searchOf(plain), notesOn(plain)], [{ trainings: 0, choices: 7 }, []])
})

test('an optimiser that diverges drops out, and the search fails only if all do', async () => {
  // Adam's steps do not depend on the scale of the loss.
  assert.match(searchOf(await tune(weighing(1e6))).kept, /^adam/)
  const recipe = { method: weighing(1e6), settings: { ...SMALL, optimiser: 'sgd' } }
  assert.is((await tuneModel(data, recipe, { split })).left._tag, 'Diverged')
})

test('neither normalising nor the search reads the test classes', async () => {
  const other = changed(data, (x, at) => (partOf(data.labels[Math.floor(at / 8)]) === 'test' ? 100 - x : x))
  const bytesFrom = async (set) => modelToBytes(await tune(weighing(1), {}, set, true))
  assert.equal(await bytesFrom(other), await bytesFrom(data))
})

test('a study gives every row the same features, search and seeds, unless each is to keep its own', async () => {
  const trainingsOf = async (footing) => {
    const options = { split: at('split.csv'), out: at('study'), experiments: [], seeds: 3, footing }
    const { jobs } = unwrap(await planStudy(at('data.csv'), options))
    return jobs.filter(({ stage }) => stage === 'models').map(({ args }) => args.join(' '))
  }
  const shared = (await trainingsOf()).map((line) =>
    line.replace(/ --(method|preset|out) \S+| --set epsilonRule=validated/g, ''),
  )
  assert.is(new Set(shared).size, 3)
  for (const seed of [0, 1, 2])
    assert.is(
      shared.filter((line) => /^tune .* --normalise .*seed=(\d)/.exec(line)[1] == seed).length,
      shared.length / 3,
    )
  for (const line of await trainingsOf('own')) assert.match(line, /^train (?!.*--normalise)/)
})

test('met tune writes its log, and its search reaches the results', () => {
  const DATA = [at('data.csv'), '--split', at('split.csv')]
  const briefly = ['epochs=1', 'episodes=2', 'validationEpisodes=2'].flatMap((setting) => ['--set', setting])
  const model = at('paper.safetensors')
  assert.is(met('tune', ...DATA, '--preset', 'paper', '--normalise', ...briefly, '--out', model).status, 0)
  assert.match(readFileSync(`${model}.log.jsonl`, 'utf8'), /^.*"epoch":0,.*\n.*"epoch":1,.*\n$/)
  const { stdout } = met('evaluate', ...DATA, '--model', model, '--episodes', 2, '--json')
  assert.is(JSON.parse(stdout).results[0].search.trainings, 3)
})

test.run()
