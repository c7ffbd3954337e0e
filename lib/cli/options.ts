import { Option, type Command } from 'commander'
import type { Annotations, Dataset } from '../core/dataset.js'
import { refuse, unwrap } from '../core/failure.js'
import { NO_MODEL, PRESET_NAMES, type Model, type PresetName } from '../core/model.js'
import { openDataset } from '../node/dataset.js'
import { BACKEND_NAMES } from '../node/engine.js'
import { loadModel, shippedModels } from '../node/model.js'
import { anyNumber, count, listOf, positiveNumber } from './arguments.js'
import { warn } from './terminal.js'

export interface ModelOptions {
  readonly model?: string
  readonly preset?: PresetName
  readonly imageSize?: number
  readonly mean?: readonly number[]
  readonly std?: readonly number[]
}

export interface BackendOptions {
  readonly backend: (typeof BACKEND_NAMES)[number]
  readonly threads?: number
}

export const withModelOptions = (command: Command): Command =>
  command
    .option('--model <model>', `a safetensors or .pth file, or a shipped model: ${shippedModels().join(', ')}`)
    .addOption(
      new Option('--preset <preset>', "the reading of the method (default: the model's own)").choices(PRESET_NAMES),
    )
    .option('--image-size <pixels>', 'the side that pictures are resized to, for a checkpoint without metadata', count)
    .option('--mean <values>', 'subtracted from pixel / 255, one value for each channel', listOf(anyNumber))
    .option('--std <values>', 'then divided by, one value for each channel', listOf(positiveNumber))

export const withBackendOptions = (command: Command): Command =>
  command
    .addOption(new Option('--backend <backend>', 'what computes').choices(BACKEND_NAMES).default('auto'))
    .option('--threads <count>', 'the most worker threads (default: one for each core)', count)

/** The model that the flags of `withModelOptions` ask for; `NO_MODEL` without `--model`. */
export const modelFrom = async ({ model, preset, imageSize: size, mean, std }: ModelOptions): Promise<Model> => {
  if (model === undefined && (size ?? mean ?? std) !== undefined) {
    unwrap(refuse('NoModel', '--image-size, --mean and --std describe a model, so they need --model'))
  }
  const loaded = model === undefined ? NO_MODEL : unwrap(await loadModel(model, { size, mean, std }))
  return preset === undefined ? loaded : { ...loaded, preset }
}

/** A command's labelled data, after a warning for anything in it that is left out. */
export const datasetFrom = async (path: string): Promise<Dataset & Annotations> => {
  const dataset = unwrap(await openDataset(path))
  dataset.warnings?.forEach(warn)
  return dataset
}
