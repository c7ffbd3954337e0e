// Whole jobs on the software renderer, beside the same on the CPU. jobs.spec.ts runs this with the driver's environment.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { embed, embedFitted, encoderOf } from '../../lib/vision/backbones/embed.js'
import { reference } from '../../lib/compute/reference/index.js'
import { squaredDistancesOn } from '../../lib/compute/pairs.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { noise, randomEncoder } from '../../lib/bench/inputs.js'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { opsFor } from '../../lib/compute/gpu/ops.js'
import { keyOf } from '../../lib/core/random.js'
import { inferMaps, trainMaps } from '../../lib/vision/backbones/forward.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { MetError } from '../../lib/core/failure.js'
import { rowOf, takeRows } from '../../lib/core/tensor.js'
import { checkpointFromBytes, checkpointToBytes } from '../../lib/lab/training/checkpoint.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { embedDataset } from '../../lib/node/pictures/embed.js'
import { openNodeGpu } from '../../lib/node/gpu.js'
import { loadModel } from '../../lib/node/model.js'
import { measureShard } from '../../lib/lab/training/shard.js'
import { train } from '../../lib/lab/training/train.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { assertClose } from '../support/close.js'
import { picturesOfThreeShapes } from './pictures.js'

const engine = await openNodeGpu({ allowSoftware: true })
test.after(() => engine.close())

/** What a job adds to one of the engine's counts. */
const counted = async (count, job) => {
  const before = engine.usage()[count]
  return [await job(), engine.usage()[count] - before]
}

for (const name of ['narrow-registers', 'narrow-siglip']) {
  const path = fileURLToPath(new URL(`../vectors/transformers/${name}`, import.meta.url))

  test(`the features of ${name} match PyTorch`, async () => {
    const { input, output } = decodeSafetensors(readFileSync(`${path}-expected.safetensors`)).tensors
    const [images] = await reference.evaluate(({ constant, permute }) => [permute(constant(input), [0, 2, 3, 1])])
    assertClose(await embed(engine, encoderOf(await loadModel(path, { precision: 'float32' })), images), output, 1e-4)
  })

  test(`${name} takes pictures of three shapes in one pass, with half floats, and matches wasm`, async () => {
    const [rounded, exact] = [await loadModel(path), await loadModel(path, { precision: 'float32' })].map(encoderOf)
    const fitted = picturesOfThreeShapes(exact)
    const [{ features }, passes] = await counted('readbacks', () => embedFitted(engine, rounded, fitted))
    assert.is(passes, 1)
    // A half float has 11 bits.
    assertClose(features, (await embedFitted(wasm, exact, fitted)).features, 2 ** -10, { floor: 1 })
  })
}

test('10,000 × 1,000 distances go to the device, few do not, and all match wasm', async () => {
  const b = noise('b', [1000, 40])
  for (const rows of [10_000, 10]) {
    const a = noise('a', [rows, 40])
    const [found, readbacks] = await counted('readbacks', () => squaredDistancesOn({ backend: wasm, engine }, a, b))
    const wanted = await squaredDistancesOn({ backend: wasm }, a, b)
    assert.equal([found.shape, readbacks], [[rows, 1000], Number(rows > 10)])
    assert.ok(wanted.data.every((value, at) => Math.abs(found.data[at] - value) <= 1e-5 * Math.abs(value)))
  }
})

test('a weight stays on the device in its packed form alone', async () => {
  const own = await openNodeGpu({ allowSoftware: true, residentBytes: 4 * (64 * 8 + 8) })
  const layer = { weight: noise('weight', [8, 64]), bias: noise('bias', [8]), precision: 'float32' }
  const uploads = []
  for (const _ of range(3)) {
    await own.evaluate(({ constant, dense }) => [dense(constant(noise('x', [1, 64])), layer)])
    uploads.push(own.usage().uploads)
  }
  await own.close()
  assert.equal(uploads, [3, 4, 5])
})

test('maps that are held in parts give the gradients and the features of a ResNet-12 as wasm does', async () => {
  const { backbone, model } = randomEncoder({ name: 'resnet12', channels: 3, widths: [8, 4, 4, 4] }, 16)
  const compute = (ops) => {
    const [weights, images] = [mapNamed(model.weights, ops.constant), noise('images', [6, 16, 16, 3])]
    const objective = (taped, learned) => {
      const { maps } = trainMaps(taped, backbone, learned, taped.constant(images), {
        key: keyOf(1),
        step: 0,
        rate: 0.1,
      })
      return { loss: taped.mul(maps, taped.constant(noise('upstream', taped.shape(maps)))) }
    }
    const { gradients } = differentiate(ops, objective, weights, (name) => name.includes('running'))
    return [inferMaps(ops, backbone, weights, ops.constant(images)), ...Object.values(gradients)]
  }
  // Winograd's points for three pictures in the first block.
  const inParts = compute(opsFor({ wide: true, largestBytes: 3 * 36 * 16 * 8 * 4 }))
  assert.equal(
    inParts[0].parts.map(({ shape }) => shape[0]),
    [3, 3],
  )
  const found = await engine.session(({ pass }) => pass({ read: inParts, keep: [], later: [] }))
  for (const [at, wanted] of (await wasm.evaluate(compute)).entries())
    assertClose(found[at], wanted, 1e-3, { floor: 0.01 })
})

test('a short batch is padded to a size that is compiled already, and gives its own rows', async () => {
  const encoder = randomEncoder({ name: 'conv4', channels: 1, widths: [4, 4, 4, 4] }, 16)
  const four = range(4).map((at) => ({
    ...{ width: 16, height: 16, channels: 1 },
    data: Uint8Array.from(noise(`picture ${at}`, [256], 0, 256).data),
  }))
  const { features: whole } = await embedFitted(engine, encoder, four)
  const [{ features: short }, compilations] = await counted('compilations', () =>
    embedFitted(engine, encoder, [four[2], four[0]]),
  )
  assert.equal([short, compilations], [takeRows(whole, [2, 0]), 0])
})

const [SIZE, CLASSES, EACH] = [16, 16, 10]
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
  const split = dataset.classes.map((name, at) => ({ name, part: at < 12 ? 'train' : 'val' }))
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
