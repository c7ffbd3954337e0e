/**
 * Files and threads: models, pictures, data sets and saved classifiers on disk, and the choice of backend by name.
 * @module meta-evidential-transformer/node
 */
export {
  calibrateFiles,
  classifyFiles,
  enrolFiles,
  loadClassifier,
  saveClassifier,
  type Data,
  type FileDecision,
  type FileOptions,
} from './io/node/classifier.js'
export { openDataset } from './io/node/dataset.js'
export { embedDataset, type Embedding, type EmbedOptions } from './io/node/embed.js'
export { openEngine, type BackendName, type Engines } from './io/node/engine.js'
export type { Annotations } from './core/dataset.js'
export { loadModel, shippedModels } from './io/node/model.js'
export { decodePicture, readPicture } from './io/node/picture.js'
export { loadSplit } from './io/node/split.js'
export { trainToFile, type TrainOptions } from './io/node/train.js'
