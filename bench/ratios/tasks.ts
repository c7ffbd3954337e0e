// The work that the ratios time. It is the built package, since tsx adds a cost to every closure.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import sharp from 'sharp'
import { wasm } from '../../dist/compute/wasm/index.js'
import { fullBackbone, noise, randomEncoder, randomHead } from '../../dist/bench/inputs.js'
import { DEFAULT_SIZES } from '../../dist/bench/operations.js'
import { range } from '../../dist/core/collections.js'
import type { Episode } from '../../dist/core/episode.js'
import type { Model } from '../../dist/core/model.js'
import { rowOf, type Tensor } from '../../dist/core/tensor.js'
import { predictEpisodes } from '../../dist/lab/evaluation/predict.js'
import { classifyMany, enrol, unwrap } from '../../dist/entries/index.js'
import { openDataset } from '../../dist/node/data/dataset.js'
import { embedDataset } from '../../dist/node/pictures/embed.js'
import { methodNamed } from '../../dist/lab/baselines/methods.js'
import type { Workload } from '../workloads.js'
import { randomEpisode } from './episode.js'

const FILES = 100

/** The decoder has threads of its own, so only with decoded pictures does one thread mean one core. */
export type Input = 'PNG files' | 'decoded pictures'

/** Embeds `count` pictures, with the start of any worker threads included. */
export const embedding = async (
  { backbone, size }: Workload,
  input: Input,
): Promise<(count: number, threads: number) => Promise<Tensor>> => {
  const folder = mkdtempSync(join(tmpdir(), 'met-bench-'))
  process.on('exit', () => rmSync(folder, { recursive: true }))
  mkdirSync(join(folder, 'noise'))
  for (const file of range(FILES)) {
    const pixels = Uint8Array.from(noise(`picture ${file}`, [size, size, 3], 0, 256).data)
    await sharp(pixels, { raw: { width: size, height: size, channels: 3 } }).toFile(
      join(folder, 'noise', `${file}.png`),
    )
  }
  const dataset = await openDataset(folder)
  const { model } = randomEncoder(fullBackbone(backbone), size)
  return async (count, threads) => {
    const items = range(count).map((item) => item % FILES)
    const keepPixels = input === 'decoded pictures'
    return (await embedDataset(dataset, items, model, { engine: wasm, threads, keepPixels, cache: false })).features
  }
}

/** As many features as miniImageNet's test classes have images. */
const ROWS = 12_000

export interface Evaluation {
  readonly model: Model
  readonly features: Tensor
  readonly episodes: readonly Episode[]
  /** The scores of the first `count` episodes. */
  readonly score: (count: number) => readonly { readonly scores: ArrayLike<number> }[]
}

/** Episodes of 5 ways, 5 shots and 150 queries, at d = 640. */
export const evaluation = (most: number): Evaluation => {
  const [model, features] = [randomHead(DEFAULT_SIZES.width), noise('features', [ROWS, DEFAULT_SIZES.width])]
  const episodes = range(most).map((index) => randomEpisode(DEFAULT_SIZES, ROWS, index))
  const score: Evaluation['score'] = (count) =>
    predictEpisodes(wasm, methodNamed('met'), model, { features }, episodes.slice(0, count))
  return { model, features, episodes, score }
}

/** Classifies `count` feature vectors with a classifier of 5 classes and 5 examples each, at d = 640. */
export const classifying = async (): Promise<(count: number) => Promise<unknown>> => {
  const { ways, shots, width } = DEFAULT_SIZES
  const features = noise('features', [1000, width])
  const rows = range(1000).map((row) => rowOf(features, row))
  const examples = range(ways).map((n) => [`${n}`, rows.slice(n * shots, (n + 1) * shots)] as const)
  const classifier = unwrap(await enrol(examples, { model: randomHead(width) }))
  return async (count) =>
    unwrap(
      await classifyMany(
        classifier,
        range(count).map((at) => rows[at % rows.length]),
      ),
    )
}
