import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { fileURLToPath } from 'node:url'
import { onlyIf } from './skip.js'

/** Declares a test that downloads a real model, or reports that it was skipped. */
export const withHub = (test) => onlyIf(process.env.MET_HUB, test, 'it downloads a model: set MET_HUB=1 to run it')

export const NARROW = fileURLToPath(new URL('../vectors/transformers/narrow', import.meta.url))
export const COMMIT = 'c0ffee'.padEnd(40, '0')
export const WEIGHTS = readFileSync(`${NARROW}/model.safetensors`)
export const WEIGHTS_HASH = createHash('sha256').update(WEIGHTS).digest('hex')

const listen = async (handle) => {
  const server = createServer(handle).unref()
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}

/**
 * A hub that has the narrow model as `owner/narrow`. As the real one does, it redirects to another origin for the weights.
 * A `mirror` tells no commit or hash. `send(response, bytes, count)` may stand in for sending the weights.
 */
export const mockHub = async ({ mirror = false, ranges = true, files = {}, send } = {}) => {
  const [requests, transfers] = [[], []]
  const storage = await listen(({ headers }, response) => {
    const from = ranges ? Number(/^bytes=(\d+)-$/.exec(headers.range ?? '')?.[1] ?? 0) : 0
    transfers.push({ from, authorization: headers.authorization })
    const bytes = (files['model.safetensors'] ?? WEIGHTS).subarray(from)
    const status = from === 0 ? 200 : bytes.length > 0 ? 206 : 416
    response.writeHead(status, { 'content-length': bytes.length, 'access-control-allow-origin': '*' })
    if (send) send(response, bytes, transfers.length)
    else response.end(bytes)
  })
  const hub = await listen(({ method, url, headers: { authorization } }, response) => {
    requests.push({ method, url, authorization })
    response.setHeader('access-control-allow-origin', '*')
    const [, owner, name] = new RegExp(`^/(\\w+)/narrow/resolve/(?:main|v1|${COMMIT})/([\\w.]+)$`).exec(url) ?? []
    if (name === undefined) return void response.writeHead(404).end()
    if (owner === 'private' && authorization !== 'Bearer secret') return void response.writeHead(401).end()
    if (name !== 'model.safetensors') return void response.end(files[name] ?? readFileSync(`${NARROW}/${name}`))
    const told = mirror ? {} : { 'x-repo-commit': COMMIT, 'x-linked-etag': `"${WEIGHTS_HASH}"` }
    response.writeHead(302, { location: storage.url, ...told }).end()
  })
  return { url: hub.url, requests, transfers, close: () => [hub, storage].forEach(({ close }) => close()) }
}
