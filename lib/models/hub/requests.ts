import { fail, MetError } from '../../core/failure.js'
import { checkLimit } from '../../core/limits.js'
import { causeOf } from '../../core/messages.js'
import { stopIfAborted, type Watch } from '../../core/progress.js'

/** How to reach the Hugging Face hub. Progress is in bytes of the weights, and is reported only if they are downloaded. */
export interface HubOptions extends Watch {
  /** The hub or a mirror of it. In Node the default is `HF_ENDPOINT`, and otherwise https://huggingface.co. */
  readonly endpoint?: string
  /** For a private or gated model. It is sent to the endpoint and to no host that the endpoint redirects to. */
  readonly token?: string
  /** Uses only what is cached. */
  readonly offline?: boolean
}

/** One file of a model on the hub. */
export interface HubFile {
  readonly repository: string
  readonly revision: string
  readonly name: string
  /** What it must hash to, where that is known. */
  readonly sha256?: string
  readonly mostBytes: number
}

/** How long a connection may stay silent. */
const PATIENCE_MILLISECONDS = 60_000

/** How many times in a row a download may break off without getting any further. */
const ATTEMPTS = 3

const ELSEWHERE = 'or fetch the files on another machine and name their folder as the model'

export const urlOf = ({ repository, revision, name }: HubFile, { endpoint }: HubOptions): string =>
  `${(endpoint || 'https://huggingface.co').replace(/\/+$/, '')}/${repository}/resolve/${encodeURIComponent(revision)}/${name}`

export const checkOnline = (file: HubFile, { offline }: HubOptions): void => {
  if (offline) {
    fail(
      'Offline',
      `${file.name} is not cached, and offline mode (HF_HUB_OFFLINE) is on: turn it off once, ${ELSEWHERE}`,
    )
  }
}

const request = (file: HubFile, options: HubOptions, init: RequestInit): Promise<Response> => {
  checkOnline(file, options)
  // `fetch` drops this header when it follows a redirect to another origin.
  const headers = { ...init.headers, ...(options.token && { authorization: `Bearer ${options.token}` }) }
  return fetch(urlOf(file, options), { ...init, headers, cache: 'no-store' })
}

const checkStatus = ({ ok, status }: Response, url: string): void => {
  if (ok) return
  if (status === 404) fail('NotOnHub', `${url} does not exist (404): check the model's name and revision`)
  // The hub gives a stranger this answer for a name that does not exist, too.
  if (status === 401 || status === 403) {
    const remedy = "check the model's name, and for a private or gated one set HF_TOKEN to a token that may read it"
    fail('NotOnHub', `${url} is refused (${status}): ${remedy}`)
  }
  throw new Error(`the server answered ${status}`)
}

/** The commit that a branch or tag stands at, and the file's SHA-256. Mirrors and browsers may tell neither. */
export const describe = async (
  file: HubFile,
  options: HubOptions,
): Promise<{ readonly commit?: string; readonly sha256?: string }> => {
  const signal = AbortSignal.any([
    AbortSignal.timeout(PATIENCE_MILLISECONDS),
    ...(options.signal ? [options.signal] : []),
  ])
  // The hub tells these before it redirects. If this request fails, so will the download, which says why.
  const response = await request(file, options, { method: 'HEAD', redirect: 'manual', signal }).catch(() => undefined)
  const header = (name: string, form: RegExp): string | undefined => form.exec(response?.headers.get(name) ?? '')?.[1]
  return {
    commit: header('x-repo-commit', /^([0-9a-f]{40})$/),
    sha256: header('x-linked-etag', /^"?([0-9a-f]{64})"?$/),
  }
}

/** One request's worth of a file, from byte `from` on. */
async function* partsFrom(file: HubFile, from: number, options: HubOptions): AsyncGenerator<Uint8Array> {
  const connection = new AbortController()
  const hangUp = (): void => connection.abort(new Error('the connection fell silent'))
  const signal = AbortSignal.any([connection.signal, ...(options.signal ? [options.signal] : [])])
  let watchdog = setTimeout(hangUp, PATIENCE_MILLISECONDS)
  try {
    const response = await request(file, options, { signal, headers: from > 0 ? { range: `bytes=${from}-` } : {} })
    // All of the file was here already.
    if (response.status === 416) return
    checkStatus(response, urlOf(file, options))
    // A server may ignore the range, and send the whole file.
    let reached = response.status === 206 ? from : 0
    const total = reached + Number(response.headers.get('content-length'))
    checkLimit(`the size of ${file.name} in bytes`, total, file.mostBytes)
    const reader = response.body?.getReader()
    for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
      clearTimeout(watchdog)
      const fresh = part.value.subarray(Math.max(from - reached, 0))
      checkLimit(`the size of ${file.name} in bytes`, (reached += part.value.length), file.mostBytes)
      if (fresh.length > 0) yield fresh
      options.onProgress?.(reached, Math.max(total, reached))
      watchdog = setTimeout(hangUp, PATIENCE_MILLISECONDS)
    }
  } finally {
    clearTimeout(watchdog)
    hangUp()
  }
}

/** A file's bytes from `from` on. When the connection breaks, it goes on from where it was. */
export async function* download(file: HubFile, from: number, options: HubOptions): AsyncGenerator<Uint8Array> {
  for (let reached = from, failures = 0; ;) {
    try {
      for await (const part of partsFrom(file, reached, options)) {
        yield part
        reached += part.length
        failures = 0
      }
      return
    } catch (error) {
      stopIfAborted(options)
      if (error instanceof MetError) throw error
      if (++failures === ATTEMPTS) {
        const remedy = `check the network and try again, name a mirror in HF_ENDPOINT, ${ELSEWHERE}`
        const reason = causeOf((error as Error).cause ?? error) || causeOf(error)
        fail('DownloadFailed', `cannot download ${urlOf(file, options)} (${reason}): ${remedy}`)
      }
      await new Promise((resolve) => setTimeout(resolve, 250 * failures))
    }
  }
}

/** Refuses a download whose bytes are not the ones that were asked for. */
export const checkDownload = (file: HubFile, sha256: string): void => {
  if (sha256 === (file.sha256 ?? sha256)) return
  const fault = `the download of ${file.name} has the SHA-256 ${sha256}, not ${file.sha256}, and was thrown away`
  fail('Damaged', `${fault}: try again, and if it recurs use another network or HF_ENDPOINT`)
}
