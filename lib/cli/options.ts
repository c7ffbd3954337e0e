import { Option, type Command } from 'commander'
import type { Dataset } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { NO_MODEL, PRESET_NAMES, type Model, type PresetName } from '../core/model.js'
import { PRECISIONS, type Precision } from '../core/ops.js'
import type { HubOptions } from '../models/hub/requests.js'
import { BACKEND_NAMES } from '../node/engine.js'
import { hubFolder } from '../node/hub-settings.js'
import { loadModel, modelNames } from '../node/model.js'
import { anyNumber, count, listOf, positiveNumber } from './arguments.js'
import { withProgress } from './terminal.js'

export interface ModelOptions {
  readonly model?: string
  readonly preset?: PresetName
  readonly imageSize?: number
  readonly mean?: readonly number[]
  readonly std?: readonly number[]
  readonly precision?: Precision
}

export interface BackendOptions {
  readonly backend: (typeof BACKEND_NAMES)[number]
  readonly threads?: number
}

export const withModelOptions = (command: Command): Command =>
  command
    .option(
      '--model <model>',
      `${modelNames().join(', ')}, hf:OWNER/NAME[@REVISION], a folder in the hub's layout, or a safetensors or .pth file`,
    )
    .addOption(
      new Option('--preset <preset>', "the reading of the method (default: the model's own)").choices(PRESET_NAMES),
    )
    .option('--image-size <pixels>', "the side that pictures are resized to, in place of the model's own", count)
    .option('--mean <values>', 'subtracted from pixel / 255, one value for each channel', listOf(anyNumber))
    .option('--std <values>', 'then divided by, one value for each channel', listOf(positiveNumber))
    .addOption(
      new Option('--precision <precision>', "of a transformer's products (default: int16)").choices(PRECISIONS),
    )

export const withBackendOptions = (command: Command): Command =>
  command
    .addOption(new Option('--backend <backend>', 'what computes').choices(BACKEND_NAMES).default('auto'))
    .option('--threads <count>', 'the most worker threads (default: one for each core)', count)

/** Runs `load` with a bar for any download that it makes. */
export const withDownload = <A>(name: string, load: (options: HubOptions) => Promise<A>): Promise<A> =>
  withProgress('downloading (kB)', ({ onProgress, onWarning }) => {
    let isAnnounced = false
    return load({
      onWarning,
      onProgress: (done, total) => {
        if (!isAnnounced) console.error(`met: downloading ${name} into ${hubFolder()}, once`)
        isAnnounced = true
        onProgress?.(Math.round(done / 1000), Math.round(total / 1000))
      },
    })
  })

/** The model that the flags of `withModelOptions` ask for; `NO_MODEL` without `--model`. */
export const modelFrom = async ({
  model,
  preset,
  imageSize: size,
  mean,
  std,
  precision,
}: ModelOptions): Promise<Model> => {
  if (model === undefined && (size ?? mean ?? std ?? precision) !== undefined) {
    fail('NoModel', '--image-size, --mean, --std and --precision describe a model, so they need --model')
  }
  const loaded =
    model === undefined
      ? NO_MODEL
      : await withDownload(model, (hub) => loadModel(model, { size, mean, std, precision, ...hub }))

  return preset === undefined ? loaded : { ...loaded, preset }
}

const MODEL_FOR_PICTURES = 'siglip2-base'

/** `modelFrom`, with a default for pictures. */
export const modelFor = ({ kind }: Dataset, options: ModelOptions): Promise<Model> => {
  if (kind === 'features' || options.model !== undefined) return modelFrom(options)
  console.error(`met: using the model ${MODEL_FOR_PICTURES}, which is for photographs; --model chooses another`)
  return modelFrom({ ...options, model: MODEL_FOR_PICTURES })
}
