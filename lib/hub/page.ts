import type { Classifier } from '../classifier/classifier.js'
import type { Input } from '../classifier/inputs.js'
import { attemptAsync, unwrap, type Outcome } from '../core/failure.js'
import type { Model } from '../core/model.js'
import type { OpenOptions } from '../formats/classifier.js'
import { withOverrides, type ModelOverrides } from '../formats/overrides.js'
import { addressOf } from './address.js'
import { browserCache } from './browser-cache.js'
import { fetchFrom, openWith } from './fetch-model.js'
import type { HubOptions } from './requests.js'

export interface PageHubOptions extends HubOptions {
  /** Hears that a download could not be cached. The default is `console.warn`. */
  readonly onWarning?: (message: string) => void
}

/**
 * Loads `dinov2-small` or `hf:OWNER/NAME[@REVISION]`.
 * @example
 * const model = unwrap(await loadModel('dinov2-small', { onProgress: (done, total) => (bar.value = done / total) }))
 */
export const fetchModel = (name: string, options: ModelOverrides & PageHubOptions = {}): Promise<Outcome<Model>> =>
  attemptAsync(async () => {
    const model = await fetchFrom(browserCache(options.onWarning ?? console.warn), addressOf(name), options)
    return unwrap(withOverrides(unwrap(model), options))
  })

/** `classifierFromBytes`, with the backbone that the file names fetched for it. */
export const fetchClassifier = <I = Input>(
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> & PageHubOptions = {},
): Promise<Outcome<Classifier<I>>> => openWith(browserCache(options.onWarning ?? console.warn), bytes, options)
