// What training and evaluation must get right with no option given.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import { tensor, toRows } from '../../lib/core/tensor.js'
import { classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { methodNamed } from '../../lib/entries/methods.js'
import * as node from '../../lib/entries/node.js'
import { fingerprintOf } from '../../lib/models/provenance.js'
import { assertClose } from '../support/close.js'
import { clusters } from '../support/clusters.js'
import { met as command, scratch } from '../support/command.js'
import { ROOT } from '../support/consumer.js'
import { pictureFolder } from '../support/files.js'

const root = scratch()
const at = (name) => join(root, name)
const met = unwrap(methodNamed('met'))
const SMALL = { epochs: 2, episodes: 5, validationEpisodes: 5 }
const [twenty, thirty] = [20, 30].map((classes) => clusters({ classes, spread: 0.9 }))

const hearing = async (work) => {
  const tags = []
  return [unwrap(await work({ onWarning: ({ _tag }) => tags.push(_tag) })), tags]
}
const train = (data, recipe, options) => node.trainModel(data, { method: met, settings: SMALL, ...recipe }, options)
const evaluate = (data, options) => node.evaluateMethods(data, { shots: [1], episodes: 40, ...options })
const classesIn = ({ results }) => [...new Set(results[0].breakdown.classes.map(({ name }) => name))].sort()

unwrap(await node.trainToFile(twenty, { method: met, settings: SMALL }, { out: at('twenty.safetensors') }))
const model = unwrap(await node.loadModel(at('twenty.safetensors')))

test('the classes that a saved model has seen are not evaluated as test classes', async () => {
  assert.match(
    (await evaluate(twenty, { model })).left?.message ?? '',
    'trained or validated on 20 of the test classes',
  )
  const mistaken = thirty.classes.slice(15).map((name) => ({ name, part: 'test' }))
  for (const split of [undefined, mistaken]) {
    const [record, tags] = await hearing((watch) => evaluate(thirty, { model, split, ...watch }))
    assert.equal([classesIn(record), tags], [thirty.classes.slice(20), ['LeftOut']])
  }
  assert.equal(classesIn(unwrap(await evaluate(twenty, { model, newClasses: true }))), twenty.classes)
})

test('nor are those of the model that it started from, in exported episodes either', async () => {
  const others = { ...twenty, classes: twenty.classes.map((name) => `other ${name}`) }
  const second = unwrap(await train(others, { init: model }))
  const { episodes } = unwrap(await node.exportEpisodes(thirty, { model: second, episodes: 40 }))
  assert.equal([...new Set(episodes.flatMap(({ classes }) => classes))].sort(), thirty.classes.slice(20))
})

test('nor are those of a shipped backbone, in the features that it made', async () => {
  for (const [name, file] of Object.entries({ characters: 'omniglot', photos: 'cifar100', drawings: 'drawings' })) {
    const split = unwrap(await node.loadSplit(join(ROOT, `examples/splits/${file}.csv`)))
    const ten = (part) => split.flatMap((entry) => (entry.part === part ? [entry.name] : [])).slice(-10)
    const madeBy = fingerprintOf(unwrap(await node.loadModel(name)))
    const features = { ...thirty, madeBy, classes: ['train', 'val', 'test'].flatMap(ten) }
    assert.equal(classesIn(unwrap(await evaluate(features))), ten('test').sort())
  }
})

/** MET, with its loss multiplied by `factorAt(step)`. */
const tampered = (factorAt) => {
  let step = 0
  const loss = (ops, ...rest) => ({ loss: ops.mul(met.training.loss(ops, ...rest).loss, factorAt(step++)) })
  return { ...met, training: { ...met.training, loss } }
}

test('a run that only gets worse keeps its start, and says so', async () => {
  const recipe = (epochs) => ({ method: tampered(() => -1), settings: { ...SMALL, epochs, headRate: 0.1 } })
  const [ruined, tags] = await hearing((watch) => train(twenty, recipe(2), watch))
  assert.equal(ruined.weights, unwrap(await train(twenty, recipe(0))).weights)
  assert.ok(tags.includes('NoGain'))
})

test('a split with no validation classes has some held out, which take no part in a step', async () => {
  const split = twenty.classes.map((name) => ({ name, part: 'train' }))
  const run = async (data) => {
    const losses = []
    const onEpoch = ({ terms }) => losses.push(terms.loss)
    return { ...unwrap(await train(data, { preset: 'paper' }, { split, onEpoch })), losses }
  }
  const { seen, losses, validation } = await run(twenty)
  assert.equal([seen?.train.length, seen?.val.length], [10, 10])
  const isHeld = (at) => seen.val.includes(twenty.classes[twenty.labels[Math.floor(at / 8)]])
  const values = twenty.features.data.map((x, at) => (isHeld(at) ? x + Math.sin(at) : x))
  const other = await run({ ...twenty, features: { ...twenty.features, data: values } })
  assert.equal(other.losses, losses)
  assert.not.equal(other.validation, validation)
})

test('where none can be spared, the training classes choose no setting and give no thresholds', async () => {
  const [few, tags] = await hearing((watch) => train(clusters({ classes: 12 }), {}, watch))
  assert.equal([few.validation, few.settings.smoothing, few.settings.temperature], [undefined, 0.25, 1])
  assert.ok(tags.includes('NoValidation'))
})

for (const preset of ['paper', 'authors', 'practical']) {
  test(`a ${preset} head that was trained on normalised features makes them itself, in a classifier too`, async () => {
    const split = thirty.classes.map((name, label) => ({
      name,
      part: ['train', 'val', 'test'][Math.floor(label / 10)],
    }))
    const rows = toRows(thirty.features)
    const mean = range(8).map((k) => meanOf(rows.slice(0, 240).map((row) => row[k])))
    const byHand = rows.map((row) => {
      const moved = row.map((x, k) => x - mean[k])
      const centred = moved.map((x) => x - meanOf(moved))
      return centred.map((x) => x / Math.sqrt(meanOf(centred.map((y) => y * y)) + 1e-5))
    })
    const recipe = { method: met, preset, settings: { ...SMALL, epochs: 1 } }
    const answersOn = async (table, normalise) => {
      const data = { ...thirty, features: tensor([720, 8], Float32Array.from(table.flat())) }
      const { model } = unwrap(await node.tuneModel(data, recipe, { split, normalise }))
      const examples = { a: table.slice(480, 485), b: table.slice(504, 509), c: table.slice(528, 533) }
      const decisions = unwrap(await classifyMany(unwrap(await enrol(examples, { model })), table.slice(500, 600)))
      const { results } = unwrap(await evaluate(data, { model, split }))
      return [decisions.map(({ score }) => score), results.map(({ auroc }) => auroc.mean)]
    }
    const [found, expected] = [await answersOn(rows, true), await answersOn(byHand, false)]
    for (const part of [0, 1]) assertClose(found[part], expected[part], 1e-3)
  })
}

test('a run that diverges keeps its checkpoint, and gives its best epoch as a model', async () => {
  const [out, settings] = [at('diverged.safetensors'), { ...SMALL, headRate: 0.01 }]
  const method = tampered((step) => (step < 2 * SMALL.episodes ? 1 : NaN))
  const { left } = await node.trainToFile(twenty, { method, settings: { ...settings, epochs: 5 } }, { out })
  assert.equal([left._tag, existsSync(`${out}.checkpoint`), existsSync(out)], ['Diverged', true, false])
  assert.match(left.message, `${out}.best`)
  const stopped = unwrap(await train(twenty, { settings }))
  assert.not.match(stopped.training['search.kept'], /epoch 0$/)
  assert.equal(unwrap(await node.loadModel(`${out}.best`)).weights, stopped.weights)
})

test('no absolute path goes into an evaluation, its exports or its report, which still finds the pictures', async () => {
  const pictures = await pictureFolder(4, 3)
  const protocol = ['--ways', 2, '--unknown-ways', 2, '--shots', 1, '--queries', 2, '--episodes', 2]
  const characters = join(ROOT, 'models/characters.safetensors')
  const outputs = ['--out', at('a.json'), '--export-queries', at('queries.csv')]
  assert.is(command('evaluate', pictures, '--model', characters, ...protocol, ...outputs).status, 0)
  const files = { out: at('report.html'), markdown: at('tables.md'), latex: at('tables.tex') }
  const copy = JSON.parse(readFileSync(at('a.json'), 'utf8'))
  unwrap(await node.writeReport([at('a.json'), copy], files))
  const dataset = unwrap(await node.openDataset(pictures))
  const small = { ways: 2, unknownWays: 2, shots: [1], queries: 2, episodes: 2 }
  unwrap(await node.exportEpisodes(dataset, { ...small, out: at('episodes.json') }))
  for (const file of [at('a.json'), at('queries.csv'), at('episodes.json'), ...Object.values(files)])
    for (const place of [pictures, root, join(ROOT, 'models').slice(1)])
      assert.not(readFileSync(file, 'utf8').includes(place), `${file} holds ${place}`)
  assert.match(readFileSync(files.out, 'utf8'), 'data:image/png;base64')
})

test('evidential is a method that needs no model', async () => {
  const { results } = unwrap(await evaluate(clusters({ spread: 0.1 }), { methods: ['evidential'], episodes: 3 }))
  assert.ok(results[0].accuracy.mean > 99 && results[0].auroc.mean > 90, `${results[0].auroc.mean}`)
})

test.run()
