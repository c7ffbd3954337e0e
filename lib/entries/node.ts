/**
 * Files and threads: models, pictures, data sets and saved classifiers on disk, and the choice of backend by name.
 * @module meta-evidential-transformer/node
 */
export {
  addFiles,
  calibrateFiles,
  classifyFiles,
  enrolFiles,
  loadClassifier,
  saveClassifier,
  type Data,
  type FileDecision,
  type FileOptions,
  type Queries,
} from '../node/classifier.js'
export { openDataset } from '../node/dataset.js'
export { embedDataset, type Embedding, type EmbedOptions } from '../node/embed.js'
export { openEngine, type BackendName, type Engines } from '../node/engine.js'
export type { Annotations, DataOptions, Expected } from '../core/dataset.js'
export type { ModelOverrides } from '../formats/overrides.js'
export type { HubOptions } from '../hub/requests.js'
export { loadModel, shippedModels } from '../node/model.js'
export { decodePicture, readPicture } from '../node/picture.js'
export { loadSplit } from '../node/split.js'
export * from '../workflows/index.js'
