import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fullBackbone, noise, randomEncoder } from '../../lib/bench/inputs.js'
import type { GpuEngine } from '../../lib/compute/gpu/engine.js'
import { squaredDistancesOn } from '../../lib/compute/pairs.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import type { Engine } from '../../lib/core/backend.js'
import { chunksOf, range, type Named } from '../../lib/core/collections.js'
import type { FeatureSet } from '../../lib/core/dataset.js'
import { concatRows, type Tensor } from '../../lib/core/tensor.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { loadModel } from '../../lib/node/model.js'
import { embedFitted, encoderOf, standardise } from '../../lib/vision/backbones/embed.js'
import type { Encoder, TrainableEncoder } from '../../lib/vision/backbones/embed.js'
import { fitPicture } from '../../lib/vision/pictures/prepare.js'
import { waves } from '../peers/workloads.js'
import { writePictures } from './files.js'
import { STEPS, trainingOn } from './training.js'

/** Takes its input from the host's memory, and brings its result back. */
export type Run = () => Promise<ArrayLike<number>>

interface Workload {
  /** The pictures or queries of one run. */
  readonly rows: number
  readonly ours: (engine: Engine) => Run
  readonly peers?: Named<() => Promise<Run>>
}

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))
const [TFJS, ONNX] = ['tfjs webgpu', 'onnxruntime-node webgpu']
const [tfjs, onnx] = [() => import('./tensorflow.js'), () => import('./onnx-runtime.js')]

const STAND_INS = { 'dinov2-small': 'narrow-registers', 'siglip2-base': 'narrow-siglip' }
type Transformer = keyof typeof STAND_INS

const modelFor = (name: Transformer, tiny: boolean): string =>
  tiny ? here(`../../spec/vectors/transformers/${STAND_INS[name]}`) : name

const resnet12 = (tiny: boolean): TrainableEncoder =>
  randomEncoder({ ...fullBackbone('resnet12'), ...(tiny && { widths: [4, 4, 4, 4] }) }, tiny ? 16 : 84)

/** Square pictures, which are all that the peers' graphs take. The peers are given them already standardised. */
const inference = (encoder: Encoder, rows: number): Workload => {
  const { preprocessing } = encoder
  const pictures = range(rows, 2 * preprocessing.size).map((side) => fitPicture(waves(side, side), preprocessing))
  const images = standardise(Buffer.concat(pictures.map(({ data }) => data)), preprocessing)
  return {
    rows,
    ours: (engine) => async () => {
      const parts: Tensor[] = []
      for (const batch of chunksOf(pictures, engine.isDevice ? rows : encoder.batchSize)) {
        parts.push((await embedFitted(engine, encoder, batch)).features)
      }
      return concatRows(parts).data
    },
    peers: {
      [TFJS]: async () => (await tfjs()).inference(encoder, images),
      [ONNX]: async () => (await onnx()).inference(encoder, images),
    },
  }
}

const transformer = (name: Transformer) => async (tiny: boolean) =>
  inference(encoderOf(await loadModel(modelFor(name, tiny))), tiny ? 4 : 16)

const training = async (tiny: boolean): Promise<Workload> => {
  const [encoder, count] = [resnet12(tiny), tiny ? 4 : 32]
  const images = noise('images', [count, encoder.preprocessing.size, encoder.preprocessing.size, 3])
  return {
    rows: count * STEPS,
    ours: (engine) => trainingOn((engine as Partial<GpuEngine>).session, encoder, images),
    peers: { [TFJS]: async () => (await tfjs()).training(encoder, images) },
  }
}

const distances = async (tiny: boolean): Promise<Workload> => {
  const [rows, others, d] = tiny ? [1000, 1000, 40] : [10_000, 1000, 768]
  const [a, b] = [noise('queries', [rows, d]), noise('prototypes', [others, d])]
  return {
    rows,
    ours: (engine) => async () => (await squaredDistancesOn({ backend: wasm, engine }, a, b)).data,
    peers: { [TFJS]: async () => (await tfjs()).distances(a, b), [ONNX]: async () => (await onnx()).distances(a, b) },
  }
}

const met = (engine: Engine, ...words: string[]): string =>
  execFileSync(process.execPath, [here('../../bin/met.js'), ...words, '--backend', engine.isDevice ? 'gpu' : 'wasm'], {
    encoding: 'utf8',
    stdio: 'pipe',
  })

/** A whole command on JPEGs of mixed shapes, with its start. Here wasm has all the CPU's threads. */
const fromFiles =
  (name: Transformer, command: (photographs: string, model: string, out: string) => Workload['ours']) =>
  async (tiny: boolean): Promise<Workload> => {
    const scratch = mkdtempSync(join(tmpdir(), 'met-bench-'))
    process.on('exit', () => rmSync(scratch, { recursive: true }))
    const [each, width] = tiny ? [2, 64] : [128, 1024]
    const photographs = await writePictures(join(scratch, 'photographs'), 2, each, width)
    return { rows: 2 * each, ours: command(photographs, modelFor(name, tiny), join(scratch, 'out')) }
  }

const embedding = fromFiles('siglip2-base', (photographs, model, out) => (engine) => async () => {
  met(engine, 'embed', photographs, '--model', model, '--out', `${out}.npz`)
  return ((await openDataset(`${out}.npz`)) as FeatureSet).features.data
})

const classifying = fromFiles('dinov2-small', (photographs, model, out) => {
  met(wasm, 'enrol', photographs, '--model', model, '--metric', 'euclidean', '--out', `${out}.met`)
  return (engine) => async () => {
    const printed = met(engine, 'classify', `${out}.met`, photographs, '--json')
    return (JSON.parse(printed) as { results: { score: number }[] }).results.map(({ score }) => score)
  }
})

export const WORKLOADS: Named<(tiny: boolean) => Promise<Workload>> = {
  'resnet12-84': async (tiny) => inference(resnet12(tiny), tiny ? 4 : 64),
  'dinov2-small-224': transformer('dinov2-small'),
  'siglip2-base-224': transformer('siglip2-base'),
  'training-step': training,
  distances,
  'met-embed': embedding,
  'met-classify': classifying,
}
