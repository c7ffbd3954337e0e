import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { met, scratch } from '../support/command.js'
import { ROOT } from '../support/consumer.js'
import { mockHub, WEIGHTS } from '../support/hub.js'
import { hubEnvironment, NARROW_MODEL, startStudio } from '../support/studio.js'

const hub = await mockHub()
const studio = await startStudio({ ...hubEnvironment(hub.url), HF_TOKEN: 'secret' })
test.after(studio.close)

const { hostname, port } = new URL(studio.url)

/** Unlike `fetch`, this sends the path and the headers as they are written. */
const statusOf = (path, headers) =>
  new Promise((resolve) => get({ hostname, port, path, headers }, (response) => resolve(response.resume().statusCode)))

const bytesAt = async (path) => Buffer.from(await (await fetch(studio.url + path)).arrayBuffer())

test('`met studio` serves the page and its model on loopback, and no other file, to no other name', async () => {
  assert.is(hostname, '127.0.0.1')
  const { drawings } = JSON.parse(await bytesAt('settings.json'))
  assert.ok((await bytesAt(drawings)).equals(readFileSync(join(ROOT, drawings))))
  const paths = [
    '/',
    '/?x=1',
    '/../../package.json',
    '/models/../../package.json',
    '/hub/owner/narrow/resolve/main/token',
  ]
  assert.equal(await Promise.all(paths.map((path) => statusOf(path))), [200, 200, 404, 404, 404])
  assert.equal(
    [await statusOf('/', { host: `localhost:${port}` }), await statusOf('/', { host: 'site.example' })],
    [200, 403],
  )
})

test("it passes on a model's files from HF_ENDPOINT, and never the user's token", async () => {
  assert.ok((await bytesAt('hub/owner/narrow/resolve/main/model.safetensors')).equals(WEIGHTS))
  assert.is(await statusOf('/hub/private/narrow/resolve/main/config.json'), 401)
  assert.equal(
    hub.requests.map(({ authorization }) => authorization),
    [undefined, undefined],
  )
})

test('a port that is taken, a model that is not on the hub and a folder that is a file are each named', () => {
  const file = join(scratch(), 'file')
  writeFileSync(file, '')
  for (const [flags, message] of [
    [['--port', port], /port \d+: it is in use/],
    [['--model', 'dino'], /"dino" does not name a model/],
    [['--out', file], /cannot write/],
  ]) {
    const { status, stderr } = met('studio', ...flags)
    assert.is(status, 2)
    assert.match(stderr, message)
  }
})

test('--out writes the same site as the build with the chosen model, and replaces only its own files', () => {
  const folder = scratch()
  const [settingsFile, page] = ['settings.json', 'index.html'].map((name) => join(folder, name))
  writeFileSync(page, 'my own page')
  const refused = met('studio', '--out', folder)
  assert.equal([refused.status, readdirSync(folder), readFileSync(page, 'utf8')], [2, ['index.html'], 'my own page'])
  assert.match(refused.stderr, /index\.html would be replaced/)

  rmSync(page)
  assert.is(met('studio', '--out', folder).status, 0)
  assert.is(met('studio', '--out', folder, '--model', NARROW_MODEL).status, 0)
  const { drawings, model } = JSON.parse(readFileSync(settingsFile, 'utf8'))
  assert.is(model, NARROW_MODEL)
  for (const name of ['index.html', 'main.js', 'worker.js', 'style.css', drawings])
    assert.ok(readFileSync(join(folder, name)).equals(readFileSync(join(ROOT, 'dist/studio', name))), name)

  writeFileSync(settingsFile, JSON.stringify({ drawings, hub: 'mirror' }))
  assert.match(met('studio', '--out', folder).stderr, /settings\.json would be replaced/)
})

test.run()
