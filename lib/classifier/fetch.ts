import type { Classifier } from './classifier.js'
import type { Input } from './inputs.js'
import { attemptAsync, unwrap, type Outcome } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { classifierFromBytes, type OpenOptions } from './file.js'
import { withOverrides, type ModelOverrides } from '../models/overrides.js'
import { addressOf, addressOfOrigin } from '../models/hub/address.js'
import { browserCache } from '../models/hub/browser-cache.js'
import { fetchFrom, type HubCache } from '../models/hub/fetch-model.js'
import type { HubOptions } from '../models/hub/requests.js'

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

/** `classifierFromBytes`, after fetching the backbone that the file names, if it names one and none is given. */
export const openWith = async <I = Input>(
  cache: HubCache,
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> & HubOptions,
): Promise<Outcome<Classifier<I>>> => {
  const opened = classifierFromBytes(bytes, options)
  const origin = opened._tag === 'Left' ? opened.left.origin : undefined
  const address = origin && addressOfOrigin(origin)
  if (address === undefined) return opened
  const model = await fetchFrom(cache, address, options)
  return model._tag === 'Left' ? model : classifierFromBytes(bytes, { ...options, model: model.right })
}

/** `classifierFromBytes`, with the backbone that the file names fetched for it. */
export const fetchClassifier = <I = Input>(
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> & PageHubOptions = {},
): Promise<Outcome<Classifier<I>>> => openWith(browserCache(options.onWarning ?? console.warn), bytes, options)
