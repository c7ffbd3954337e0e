import type { Classifier } from './classifier.js'
import type { Input } from './inputs.js'
import { attempt, unwrap } from '../core/failure.js'
import type { Model } from '../core/model.js'
import { classifierFromBytes, type OpenOptions } from './file.js'
import { withNuisances } from '../models/nuisances.js'
import { withOverrides, type ModelOverrides } from '../models/overrides.js'
import { addressOf, addressOfOrigin } from '../models/hub/address.js'
import { browserCache } from '../models/hub/browser-cache.js'
import { fetchFrom, type HubCache } from '../models/hub/fetch-model.js'
import type { HubOptions } from '../models/hub/requests.js'

export const fetchModel = async (name: string, options: ModelOverrides & HubOptions = {}): Promise<Model> =>
  withNuisances(withOverrides(await fetchFrom(browserCache(options), addressOf(name), options), options))

/** `classifierFromBytes`, after fetching the backbone that the file names, if it names one and none is given. */
export const openWith = async <I = Input>(
  cache: HubCache,
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> & HubOptions,
): Promise<Classifier<I>> => {
  const opened = attempt(() => classifierFromBytes(bytes, options))
  const origin = opened._tag === 'Left' ? opened.left.origin : undefined
  const address = origin && addressOfOrigin(origin)
  if (address === undefined) return unwrap(opened)
  return classifierFromBytes(bytes, { ...options, model: await fetchFrom(cache, address, options) })
}

export const fetchClassifier = async <I = Input>(
  bytes: Uint8Array | ArrayBuffer,
  options: OpenOptions<I> & HubOptions = {},
): Promise<Classifier<I>> => openWith(browserCache(options), bytes, options)
