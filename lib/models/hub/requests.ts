// Asking the hub for a file: what its answers mean, and when to ask again.
import { fail, MetError } from '../../core/failure.js'
import { checkLimit } from '../../core/limits.js'
import { causeOf, quoted } from '../../core/messages.js'
import { stopIfAborted, type Watch } from '../../core/progress.js'
import { WEIGHTS_FILE } from '../pretrained.js'

/** How to reach the Hugging Face hub. Progress is in bytes of the weights, and is reported only if they are downloaded. */
export interface HubOptions extends Watch {
  /** The hub or a mirror of it. In Node the default is `HF_ENDPOINT`, and otherwise https://huggingface.co. */
  readonly endpoint?: string
  /** For a private or gated model. It is sent to the endpoint and to no host that the endpoint redirects to. */
  readonly token?: string
  /** Uses only what is cached. */
  readonly offline?: boolean
  /** The seconds for which a connection may stay silent: 15, or in Node `HF_HUB_DOWNLOAD_TIMEOUT`. */
  readonly timeout?: number
  /** Makes the requests. In Node the default goes through `HTTPS_PROXY`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>
}

/** Where one file of a model is on the hub. */
export interface Place {
  readonly repository: string
  readonly revision: string
  readonly name: string
}

const TIMEOUT_SECONDS = 15

/** The pauses between tries that get no further. */
const PAUSE_SECONDS = [0.5, 1, 2, 4, 8]

/** The hub counts requests in windows of five minutes, so it never asks for a longer pause. */
const LONGEST_PAUSE_SECONDS = 300

const ELSEWHERE = 'or fetch the files on another machine and name their folder as the model'

export const NO_WEIGHTS = `it has no ${WEIGHTS_FILE}, and weights in shards or in another format are not read: save them as that one file`

export const urlOf = ({ repository, revision, name }: Place, { endpoint }: HubOptions): string =>
  `${(endpoint || 'https://huggingface.co').replace(/\/+$/, '')}/${repository}/resolve/${encodeURIComponent(revision)}/${name}`

export const checkOnline = ({ name }: Place, { offline }: HubOptions): void => {
  if (offline)
    fail('Offline', `${name} is not cached, and offline mode (HF_HUB_OFFLINE) is on: turn it off once, ${ELSEWHERE}`)
}

/** The seconds that a busy server asks for: a number or a date in `Retry-After`, or the time to `RateLimit`'s reset. */
const pauseAsked = (headers: Headers): number | undefined => {
  const asked = headers.get('retry-after') ?? /\br=0;\s*t=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1] ?? ''
  return Number.parseFloat(asked) || (Date.parse(asked) - Date.now()) / 1000 || undefined
}

/** Refuses an answer that would be the same next time, and throws a plain error at one that may not. */
const checkAnswer = ({ status, headers }: Response, url: string, { name }: Place): void => {
  const told = headers.get('x-error-message')
  const answer = told ? `${status}, ${quoted(told)}` : status
  if (status === 404) {
    if (name === WEIGHTS_FILE) fail('UnsupportedModel', NO_WEIGHTS)
    fail('NotOnHub', `${url} does not exist (${answer}): check the model's name and revision`)
  }
  // The hub gives a stranger this answer for a name that does not exist, too.
  if (status === 401 || status === 403) {
    const remedy = "check the model's name, and for a private or gated one set HF_TOKEN to a token that may read it"
    fail('NotOnHub', `${url} is refused (${answer}): ${remedy}`)
  }
  if (status >= 400 && status !== 416)
    throw Object.assign(new Error(`the server answered ${answer}`), { pause: pauseAsked(headers) })
  if (status === 200 && headers.get('content-type')?.startsWith('text/html'))
    fail('DownloadFailed', `${url} gave a web page, as a gateway does: sign in to the network, ${ELSEWHERE}`)
}

const request = async (url: string, place: Place, options: HubOptions, init: RequestInit): Promise<Response> => {
  checkOnline(place, options)
  // `fetch` drops this header when it follows a redirect to another origin.
  const headers = { ...init.headers, ...(options.token && { authorization: `Bearer ${options.token}` }) }
  const response = await (options.fetch ?? fetch)(url, { ...init, headers, cache: 'no-store' })
  // A token that has expired is refused even for a public model.
  if (response.status === 401 && options.token) {
    const retried = await request(url, place, { ...options, token: undefined }, init).catch((error: unknown) =>
      error instanceof MetError ? undefined : Promise.reject(error),
    )
    if (retried) return retried
  }
  checkAnswer(response, url, place)
  return response
}

const pauseFor = (seconds: number, { signal }: Watch): Promise<void> =>
  new Promise((resolve) => {
    const end = (): void => resolve(void [clearTimeout(timer), signal?.removeEventListener('abort', end)])
    const timer = setTimeout(end, 1000 * seconds)
    signal?.addEventListener('abort', end)
  })

