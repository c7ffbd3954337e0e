import type { Watch } from '../../core/progress.js'
import { fail } from '../../core/failure.js'
import { WEIGHTS_FILE } from '../pretrained.js'
import type { Hashed, HubCache } from './fetch-model.js'
import { checkDownload, download, urlOf, type HubFile } from './requests.js'

const CACHE_NAME = 'meta-evidential-transformer'

const hashed = async (blob: Blob): Promise<Hashed> => {
  const bytes = new Uint8Array(await blob.arrayBuffer())
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
  return { bytes, sha256: Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('') }
}

/** A file has one key whichever mirror it came from. */
const keyOf = (file: HubFile): string => urlOf(file, {})
const referenceKey = (repository: string, revision: string): string =>
  keyOf({ repository, revision, name: '.commit', mostBytes: 0 })

/** Runs `work` when no other tab or worker of this site is at work on the same key. */
const alone = <A>(key: string, work: () => Promise<A>): Promise<A> =>
  globalThis.navigator?.locks ? (navigator.locks.request(key, work) as Promise<A>) : work()

/** The Cache API. Where it is full or forbidden, as in some private windows, the model still loads, with a warning. */
export const browserCache = ({ onWarning }: Watch): HubCache => {
  const get = async (key: string): Promise<Response | undefined> => (await caches.open(CACHE_NAME)).match(key)
  const put = async (key: string, body: BodyInit): Promise<void> => {
    try {
      await (await caches.open(CACHE_NAME)).put(key, new Response(body))
    } catch (error) {
      onWarning?.({
        _tag: 'NotCached',
        message: `the model cannot be cached (${String(error)}), so it will be downloaded again: free some storage`,
      })
    }
  }
  const found = (key: string): Promise<Response | undefined> => get(key).catch(() => undefined)
  return {
    recall: async (repository, revision) =>
      (await (await found(referenceKey(repository, revision)))?.text()) ??
      ((await found(keyOf({ repository, revision, name: WEIGHTS_FILE, mostBytes: 0 }))) && revision),
    remember: (repository, revision, commit) => put(referenceKey(repository, revision), commit),
    obtain: (file, options) =>
      alone(keyOf(file), async () => {
        if (globalThis.crypto?.subtle === undefined) {
          fail('DownloadFailed', 'a download cannot be checked on this page: serve it over HTTPS, or from localhost')
        }
        const response = await found(keyOf(file))
        const kept = response && (await hashed(await response.blob()))
        if (kept && kept.sha256 === (file.sha256 ?? kept.sha256)) return kept
        const parts: BlobPart[] = []
        for await (const part of download(file, 0, options)) parts.push(part as BlobPart)
        const blob = new Blob(parts)
        const fresh = await hashed(blob)
        checkDownload(file, fresh.sha256)
        await put(keyOf(file), blob)
        return fresh
      }),
  }
}
