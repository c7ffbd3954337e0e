// Whole jobs on the software renderer, beside the same on the CPU. jobs.spec.ts runs this with the driver's environment.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { embed, encoderOf } from '../../lib/vision/backbones/embed.js'
import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { noise, randomEncoder } from '../../lib/bench/inputs.js'
import { range } from '../../lib/core/collections.js'
import { MetError, unwrap } from '../../lib/core/failure.js'
import { rowOf, takeRows } from '../../lib/core/tensor.js'
import { classifyMany, enrol } from '../../lib/entries/index.js'
import { checkpointFromBytes, checkpointToBytes } from '../../lib/lab/training/checkpoint.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { embedDataset } from '../../lib/node/pictures/embed.js'
import { openNodeGpu } from '../../lib/node/gpu.js'
import { loadModel } from '../../lib/node/model.js'
import { measureShard } from '../../lib/lab/training/shard.js'
import { train } from '../../lib/lab/training/train.js'
import { evaluateMethods } from '../../lib/lab/jobs/evaluate.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { assertClose } from '../support/close.js'

const engine = await openNodeGpu({ allowSoftware: true })
test.after(() => engine.close())

/** What a job adds to one of the engine's counts. */
const counted = async (count, job) => {
  const before = engine.usage()[count]
  return [await job(), engine.usage()[count] - before]
}

test("the transformer's features match PyTorch", async () => {
  const path = fileURLToPath(new URL('../vectors/transformers/narrow-registers', import.meta.url))
  const { input, output } = decodeSafetensors(readFileSync(`${path}-expected.safetensors`)).tensors
  const [images] = await reference.evaluate(({ constant, permute }) => [permute(constant(input), [0, 2, 3, 1])])
  const encoder = { ...encoderOf(await loadModel(path)), batchSize: images.shape[0] }
  assertClose(await embed(engine, encoder, images), output, 1e-4)
})

test('all 10,000 × 1,000 distances match the reference', async () => {
  const [a, b] = [noise('a', [10_000, 8]), noise('b', [1000, 8])]
  const distances = ({ constant, squaredDistances }) => [squaredDistances(constant(a), constant(b))]
  const [[found], [wanted]] = [await engine.evaluate(distances), await reference.evaluate(distances)]
  assert.equal(found.shape, [10_000, 1000])
  assert.is(
    wanted.data.findIndex((distance, at) => !(Math.abs(found.data[at] - distance) <= 1e-6 * distance)),
    -1,
  )
})

test('classifyMany sends a large batch of distances to the engine and a small one not, and decides the same', async () => {
  const prototypes = noise('prototypes', [256, 128])
  const examples = Object.fromEntries(range(256).map((n) => [`class ${n}`, [rowOf(prototypes, n)]]))
  const classifier = unwrap(await enrol(examples))
  const assisted = { ...classifier, runtime: { backend: wasm, engine } }
  for (const [count, passes] of [
    [1024, 1],
    [10, 0],
  ]) {
    const queries = noise('queries', [count, 128])
    const rows = range(count).map((row) => rowOf(queries, row))
    const [found, readbacks] = await counted('readbacks', async () => unwrap(await classifyMany(assisted, rows)))
    const wanted = unwrap(await classifyMany(classifier, rows))
    assert.is(readbacks, passes)
    assert.equal(...[found, wanted].map((decisions) => decisions.map(({ nearest }) => nearest)))
    assertClose(...[found, wanted].map((decisions) => decisions.map(({ score }) => score)), 1e-5)
  }
})

test('enrolling many classes sends its distances to the engine, and fits the same threshold', async () => {
  const shots = noise('shots', [1024, 384])
  const examples = Object.fromEntries(range(512).map((n) => [`class ${n}`, [rowOf(shots, n), rowOf(shots, 512 + n)]]))
  const [found, readbacks] = await counted('readbacks', async () => unwrap(await enrol(examples, { engine })))
  assert.ok(readbacks > 0)
  assertClose(found.threshold.value, unwrap(await enrol(examples)).threshold.value, 1e-5)
})

test('an evaluation gives large episodes to the GPU and small ones not, says so, and measures the same', async () => {
  const items = range(256 * 5)
  const features = {
    ...{ kind: 'features', classes: range(256).map(String), labels: items.map((item) => item % 256) },
    ...{ names: items.map(String), features: noise('features', [items.length, 256]) },
  }
  const evaluated = async (backend, ways) =>
    evaluateMethods(features, { backend, ways, unknownWays: ways, shots: [1], queries: 4, episodes: 1 })
  const [found, wanted] = [await evaluated('gpu', 128), await evaluated('wasm', 128)]
  assert.is(found.backend.heads, 'wasm with gpu (webgpu, software)')
  assertClose(...[found, wanted].map(({ results: [{ accuracy, auroc }] }) => [accuracy.mean, auroc.mean]), 1e-4)
  assert.is((await evaluated('gpu', 5)).backend.heads, 'wasm')
})

