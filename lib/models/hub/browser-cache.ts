import { fail } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { WEIGHTS_FILE } from '../pretrained.js'
import { isCommit } from './address.js'
import { checkSound, download, isSound, type Hashed, type HubFile } from './download.js'
import type { HubCache } from './fetch-model.js'
import { urlOf, type HubOptions, type Place } from './requests.js'

const CACHE_NAME = 'meta-evidential-transformer'

/** A download is kept in pieces of this size as it arrives, so that a page which is closed loses less than one. */
const PIECE_BYTES = 2 ** 23

const hashed = async (blob: Blob): Promise<Hashed> => {
  const bytes = new Uint8Array(await blob.arrayBuffer())
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
  return { bytes, sha256: Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('') }
}

/** A file has one key whichever mirror it came from. */
const keyOf = (place: Place): string => urlOf(place, {})
const pieceKey = (place: Place, index: number): string => `${keyOf(place)}.${index}`

/** Runs `work` when no other tab or worker of this site is at work on the same key. */
const alone = <A>(key: string, work: () => Promise<A>): Promise<A> =>
  globalThis.navigator?.locks ? (navigator.locks.request(key, work) as Promise<A>) : work()

/** Where the cache is full or forbidden, as in some private windows, it holds nothing. */
const inCache = async <A>(use: (cache: Cache) => Promise<A>): Promise<A | undefined> => {
  try {
    return await use(await caches.open(CACHE_NAME))
  } catch {
    return undefined
  }
}

const get = (key: string): Promise<Blob | undefined> => inCache(async (cache) => (await cache.match(key))?.blob())

const put = async (key: string, body: BodyInit): Promise<boolean> =>
  (await inCache((cache) => cache.put(key, new Response(body)).then(() => true))) ?? false

/** All of a file, going on from the pieces that an earlier download left, which it then removes. */
const received = async (file: HubFile, options: HubOptions): Promise<Blob> => {
  // A branch may move between two visits.
  const canResume = isCommit(file.revision)
  const pieces: Blob[] = []
  for (let piece; canResume && (piece = await get(pieceKey(file, pieces.length)));) pieces.push(piece)
  let [parts, size] = [[] as BlobPart[], 0]
  const endPiece = async (): Promise<void> => {
    const piece = new Blob(parts)
    if (canResume && size > 0) await put(pieceKey(file, pieces.length), piece)
    pieces.push(piece)
    ;[parts, size] = [[], 0]
  }
  try {
    for await (const part of download(file, new Blob(pieces).size, options)) {
      parts.push(part as BlobPart)
      if ((size += part.length) >= PIECE_BYTES) await endPiece()
    }
  } finally {
    await endPiece()
  }
  await Promise.all(pieces.map((_, index) => inCache((cache) => cache.delete(pieceKey(file, index)))))
  return new Blob(pieces)
}

export const browserCache = ({ onWarning }: Watch): HubCache => ({
  recall: async (repository, revision) =>
    (await (await get(keyOf({ repository, revision, name: '.commit' })))?.text()) ??
    ((await get(keyOf({ repository, revision, name: WEIGHTS_FILE }))) && revision),
  remember: async (repository, revision, commit) =>
    void (await put(keyOf({ repository, revision, name: '.commit' }), commit)),
  obtain: (file, options) =>
    alone(keyOf(file), async () => {
      if (globalThis.crypto?.subtle === undefined)
        fail('DownloadFailed', 'a download cannot be checked on this page: serve it over HTTPS, or from localhost')
      const copy = await get(keyOf(file))
      const kept = copy && (await hashed(copy))
      if (kept && isSound(file, kept)) return kept
      const blob = await received(file, options)
      const fresh = await hashed(blob)
      checkSound(file, fresh)
      const message = `${file.name} cannot be cached, so it will be downloaded again: free some storage`
      if (!(await put(keyOf(file), blob))) onWarning?.({ _tag: 'NotCached', message })
      return fresh
    }),
})
