// What networks and the hub really do to a download: gateways, proxies, old tokens, limits on the rate, silence.
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { unwrap } from '../../lib/core/failure.js'
import { loadModel } from '../../lib/entries/node.js'
import { assertRefused } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { COMMIT, listen, NARROW, setUp, WEIGHTS_HASH } from '../support/hub.js'

const NAME = 'hf:owner/narrow'
const PAGE = '<html>Sign in to this network</html>'

const assertLoads = async (name = NAME, options) =>
  assert.equal(unwrap(await loadModel(name, options)).origin, {
    repository: name.slice('hf:'.length),
    revision: COMMIT,
    sha256: WEIGHTS_HASH,
  })

test("a gateway's answer is not kept, whatever it calls itself and whichever file it stands in for", async () => {
  for (const name of readdirSync(NARROW)) {
    for (const [type, body, message] of [
      ['text/html', PAGE, /web page.*sign in/],
      ['text/plain', PAGE, /not JSON|not a safetensors/],
      ['application/json', '{"error": "blocked"}', /./],
    ]) {
      let isInTheWay = true
      const intercept = ({ url }, response) =>
        isInTheWay && url.endsWith(`${COMMIT}/${name}`) && response.setHeader('content-type', type).end(body)
      const { snapshot } = await setUp({ intercept })
      assert.match((await loadModel(NAME)).left.message, message)
      assert.not.ok(existsSync(join(snapshot, name)), name)
      isInTheWay = false
      await assertLoads()
    }
  }
})

test('a page that is in the cache already is replaced', async () => {
  const { snapshot } = await setUp()
  mkdirSync(snapshot, { recursive: true })
  for (const name of readdirSync(NARROW)) writeFileSync(join(snapshot, name), PAGE)
  await assertLoads()
})

test("an expired token does not block a public model, and for a private one the hub's reason is shown", async () => {
  const { home } = await setUp()
  writeFileSync(join(home, 'token'), 'expired')
  await assertLoads()
  assertRefused(await loadModel('hf:private/narrow'), { _tag: 'NotOnHub' }, /401, "The token has expired".*HF_TOKEN/)
})

/** A proxy that tunnels to the loopback address alone, or refuses. */
const mockProxy = async (isOpen) => {
  const [proxy, tunnels] = [await listen((_, response) => response.writeHead(405).end()), []]
  proxy.server.on('connect', ({ url, headers }, client) => {
    tunnels.push({ url, authorization: headers['proxy-authorization'] })
    if (!isOpen) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    const far = connect(Number(url.split(':')[1]), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'))
    for (const socket of [client, far]) socket.unref().on('error', () => {})
    client.pipe(far).pipe(client)
  })
  return { host: new URL(proxy.url).host, tunnels }
}

test('a proxy is used, unless NO_PROXY excepts the host', async () => {
  for (const [exceptions, isUsed] of [
    ['', true],
    ['127.0.0.1', false],
  ]) {
    const [{ host, tunnels }] = [await mockProxy(true), await setUp()]
    Object.assign(process.env, { http_proxy: host, NO_PROXY: exceptions })
    await assertLoads()
    assert.is(tunnels.length > 0, isUsed)
  }
})

test('a proxy that refuses is named, and its password is not', async () => {
  const [{ host, tunnels }, { url }] = [await mockProxy(false), await setUp()]
  process.env.HTTPS_PROXY = `http://me:hush@${host}`
  const outcome = await loadModel(NAME, { endpoint: url.replace('http', 'https'), timeout: 0.5 })
  assertRefused(outcome, { _tag: 'DownloadFailed' }, /403.*HTTPS_PROXY/)
  assert.not.match(outcome.left.message, 'hush')
  assert.equal(tunnels[0], { url: new URL(url).host, authorization: `Basic ${btoa('me:hush')}` })
})

test('a hub that is away for some seconds is waited for, as long as it asks', async () => {
  for (const [status, headersAt] of [
    [503, () => ({})],
    [503, (time) => ({ 'retry-after': new Date(time + 1000).toUTCString() })],
    [429, () => ({ 'retry-after': '2' })],
    [429, () => ({ ratelimit: '"resolvers";r=0;t=2' })],
  ]) {
    let [back, refusals] = [undefined, 0]
    const intercept = (_, response) =>
      Date.now() < (back ??= Date.now() + 1900) && ++refusals && response.writeHead(status, headersAt(back)).end()
    await setUp({ intercept })
    await assertLoads()
    if (Object.keys(headersAt(0)).length > 0) assert.is(refusals, 1)
  }
})

test('a pause is told of, and can be stopped', async () => {
  await setUp({ intercept: (_, response) => response.writeHead(429, { 'retry-after': '200' }).end() })
  const [stop, heard] = [new AbortController(), []]
  const onWarning = ({ message }) => [heard.push(message), setTimeout(() => stop.abort())]
  assertRefused(await loadModel(NAME, { signal: stop.signal, onWarning }), { _tag: 'Aborted' })
  assert.equal(heard, ['the hub asks to wait 200 s'])
})

test('a download that stalls, or never gets further, ends in a failure', async () => {
  const start = (response, bytes, then) => response.write(bytes.subarray(0, 100), then)
  await setUp({ ranges: false, send: (response, bytes) => start(response, bytes) })
  assertRefused(await loadModel(NAME, { timeout: 1 }), { _tag: 'DownloadFailed' }, /fell silent/)
  await setUp({ ranges: false, send: (response, bytes) => start(response, bytes, () => response.destroy()) })
  assertRefused(await loadModel(NAME, { timeout: 1 }), { _tag: 'DownloadFailed' })
})

test("a model that was renamed is pinned to its commit, and checked against the hub's hash", async () => {
  await setUp()
  await assertLoads('hf:moved/narrow')
  await setUp({ files: { 'model.safetensors': Buffer.from('other bytes') } })
  assertRefused(await loadModel('hf:moved/narrow'), { _tag: 'Damaged' }, new RegExp(`not ${WEIGHTS_HASH}`))
})

test('weights in shards are named as the cause, on the hub and in a folder', async () => {
  await setUp({ intercept: ({ url }, response) => url.endsWith('.safetensors') && response.writeHead(404).end() })
  const folder = scratch()
  cpSync(NARROW, folder, { recursive: true })
  renameSync(join(folder, 'model.safetensors'), join(folder, 'model-00001-of-00002.safetensors'))
  for (const name of [NAME, folder]) assertRefused(await loadModel(name), { _tag: 'UnsupportedModel' }, /shards/)
})

test.run()
