// The hub as the studio's page sees it. Going through here, the page works offline and behind a mirror with no CORS.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { ReadableStream } from 'node:stream/web'
import { LIMITS } from '../core/limits.js'
import { REPOSITORY, REVISION } from '../models/model-file.js'
import { CONFIG_FILE, PREPROCESSOR_FILE, WEIGHTS_FILE } from '../models/pretrained.js'
import { PINNED_MODELS } from '../models/hub/address.js'
import { describe, urlOf, type HubFile, type HubOptions } from '../models/hub/requests.js'
import { diskCache, withEnvironment } from './hub-cache.js'

const fileAt = (path: string): HubFile | undefined => {
  const [, repository = '', encoded = '', name = ''] = /^(.+)\/resolve\/([^/]+)\/([^/]+)$/.exec(path) ?? []
  const revision = encoded.replaceAll('%2F', '/').replaceAll('%2B', '+')
  const isModelFile = [CONFIG_FILE, PREPROCESSOR_FILE, WEIGHTS_FILE].includes(name)
  return isModelFile && REPOSITORY.test(repository) && REVISION.test(revision)
    ? { repository, revision, name, mostBytes: LIMITS.fileBytes }
    : undefined
}

/** Every user of this machine can reach the server, so it gives out no cached model but those that are public. */
const cachedCopy = async (file: HubFile): Promise<Uint8Array | undefined> => {
  const pinned = [...PINNED_MODELS.values()].find(
    ({ repository, revision }) => repository === file.repository && revision === file.revision,
  )
  const kept = pinned && diskCache.obtain({ ...file, sha256: pinned.hashes[file.name] }, { offline: true })
  return (await kept?.catch(() => undefined))?.bytes
}

/** Answers with a model's file from the cache on disk, or else passes it on from the hub, with no token. */
export const relayHub = async (
  path: string,
  { method }: IncomingMessage,
  response: ServerResponse,
): Promise<unknown> => {
  const file = fileAt(path)
  if (file === undefined) return response.writeHead(404).end()
  const { endpoint, offline } = withEnvironment<HubOptions>({})
  if (method === 'HEAD') {
    // The page asks which commit a branch stands at, so that the files which it exports name that commit.
    const { commit } = offline ? {} : await describe(file, { endpoint })
    return response.writeHead(200, commit ? { 'x-repo-commit': commit } : {}).end()
  }
  const bytes = await cachedCopy(file)
  if (bytes) return response.writeHead(200, { 'content-length': bytes.length }).end(bytes)

  const request = { headers: { 'accept-encoding': 'identity' } }
  const remote = offline ? undefined : await fetch(urlOf(file, { endpoint }), request).catch(() => undefined)
  if (!remote?.ok || !remote.body) return response.writeHead(remote?.status ?? 502).end()
  const length = remote.headers.has('content-encoding') ? null : remote.headers.get('content-length')
  response.writeHead(200, length === null ? {} : { 'content-length': length })
  return pipeline(Readable.fromWeb(remote.body as ReadableStream), response)
}