test('a short batch is padded to a size that is compiled already, and gives its own rows', async () => {
  const encoder = { ...randomEncoder({ name: 'conv4', channels: 1, widths: [4, 4, 4, 4] }, 16), batchSize: 16 }
  const images = noise('images', [4, 16, 16, 1])
  const whole = await embed(engine, encoder, images)
  const [short, compilations] = await counted('compilations', () => embed(engine, encoder, takeRows(images, [2, 0])))
  assert.equal([short, compilations], [takeRows(whole, [2, 0]), 0])
})

const [SIZE, CLASSES, EACH] = [16, 12, 10]
const pictures = noise('pictures', [CLASSES * EACH, SIZE * SIZE * 3], 0, 100)
const patterns = noise('patterns', [CLASSES, SIZE * SIZE * 3], 0, 150)
const dataset = {
  kind: 'images',
  classes: range(CLASSES).map(String),
  labels: range(CLASSES * EACH).map((item) => item % CLASSES),
  names: range(CLASSES * EACH).map(String),
  pixels: async (items) =>
    Uint8Array.from(items.flatMap((n) => [...rowOf(pictures, n)].map((x, at) => x + rowOf(patterns, n % CLASSES)[at]))),
}

/** Two epochs of five steps in each stage. A shard and an episode are both 12 pictures, so they share their kernels. */
const recipe = {
  method: methodNamed('met'),
  preset: 'paper',
  preprocessing: { size: SIZE },
  settings: {
    ...{ backbone: 'resnet12', widths: '4,4,4,8', pretrainEpochs: 2, batchSize: 24, pretrainRate: 0.02, clip: 2 },
    ...{ epochs: 2, episodes: 5, ways: 2, unknownWays: 2, shots: 2, queries: 2, optimiser: 'sgd', rate: 0.002 },
    ...{ validationEpisodes: 2, classifierWeight: 0.5 },
  },
}

/** The checkpoint after each epoch. */
const checkpointsOn = async (session, resumed) => {
  const workbench = {
    ...{ backend: wasm, session, pause: async () => {} },
    embed: async (items, model, maps) => embedDataset(dataset, items, model, { engine: wasm, maps }),
    measureShards: async (shards) => shards.map((shard) => measureShard(wasm, shard)),
  }
  const checkpoints = []
  const onCheckpoint = async (checkpoint) => void checkpoints.push(checkpoint)
  const split = dataset.classes.map((name) => ({ name, part: 'train' }))
  await train(dataset, split, recipe, workbench, { onCheckpoint }, resumed)
  return checkpoints
}

const throughFile = (checkpoint) => checkpointFromBytes(checkpointToBytes(checkpoint, 'run'), 'run')

/** Of the largest number in each weight or average. */
const TOLERANCE = 1e-3

const assertFollows = (found, wanted) => {
  assert.equal([found.state.steps, wanted.state.steps], [10, 10])
  const [ours, theirs] = [found, wanted].map(({ weights, state }) => ({ ...weights, ...state.averages }))
  assert.equal(Object.keys(ours).sort(), Object.keys(theirs).sort())
  for (const label of Object.keys(theirs)) assertClose(ours[label], theirs[label], TOLERANCE, { label, floor: 0.01 })
  assertClose(...[found, wanted].map(({ history }) => history.map(({ terms }) => terms.loss)), TOLERANCE)
}

let running
const bothRuns = () =>
  (running ??= (async () => [
    await checkpointsOn(),
    ...(await counted('readbacks', () => checkpointsOn(engine.session))),
  ])())

test('ten steps of pre-training and ten episodes of a narrow ResNet-12 follow wasm', async () => {
  const [onWasm, onGpu, readbacks] = await bothRuns()
  for (const stage of ['pretraining', 'episodes']) assertFollows(onGpu[3][stage], onWasm[3][stage])
  // One pass for a step of pre-training, two for an episode, and one to end each epoch.
  assert.is(readbacks, 10 + 2 * 10 + 4)
})

test('a checkpoint goes on from either backend on the other, and an epoch whose device fails is run again', async () => {
  const [onWasm, onGpu] = await bothRuns()
  assertFollows((await checkpointsOn(undefined, throughFile(onGpu[2])))[0].episodes, onWasm[3].episodes)
  let passes = 0
  const failure = new MetError({ _tag: 'GpuFailed', message: 'the GPU was lost' })
  const failingOnce = (work) =>
    engine.session(({ ops, pass }) =>
      work({ ops, pass: (values) => (++passes === 4 ? Promise.reject(failure) : pass(values)) }),
    )
  assertFollows((await checkpointsOn(failingOnce, throughFile(onWasm[2])))[0].episodes, onWasm[3].episodes)
  assert.is(passes, 4 + 11)
})

test.run()
