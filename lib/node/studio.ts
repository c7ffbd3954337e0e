// The studio's static files: served on this machine, or written out for another host.
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { mkdir, readFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dirname, extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fail } from '../core/failure.js'
import { addressOf } from '../models/hub/address.js'
import { reasonOf, writeAtomically } from './files.js'
import { relayHub } from './studio-hub.js'

const PACKAGE = fileURLToPath(new URL('../../', import.meta.url))
const PAGE = join(PACKAGE, 'dist/studio')
const SETTINGS = 'settings.json'

/** What the page reads from its `settings.json`. */
export interface StudioSettings {
  /** The model for photographs and the webcam: `dinov2-small` or `hf:OWNER/NAME[@REVISION]`. */
  readonly model?: string
  readonly hub?: string
}

/** Each of the site's files by its path, as the way to get its contents. */
const siteOf = (settings: StudioSettings): ReadonlyMap<string, () => Promise<Uint8Array | string>> => {
  if (!existsSync(PAGE)) fail('Unreadable', `the page is not in ${PAGE}: run \`npm run build\``, { path: PAGE })
  if (settings.model !== undefined) addressOf(settings.model)
  const built = readdirSync(PAGE).filter((name) => extname(name) !== '')
  const { drawings } = JSON.parse(readFileSync(join(PAGE, SETTINGS), 'utf8')) as { readonly drawings: string }
  return new Map<string, () => Promise<Uint8Array | string>>([
    ...built.map((name) => [name, () => readFile(join(PAGE, name))] as const),
    [drawings, () => readFile(join(PACKAGE, drawings))],
    [SETTINGS, async () => `${JSON.stringify({ drawings, ...settings })}\n`],
  ])
}

export const writeStudio = async (folder: string, settings: StudioSettings): Promise<void> => {
  for (const [name, read] of siteOf(settings)) {
    const path = join(folder, name)
    await mkdir(dirname(path), { recursive: true }).catch((error: unknown) =>
      fail('Unwritable', `cannot write ${path}: ${reasonOf(error)}`, { path }),
    )
    await writeAtomically(path, await read())
  }
}

const HOST = '127.0.0.1'

const TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.txt': 'text/plain; charset=utf-8',
}

const HEADERS = {
  'content-security-policy':
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data: blob:; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
}

/** Another site can point a name of its own at this machine, but cannot make a browser send one of these. */
const isForThisMachine = ({ headers }: IncomingMessage): boolean =>
  /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')

/** Serves the studio on the loopback address, and gives its URL. The page gets the hub's files from here too. */
export const serveStudio = async (port: number, { model }: StudioSettings): Promise<string> => {
  const site = siteOf({ model, hub: 'hub' })
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
    if (!isForThisMachine(request)) return response.writeHead(403).end()
    if (request.method !== 'GET' && request.method !== 'HEAD') return response.writeHead(405).end()
    const path = request.url?.split('?')[0].slice(1) || 'index.html'
    if (path.startsWith('hub/')) return relayHub(path.slice('hub/'.length), request, response)
    const contents = await site.get(path)?.()
    if (contents === undefined) return response.writeHead(404).end()
    return response.writeHead(200, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(contents)
  }
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()))
  await once(server.listen(port, HOST), 'listening').catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EADDRINUSE' ? 'it is in use, perhaps by the studio itself' : reasonOf(error)
    fail('BadArgument', `cannot listen on port ${port}: ${reason}`, { field: 'port' })
  })
  return `http://${HOST}:${(server.address() as AddressInfo).port}/`
}
