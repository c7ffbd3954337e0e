// The hub's environment variables, read as Python's huggingface_hub reads them.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fail } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import type { HubOptions } from '../models/hub/requests.js'

const { env } = process

const expanded = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir)
const isOn = (variable = ''): boolean => /^(1|on|yes|true)$/i.test(variable)

export const textAt = (path: string): string | undefined =>
  existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined

const home = (): string => expanded(env.HF_HOME || join(env.XDG_CACHE_HOME || '~/.cache', 'huggingface'))

export const hubFolder = (): string => expanded(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home(), 'hub'))

/** Node's own `fetch` ignores the proxy variables. */
const fetchByProxy = async (url: string, init: RequestInit): Promise<Response> => {
  const scheme = new URL(url).protocol.slice(0, -1)
  const variable = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`].find((name) => env[name])
  if (variable === undefined) return fetch(url, init)
  const undici = await import('undici').catch(() =>
    fail(
      'MissingPackage',
      `${variable} is set, and a proxy needs the optional package undici: run \`npm install undici\``,
    ),
  )
  try {
    // Other programs take a proxy with no scheme, too.
    const proxy = env[variable]?.replace(/^(?!\w+:\/\/)/, 'http://')
    const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy })
    return (await undici.fetch(url, { ...(init as object), dispatcher })) as unknown as Response
  } catch (error) {
    const innermost = (thrown: unknown): unknown =>
      thrown instanceof Error && thrown.cause ? innermost(thrown.cause) : thrown
    // The variable is named and its value is not, since that may hold a password.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`${causeOf(innermost(error))}, by the proxy in ${variable}`)
  }
}

/** The options, over what the variables and `hf auth login` say. */
export const withEnvironment = <Options extends HubOptions>(options: Options): Options => ({
  ...options,
  endpoint: options.endpoint ?? env.HF_ENDPOINT,
  offline: options.offline ?? isOn(env.HF_HUB_OFFLINE),
  timeout: options.timeout ?? (Number(env.HF_HUB_DOWNLOAD_TIMEOUT) || undefined),
  fetch: options.fetch ?? fetchByProxy,
  token:
    options.token ??
    (isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)
      ? undefined
      : env.HF_TOKEN?.trim() || textAt(expanded(env.HF_TOKEN_PATH || join(home(), 'token')))),
})
