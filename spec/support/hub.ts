import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { scratch } from './command.js'
import { onlyIf } from './skip.js'

/** Declares a test that downloads a real model, or reports that it was skipped. */
export const withHub = (test) => onlyIf(process.env.MET_HUB, test, 'it downloads a model: set MET_HUB=1 to run it')

export const NARROW = fileURLToPath(new URL('../vectors/transformers/narrow', import.meta.url))
export const COMMIT = 'c0ffee'.padEnd(40, '0')
export const WEIGHTS = readFileSync(`${NARROW}/model.safetensors`)
export const WEIGHTS_HASH = createHash('sha256').update(WEIGHTS).digest('hex')

export const NARROW_SIGLIP = `${NARROW}-siglip`

export const listen = async (handle) => {
  const server = createServer(handle).unref()
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return { server, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}

/**
 * A hub that has the model in `folder` as `owner/narrow`, and under the old name `moved/narrow`. As the real one does,
 * it redirects to another origin for the weights, and refuses a bad token even for a public model. A `mirror` tells no
 * commit or hash. `send(response, bytes, count)` may stand in for sending the weights, and `intercept(request, response,
 * count)` for any answer of the hub's, by returning something.
 */
export const mockHub = async ({ folder = NARROW, mirror = false, ranges = true, files = {}, send, intercept } = {}) => {
  const [requests, transfers] = [[], []]
  const weights = readFileSync(`${folder}/model.safetensors`)
  const storage = await listen(({ headers }, response) => {
    const [, first = 0, last] = (ranges && /^bytes=(\d+)-(\d*)$/.exec(headers.range ?? '')) || []
    const bytes = (files['model.safetensors'] ?? weights).subarray(Number(first), last ? Number(last) + 1 : undefined)
    transfers.push({ from: Number(first), length: bytes.length, authorization: headers.authorization })
    const status = first === 0 ? 200 : bytes.length > 0 ? 206 : 416
    response.writeHead(status, { 'content-length': bytes.length, 'access-control-allow-origin': '*' })
    if (send) send(response, bytes, transfers.length)
    else response.end(bytes)
  })
  const hub = await listen((request, response) => {
    const { method, url, headers } = request
    const { authorization } = headers
    requests.push({ method, url, authorization })
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-expose-headers', '*')
    if (intercept?.(request, response, requests.length)) return
    if (url.startsWith('/moved/'))
      return void response.writeHead(307, { location: url.replace('moved', 'owner') }).end()
    if (authorization !== undefined && authorization !== 'Bearer secret')
      return void response.writeHead(401, { 'x-error-message': 'The token has expired' }).end()
    const [, owner, name] = new RegExp(`^/(\\w+)/narrow/resolve/(?:main|v1|${COMMIT})/([\\w.]+)$`).exec(url) ?? []
    if (name === undefined) return void response.writeHead(404).end()
    if (owner === 'private' && authorization !== 'Bearer secret') return void response.writeHead(401).end()
    if (!mirror) response.setHeader('x-repo-commit', COMMIT)
    if (name !== 'model.safetensors') return void response.end(files[name] ?? readFileSync(`${folder}/${name}`))
    if (!mirror) response.setHeader('x-linked-etag', `"${createHash('sha256').update(weights).digest('hex')}"`)
    response.writeHead(302, { location: storage.url }).end()
  })
  return { url: hub.url, requests, transfers, close: () => [hub, storage].forEach(({ close }) => close()) }
}

/** A mock hub and an empty cache, named by the environment. */
export const setUp = async (options) => {
  const [hub, home] = [await mockHub(options), scratch()]
  for (const name of Object.keys(process.env))
    if (/^(HF|HUGGINGFACE)_|_proxy$/i.test(name)) Reflect.deleteProperty(process.env, name)
  Object.assign(process.env, { HF_ENDPOINT: hub.url, HF_HOME: home })
  const repository = join(home, 'hub', 'models--owner--narrow')
  const snapshot = join(repository, 'snapshots', COMMIT)
  return { ...hub, home, repository, snapshot, kept: join(snapshot, 'model.safetensors') }
}
