// The hub as the studio's page sees it. Going through here, the page works offline and behind a mirror with no CORS.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { ReadableStream } from 'node:stream/web'
import { LIMITS } from '../core/limits.js'
import { PINNED_MODELS } from '../models/hub/address.js'
import { urlOf, type HubOptions, type Place } from '../models/hub/requests.js'
import { REPOSITORY, REVISION } from '../models/model-file.js'
import { CONFIG_FILE, PREPROCESSOR_FILE, WEIGHTS_FILE } from '../models/pretrained.js'
import { diskCache } from './hub-cache.js'
import { withEnvironment } from './hub-settings.js'

/** The page learns from these which commit a branch stands at, how far it has got, and why it must wait or stop. */
const PASSED_ON = ['x-repo-commit', 'content-length', 'content-range', 'retry-after', 'ratelimit', 'x-error-message']

const placeAt = (path: string): Place | undefined => {
  const [, repository = '', encoded = '', name = ''] = /^(.+)\/resolve\/([^/]+)\/([^/]+)$/.exec(path) ?? []
  const revision = encoded.replaceAll('%2F', '/').replaceAll('%2B', '+')
  const isModelFile = [CONFIG_FILE, PREPROCESSOR_FILE, WEIGHTS_FILE].includes(name)
  return isModelFile && REPOSITORY.test(repository) && REVISION.test(revision)
    ? { repository, revision, name }
    : undefined
}

/** Every user of this machine can reach the server, so it gives out no cached model but those that are public. */
const cachedCopy = async (place: Place): Promise<Uint8Array | undefined> => {
  const pinned = [...PINNED_MODELS.values()].find(
    ({ repository, revision }) => repository === place.repository && revision === place.revision,
  )
  if (pinned === undefined) return undefined
  const isTower = pinned.isTower && place.name === WEIGHTS_FILE
  const file = { ...place, isTower, sha256: pinned.hashes[place.name], mostBytes: LIMITS.fileBytes, decode: () => {} }
  return (await diskCache.obtain(file, { offline: true }).catch(() => undefined))?.bytes
}

/** Answers with a model's file from the cache on disk, or else passes it on from the hub, with no token. */
export const relayHub = async (path: string, request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
  const place = placeAt(path)
  if (place === undefined) return response.writeHead(404).end()
  const { range } = request.headers
  const bytes = await cachedCopy(place)
  if (bytes) {
    const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(range ?? '') ?? []
    const part = bytes.subarray(Number(first ?? 0), last ? Number(last) + 1 : undefined)
    return response.writeHead(first ? 206 : 200, { 'content-length': part.length }).end(part)
  }
  const options = withEnvironment<HubOptions>({})
  const init = { headers: { 'accept-encoding': 'identity', ...(range && { range }) } }
  const remote = options.offline ? undefined : await options.fetch?.(urlOf(place, options), init).catch(() => undefined)

  if (!remote?.body || (remote.ok && remote.headers.get('content-type')?.startsWith('text/html')))
    return response.writeHead(502).end()
  const isEncoded = remote.headers.has('content-encoding')
  const headers = [...remote.headers].filter(
    ([name]) => PASSED_ON.includes(name) && !(isEncoded && /length/.test(name)),
  )
  response.writeHead(remote.status, { ...Object.fromEntries(headers), 'content-type': 'application/octet-stream' })
  return pipeline(Readable.fromWeb(remote.body as ReadableStream), response)
}