/**
 * All that `attempt` yields, trying again when it breaks off or falls silent. An empty value is a sign of life, and no progress.
 * It gives up when the pauses are spent, or after two timeouts' worth without progress.
 */
async function* persisting<A extends ArrayLike<unknown>>(
  place: Place,
  options: HubOptions,
  attempt: (signal: AbortSignal) => AsyncIterable<A>,
): AsyncGenerator<A> {
  const patience = 1000 * (options.timeout ?? TIMEOUT_SECONDS)
  for (let failures = 0, deadline = Date.now() + 2 * patience; ; failures++) {
    const connection = new AbortController()
    const hangUp = (): void => connection.abort(new Error('the connection fell silent'))
    let watchdog = setTimeout(hangUp, patience)
    try {
      for await (const value of attempt(AbortSignal.any([connection.signal, options.signal ?? connection.signal]))) {
        clearTimeout(watchdog)
        yield value
        if (value.length > 0) [failures, deadline] = [0, Date.now() + 2 * patience]
        watchdog = setTimeout(hangUp, patience)
      }
      return
    } catch (error) {
      stopIfAborted(options)
      if (error instanceof MetError) throw error
      const { cause, pause = 0 } = error as Error & { readonly pause?: number }
      if (failures === PAUSE_SECONDS.length || Date.now() >= deadline || pause > LONGEST_PAUSE_SECONDS) {
        const reason = causeOf(cause ?? error) || causeOf(error)
        const remedy = `check the network and try again, name a mirror in HF_ENDPOINT, ${ELSEWHERE}`
        fail('DownloadFailed', `cannot download ${urlOf(place, options)} (${reason}): ${remedy}`)
      }
      if (pause > 0) options.onWarning?.({ _tag: 'Waiting', message: `the hub asks to wait ${Math.ceil(pause)} s` })
      deadline += 1000 * pause
      await pauseFor(Math.max(pause, PAUSE_SECONDS[failures]), options)
    } finally {
      clearTimeout(watchdog)
      hangUp()
    }
  }
}

/** A header of the hub's own answer, after any redirects within the hub, as for a model that was renamed. */
const headerFor = async (place: Place, options: HubOptions, name: string, init: RequestInit): Promise<string> => {
  async function* ask(signal: AbortSignal, url = urlOf(place, options), hops = 5): AsyncGenerator<string> {
    const { headers } = await request(url, place, options, { ...init, signal })
    const next = headers.has('location') && !headers.has(name) && new URL(headers.get('location') ?? '', url)
    if (next && hops > 0 && next.origin === new URL(url).origin) yield* ask(signal, next.href, hops - 1)
    else yield headers.get(name) ?? ''
  }
  for await (const value of persisting(place, options, ask)) return value
  return ''
}

/** The commit that a small file's branch or tag stands at. A mirror may not tell. */
export const commitOf = async (place: Place, options: HubOptions): Promise<string | undefined> =>
  /^[0-9a-f]{40}$/.exec(await headerFor(place, options, 'x-repo-commit', {}))?.[0]

/** A large file's SHA-256, which the hub tells as it redirects to its storage. A mirror may not tell. */
export const hashOf = async (place: Place, options: HubOptions): Promise<string | undefined> =>
  /\b[0-9a-f]{64}\b/.exec(await headerFor(place, options, 'x-linked-etag', { method: 'HEAD', redirect: 'manual' }))?.[0]

/** The bytes of a file from `begin` up to `end`. When the connection breaks, it goes on from where it was. */
export const bytesOf = (
  file: Place & { readonly mostBytes: number },
  begin: number,
  end: number,
  options: HubOptions,
): AsyncGenerator<Uint8Array> => {
  let wanted = begin
  return persisting(file, options, async function* (signal) {
    if (wanted >= end) return
    const range = `bytes=${wanted}-${end === Infinity ? '' : end - 1}`
    const init = { signal, headers: range === 'bytes=0-' ? undefined : { range } }
    const { status, headers, body } = await request(urlOf(file, options), file, options, init)
    // All of the file was here already.
    if (status === 416) return
    // A server may ignore the range, and send the whole file.
    let reached = status === 206 ? wanted : 0
    const total = end === Infinity ? reached + Number(headers.get('content-length')) : end
    const reader = body?.getReader()
    for (let part = await reader?.read(); part?.value; part = reached < end ? await reader?.read() : undefined) {
      const fresh = part.value.subarray(Math.max(wanted - reached, 0), end - reached)
      reached += part.value.length
      wanted += fresh.length
      const size = Math.max(total, wanted)
      checkLimit(`the size of ${file.name} in bytes`, size - (end === Infinity ? 0 : begin), file.mostBytes)
      yield fresh
      options.onProgress?.(wanted, size)
    }
  })
}
