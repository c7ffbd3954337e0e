/**
 * Pretrained backbones from the Hugging Face hub, for pages and workers. They are downloaded once and kept with the
 * Cache API. In Node, `loadModel` and `loadClassifier` of the `node` entry do the same with a folder.
 * @module meta-evidential-transformer/hub
 */
export { fetchClassifier, fetchModel as loadModel, type PageHubOptions } from '../classifier/fetch.js'
export type { ModelOverrides } from '../models/overrides.js'
export type { HubOptions } from '../models/hub/requests.js'
