/**
 * Pretrained backbones from the Hugging Face hub, for pages and workers. They are downloaded once and kept with the
 * Cache API. In Node, `loadModel` and `loadClassifier` of the `node` entry do the same with a folder.
 * @module meta-evidential-transformer/hub
 */
import * as fetching from '../classifier/fetch.js'
import { asOutcomeAsync } from '../core/public-call.js'

export type { ModelOverrides } from '../models/overrides.js'
export type { HubOptions } from '../models/hub/requests.js'

/** `classifierFromBytes`, with the backbone that the file names fetched for it. */
export const fetchClassifier = /* @__PURE__ */ asOutcomeAsync(fetching.fetchClassifier)

/**
 * Loads `siglip2-base`, `dinov2-small` or `hf:OWNER/NAME[@REVISION]`.
 * @example
 * const model = unwrap(await loadModel('dinov2-small', { onProgress: (done, total) => (bar.value = done / total) }))
 */
export const loadModel = /* @__PURE__ */ asOutcomeAsync(fetching.fetchModel)
