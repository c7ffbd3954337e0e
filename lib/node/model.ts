import { existsSync, readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import { refuse, type Outcome } from '../core/failure.js'
import type { Model, Preprocessing } from '../core/model.js'
import { modelFromBytes, modelFromFile, preprocessingOf } from '../formats/model.js'
import { decodePth, isPth } from '../formats/pth.js'
import { isSafetensors } from '../formats/safetensors.js'
import { readAs } from './files.js'

const SHIPPED = fileURLToPath(new URL('../../models/', import.meta.url))
const EXTENSION = '.safetensors'

/** The names of the models that come with the package. */
export const shippedModels = (): string[] =>
  (existsSync(SHIPPED) ? readdirSync(SHIPPED) : [])
    .filter((file) => file.endsWith(EXTENSION))
    .map((file) => basename(file, EXTENSION))

/** The file that a model's name or path stands for. A folder called `photos` does not hide the model of that name. */
export const modelPath = (nameOrPath: string): string =>
  shippedModels().includes(nameOrPath) && !statSync(nameOrPath, { throwIfNoEntry: false })?.isFile()
    ? join(SHIPPED, nameOrPath + EXTENSION)
    : nameOrPath

const decodeModel = (bytes: Uint8Array): Outcome<Model> => {
  if (isSafetensors(bytes) || bytes.length === 0) return modelFromBytes(bytes)
  if (isPth(bytes)) return pipe(decodePth(bytes), E.chain(modelFromFile))
  return refuse('BadModel', 'it is neither a safetensors file nor a PyTorch checkpoint')
}

const withPreprocessing = (model: Model, overrides: Partial<Preprocessing>): Outcome<Model> => {
  const given = Object.entries(overrides).filter(([, value]) => value !== undefined)
  if (given.length === 0) return E.right(model)
  const [size, mean, std] = (['size', 'mean', 'std'] as const).map(
    (name) => overrides[name] ?? model.preprocessing?.[name],
  )
  if (size === undefined || mean === undefined || std === undefined) {
    return refuse('NoPreprocessing', 'the model has no image size, mean or std of its own, so give all three')
  }
  return pipe(
    preprocessingOf({ ...model.preprocessing, ...Object.fromEntries(given) }),
    E.map((preprocessing) => ({ ...model, preprocessing })),
  )
}

/** Loads a shipped model, a safetensors file or a PyTorch checkpoint. `overrides` replace or supply its preprocessing. */
export const loadModel = async (
  nameOrPath: string,
  overrides: Partial<Preprocessing> = {},
): Promise<Outcome<Model>> => {
  const path = modelPath(nameOrPath)
  if (!existsSync(path)) {
    const message = `cannot read ${path}: no such file, and the shipped models are ${shippedModels().join(', ')}`
    return refuse('Unreadable', message, { path })
  }
  return readAs(path, (bytes) =>
    pipe(
      decodeModel(bytes),
      E.chain((model) => withPreprocessing(model, overrides)),
    ),
  )
}
