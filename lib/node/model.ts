import { existsSync, readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fail } from '../core/failure.js'
import { within } from '../core/messages.js'
import type { Watch } from '../core/progress.js'
import type { Model } from '../core/model.js'
import { withStandardNames } from '../models/checkpoint-names.js'
import { modelFromFile } from '../models/model-file.js'
import { withNuisances } from '../models/nuisances.js'
import { withOverrides, type ModelOverrides } from '../models/overrides.js'
import { CONFIG_FILE, WEIGHTS_FILE } from '../models/pretrained.js'
import { decodeSafetensors, isSafetensors, type TensorFile } from '../models/safetensors.js'
import { addressOf, isHubName, PINNED_MODELS } from '../models/hub/address.js'
import { assembleModel, fetchFrom } from '../models/hub/fetch-model.js'
import { NO_WEIGHTS, type HubOptions } from '../models/hub/requests.js'
import { readChecked } from './data/heads.js'
import { sha256 } from './files.js'
import { diskCache, readModelFile } from './hub-cache.js'
import { withEnvironment } from './hub-settings.js'

const SHIPPED = fileURLToPath(new URL('../../models/', import.meta.url))
const EXTENSION = '.safetensors'

/** The names of the models that come with the package. */
export const shippedModels = (): string[] =>
  (existsSync(SHIPPED) ? readdirSync(SHIPPED) : [])
    .filter((file) => file.endsWith(EXTENSION))
    .map((file) => basename(file, EXTENSION))

/** Every name that stands for a model. */
export const modelNames = (): string[] => [...PINNED_MODELS.keys(), ...shippedModels()]

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile()

/** The file that a model's name or path stands for. A folder called `photos` does not hide the model of that name. */
export const modelPath = (nameOrPath: string): string =>
  shippedModels().includes(nameOrPath) && !isFile(nameOrPath) ? join(SHIPPED, nameOrPath + EXTENSION) : nameOrPath

const decodeWeights = async (bytes: Uint8Array): Promise<TensorFile> => {
  if (isSafetensors(bytes) || bytes.length === 0) return decodeSafetensors(bytes)
  const { decodePth, isPth } = await import('../models/pth.js')
  return isPth(bytes) ? decodePth(bytes) : fail('BadModel', 'it is neither a safetensors file nor a PyTorch checkpoint')
}

const decodeModel = async (bytes: Uint8Array, watch: Watch): Promise<Model> =>
  modelFromFile(withStandardNames(await decodeWeights(bytes)), undefined, watch)

const fromFolder = (folder: string): Promise<Model> =>
  assembleModel(async (file) => {
    const path = join(folder, file.name)
    if (file.name === WEIGHTS_FILE && !existsSync(path)) fail('UnsupportedModel', NO_WEIGHTS)
    const bytes = await readModelFile(path, file)
    return { bytes, sha256: sha256(bytes) }
  })

const findModel = async (name: string, options: HubOptions): Promise<Model> => {
  const path = modelPath(name)
  if (isFile(join(path, CONFIG_FILE))) return await within(path, async () => fromFolder(path))
  if (isHubName(name) && !isFile(path)) return await fetchFrom(diskCache, addressOf(name), withEnvironment(options))
  if (existsSync(path) && !statSync(path).isDirectory())
    return await within(path, async () => decodeModel(await readChecked(path), options))
  const fault = existsSync(path) ? `the folder has no ${CONFIG_FILE}` : 'no such file'
  const names = `${modelNames().join(', ')} and hf:OWNER/NAME`
  return fail('Unreadable', `cannot read ${path}: ${fault}, and the models with names are ${names}`, { path })
}

/**
 * Loads a named model, `hf:OWNER/NAME[@REVISION]`, a folder in the hub's layout, a safetensors file or
 * a PyTorch checkpoint. A model from the hub is downloaded once. `options` can replace or supply its preprocessing.
 */
export const loadModel = async (nameOrPath: string, options: ModelOverrides & HubOptions = {}): Promise<Model> => {
  const model = await findModel(nameOrPath, options)
  return within(nameOrPath, () => withNuisances(withOverrides(model, options)))
}
