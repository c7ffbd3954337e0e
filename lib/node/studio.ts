// The studio's static files: served on this machine, or written out for another host.
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { mkdir, readFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dirname, extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createTarGzip, type TarFileInput } from 'nanotar'
import { fail } from '../core/failure.js'
import { addressOf } from '../models/hub/address.js'
import { reasonOf, sha256, writeAtomically } from './files.js'
import { relayHub } from './studio-hub.js'

const PACKAGE = fileURLToPath(new URL('../../', import.meta.url))
const [PAGE, DRAWINGS] = [join(PACKAGE, 'dist/studio'), 'models/drawings.safetensors']
const [SETTINGS, TARBALL, WRITTEN] = ['settings.json', 'meta-evidential-transformer.tgz', '.met-studio.sha256']

/** The package as `npm install` takes it. It is on no registry, so the page's Export offers this. */
const packed = (): Promise<Uint8Array> => {
  const { files } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8')) as { files: string[] }
  const walk = (name: string): TarFileInput[] => {
    const path = join(PACKAGE, name)
    if (files.includes(`!${name}`) || !existsSync(path)) return []
    if (statSync(path).isFile()) return [{ name: `package/${name}`, data: readFileSync(path) }]
    return readdirSync(path).flatMap((inner) => walk(`${name}/${inner}`))
  }
  return createTarGzip(['package.json', 'LICENSE', ...files].flatMap(walk), { attrs: { mtime: 0 } })
}

/** Each of the site's files by its path, as the way to get its contents. */
const siteOf = (model?: string, hub?: string): ReadonlyMap<string, () => Promise<Uint8Array | string>> => {
  if (!existsSync(PAGE)) fail('Unreadable', `the page is not in ${PAGE}: run \`npm run build\``, { path: PAGE })
  if (model !== undefined) addressOf(model)
  const built = readdirSync(PAGE).filter((name) => extname(name) !== '')
  return new Map<string, () => Promise<Uint8Array | string>>([
    ...built.map((name) => [name, () => readFile(join(PAGE, name))] as const),
    [DRAWINGS, () => readFile(join(PACKAGE, DRAWINGS))],
    [TARBALL, packed],
    [SETTINGS, async () => `${JSON.stringify({ drawings: DRAWINGS, tarball: TARBALL, model, hub })}\n`],
  ])
}

/** Replaces no file but those that an earlier run wrote and nobody has changed since. */
export const writeStudio = async (folder: string, model?: string): Promise<void> => {
  const site = await Promise.all(Array.from(siteOf(model), async ([name, read]) => [name, await read()] as const))
  const earlier = await readFile(join(folder, WRITTEN), 'utf8').catch(() => '')
  const written = `${earlier}${site.map(([name, contents]) => `${sha256(contents)}  ${name}\n`).join('')}`
  for (const [name] of site) {
    const path = join(folder, name)
    const present = await readFile(path).catch(() => undefined)
    if (present && !written.includes(`${sha256(present)}  ${name}\n`))
      fail('Unwritable', `${path} would be replaced: move it away, or give the studio a folder of its own`, { path })
  }
  for (const [name, contents] of [[WRITTEN, [...new Set(written.split(/^/m))].join('')] as const, ...site]) {
    const path = join(folder, name)
    await mkdir(dirname(path), { recursive: true }).catch((error: unknown) =>
      fail('Unwritable', `cannot write ${path}: ${reasonOf(error)}`, { path }),
    )
    await writeAtomically(path, contents)
  }
}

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
const OWN_NAMES = /^(127\.0\.0\.1|localhost)(:\d+)?$/

/** Serves the studio on the loopback address, and gives its URL. The page gets the hub's files from here too. */
export const serveStudio = async (port: number, model?: string): Promise<string> => {
  const site = siteOf(model, 'hub')
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
    if (!OWN_NAMES.test(request.headers.host ?? '')) return response.writeHead(403).end()
    if (request.method !== 'GET' && request.method !== 'HEAD') return response.writeHead(405).end()
    const path = request.url?.split('?')[0].slice(1) || 'index.html'
    if (path.startsWith('hub/')) return relayHub(path.slice('hub/'.length), request, response)
    const contents = await site.get(path)?.()
    if (contents === undefined) return response.writeHead(404).end()
    return response.writeHead(200, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(contents)
  }
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()))
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EADDRINUSE' ? 'it is in use, perhaps by the studio itself' : reasonOf(error)
    fail('BadOptions', `cannot listen on port ${port}: ${reason}`, { field: 'port' })
  })
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
}
