import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { unwrap } from '../../lib/core/failure.js'
import { loadModel } from '../../lib/entries/node.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { assertRefused } from '../support/classifiers.js'
import { withChromium } from '../support/browser.js'
import { scratch } from '../support/command.js'
import { inPage } from '../support/hub-page.js'
import { COMMIT, NARROW_SIGLIP as folder, setUp } from '../support/hub.js'

const NAME = 'hf:owner/narrow'
const WHOLE = readFileSync(join(folder, 'model.safetensors'))
const TOWER = Object.entries(decodeSafetensors(WHOLE).tensors).filter(([name]) => name.startsWith('vision_model.'))
const TOWER_BYTES = TOWER.reduce((total, [, { data }]) => total + data.byteLength, 0)
const expected = unwrap(await loadModel(folder))

const assertLoads = async (name = NAME, options) => {
  const { weights, origin } = unwrap(await loadModel(name, options))
  assert.equal([weights, origin.sha256], [expected.weights, expected.origin.sha256])
}

const towerIn = (repository) => join(repository, '.towers', COMMIT, 'model.safetensors')

test("only SigLIP's tower for pictures is fetched, and it is kept where Python does not look", async () => {
  const [{ transfers, repository, kept }, progress] = [await setUp({ folder }), []]
  await assertLoads(NAME, { onProgress: (...counts) => progress.push(counts) })
  await assertLoads(NAME, { offline: true })
  const header = 8 + Number(WHOLE.readBigUInt64LE())
  assert.ok(header + TOWER_BYTES < WHOLE.length)
  assert.equal(
    transfers.map(({ length }) => length),
    [9, header, TOWER_BYTES],
  )
  assert.equal(progress.at(-1), [TOWER_BYTES, TOWER_BYTES])
  assert.equal(decodeSafetensors(readFileSync(towerIn(repository))).tensors, Object.fromEntries(TOWER))
  assert.not.ok(existsSync(kept))
})

test("it is the same from a server with no ranges, from Python's whole copy, and from a folder of the tower", async () => {
  const { repository } = await setUp({ folder, ranges: false })
  await assertLoads()
  const own = scratch()
  cpSync(folder, own, { recursive: true })
  cpSync(towerIn(repository), join(own, 'model.safetensors'))
  await assertLoads(own)

  const { snapshot, requests } = await setUp({ folder })
  mkdirSync(snapshot, { recursive: true })
  cpSync(folder, snapshot, { recursive: true })
  await assertLoads(`${NAME}@${COMMIT}`)
  assert.equal(requests, [])
})

test('a folder whose file is cut short, empty or absent says so', async () => {
  const own = scratch()
  cpSync(folder, own, { recursive: true })
  for (const [length, message] of [
    [WHOLE.length - 1, /cut short/],
    [100, /cut short/],
    [0, /empty/],
  ]) {
    writeFileSync(join(own, 'model.safetensors'), WHOLE.subarray(0, length))
    assertRefused(await loadModel(own), {}, message)
  }
  rmSync(join(own, 'model.safetensors'))
  assertRefused(await loadModel(own), {}, /no model.safetensors/)
})

withChromium(test)('a page fetches the tower alone, and after a stop goes on from where it was', async () => {
  const send = (response, bytes, count) => (count === 3 ? response.write(bytes.subarray(0, 5000)) : response.end(bytes))
  const { url, transfers } = await setUp({ folder, send })
  const results = await inPage(async (endpoint) => {
    const stop = new AbortController()
    const onProgress = (done) => done === 5000 && stop.abort()
    const stopped = await globalThis.met.loadModel('hf:owner/narrow', { endpoint, onProgress, signal: stop.signal })
    const { right } = await globalThis.met.loadModel('hf:owner/narrow', { endpoint })
    const keys = await (await caches.open('meta-evidential-transformer')).keys()
    return [stopped.left._tag, right.origin, keys.length]
  }, url)
  // The three files and the commit are kept, and no piece.
  assert.equal(results, ['Aborted', { repository: 'owner/narrow', revision: COMMIT, ...expected.origin }, 4])
  assert.is(transfers.at(-1).length, TOWER_BYTES - 5000)
})

test.run()
