import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { attemptAsync } from '../../lib/core/failure.js'
import { loadModel } from '../../lib/node/model.js'
import { assertRefused } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { COMMIT, setUp, NARROW, WEIGHTS, WEIGHTS_HASH } from '../support/hub.js'

const NAME = 'hf:owner/narrow'
const { weights: EXPECTED } = await loadModel(NARROW)

const assertLoads = async (name = NAME, options) => assert.equal((await loadModel(name, options)).weights, EXPECTED)

const LOADER = [
  '--input-type=module',
  '-e',
  `const { loadModel } = await import('meta-evidential-transformer/node')
  const { left } = await loadModel('${NAME}')
  console.log(left?.message ?? 'loaded')`,
]

test('a model is downloaded once, with progress, into the layout of the Python client', async () => {
  const { requests, repository, snapshot } = await setUp()
  const progress = []
  const { origin, preprocessing } = await loadModel(NAME, { onProgress: (...counts) => progress.push(counts) })
  assert.equal(origin, { repository: 'owner/narrow', revision: COMMIT, sha256: WEIGHTS_HASH })
  assert.equal([preprocessing.size, preprocessing.resize, progress.at(-1)], [56, 64, [WEIGHTS.length, WEIGHTS.length]])
  assert.equal(readdirSync(snapshot), readdirSync(NARROW))
  assert.is(readFileSync(join(repository, 'refs/main'), 'utf8'), COMMIT)
  const made = requests.length
  for (const name of [NAME, `${NAME}@${COMMIT}`]) await assertLoads(name)
  assert.is(requests.length, made)
})

test('a mirror that tells no commit or hash serves too, and once', async () => {
  const { transfers } = await setUp({ mirror: true })
  await assertLoads(`${NAME}@v1`)
  await assertLoads(`${NAME}@v1`, { offline: true })
  assert.is(transfers.length, 1)
})

test("the Python client's copy is used, offline too", async () => {
  const { requests, repository, snapshot } = await setUp()
  for (const folder of [snapshot, join(repository, 'refs')]) mkdirSync(folder, { recursive: true })
  cpSync(NARROW, join(repository, 'blobs'), { recursive: true })
  const place = process.platform === 'win32' ? cpSync : symlinkSync
  for (const name of readdirSync(NARROW)) place(join(repository, 'blobs', name), join(snapshot, name))
  writeFileSync(join(repository, 'refs/main'), COMMIT)
  process.env.HF_HUB_OFFLINE = 'True'
  await assertLoads()
  assertRefused(
    await attemptAsync(() => loadModel('hf:owner/other')),
    { _tag: 'Offline' },
    /not cached.*HF_HUB_OFFLINE/,
  )
  assert.equal(requests, [])
})

test('a token goes to the hub, and not to the host that it redirects to', async () => {
  const { home, transfers } = await setUp()
  assertRefused(await attemptAsync(() => loadModel('hf:private/narrow')), { _tag: 'NotOnHub' }, /401.*HF_TOKEN/)
  writeFileSync(join(home, 'token'), 'secret\n')
  await assertLoads('hf:private/narrow')
  Object.assign(process.env, { HF_HOME: scratch(), HF_TOKEN: 'secret' })
  await assertLoads('hf:private/narrow')
  assert.equal(
    transfers.map(({ authorization }) => authorization),
    [undefined, undefined],
  )
})

for (const ranges of [true, false]) {
  test(`a broken connection is taken up again, by a server ${ranges ? 'with' : 'without'} ranges`, async () => {
    const send = (response, bytes, count) =>
      count > 1
        ? response.end(bytes)
        : response.write(bytes.subarray(0, 50_000), () => setTimeout(() => response.destroy(), 300))
    const { transfers } = await setUp({ ranges, send })
    await assertLoads()
    assert.equal(
      transfers.map(({ from }) => from > 0),
      [false, ranges],
    )
  })
}

test('a download that was killed goes on from where it was', async () => {
  const send = (response, bytes, count) => (count > 1 ? response.end(bytes) : response.write(bytes.subarray(0, 50_000)))
  const { transfers, kept, snapshot } = await setUp({ send })
  const child = spawn(process.execPath, LOADER)
  while (statSync(`${kept}.incomplete`, { throwIfNoEntry: false })?.size !== 50_000) {
    assert.is(child.exitCode, null)
    await sleep(20)
  }
  child.kill('SIGKILL')
  await once(child, 'close')
  await assertLoads()
  assert.equal([transfers.map(({ from }) => from), readdirSync(snapshot)], [[0, 50_000], readdirSync(NARROW)])
})

test('a start that is whole is kept, and one that is wrong is thrown away', async () => {
  for (const [start, expected] of [
    [WEIGHTS, [WEIGHTS.length]],
    ['wrong', [5, 0]],
  ]) {
    const { transfers, kept, snapshot } = await setUp()
    mkdirSync(snapshot, { recursive: true })
    writeFileSync(`${kept}.incomplete`, start)
    await assertLoads()
    assert.equal(
      transfers.map(({ from }) => from),
      expected,
    )
  }
})

test('two processes make one download', async () => {
  const { transfers } = await setUp({ send: (response, bytes) => setTimeout(() => response.end(bytes), 1000) })
  const both = await Promise.all([1, 2].map(() => promisify(execFile)(process.execPath, LOADER)))
  assert.equal([both.map(({ stdout }) => stdout), transfers.length], [['loaded\n', 'loaded\n'], 1])
})

test('an abort stops a download', async () => {
  await setUp({ send: (response, bytes) => response.write(bytes.subarray(0, 10)) })
  const stop = new AbortController()
  assertRefused(await attemptAsync(() => loadModel(NAME, { signal: stop.signal, onProgress: () => stop.abort() })), {
    _tag: 'Aborted',
  })
})

test('no network, a 404 and wrong bytes each name the cure, and leave no weights', async () => {
  const { close, kept } = await setUp({ files: { 'model.safetensors': WEIGHTS.with(-1, 1) } })
  assertRefused(await attemptAsync(() => loadModel(NAME)), { _tag: 'Damaged' }, /SHA-256.*try again/)
  assert.not.ok([kept, `${kept}.incomplete`].some(existsSync))
  assertRefused(await attemptAsync(() => loadModel(`${NAME}@absent`)), { _tag: 'NotOnHub' }, /404.*name and revision/)
  close()
  assertRefused(
    await attemptAsync(() => loadModel('dinov2-small', { timeout: 0.5 })),
    { _tag: 'DownloadFailed' },
    /ECONNREFUSED.*check the network.*folder/,
  )
})

if (process.platform === 'win32') console.log('skipped: a disk that fills during a download (it needs a POSIX shell)')
else {
  test('a disk that fills during a download names the cure', async () => {
    const { kept } = await setUp()
    const { stdout } = await promisify(execFile)('sh', [
      '-c',
      'ulimit -f 20 && exec "$@"',
      'sh',
      process.execPath,
      ...LOADER,
    ])
    assert.match(stdout, /cannot write .*model\.safetensors: the file is larger .*HF_HOME/)
    assert.not.ok(existsSync(kept))
    await assertLoads()
  })
}

test('another architecture is refused by name before its weights are fetched', async () => {
  for (const [config, name] of [
    [{ model_type: 'clip' }, 'clip'],
    [{ architecture: 'resnet18' }, 'resnet18'],
    [{ model_type: 'dinov2', use_swiglu_ffn: true }, 'swiglu'],
  ]) {
    const { transfers } = await setUp({ files: { 'config.json': JSON.stringify(config) } })
    assertRefused(
      await attemptAsync(() => loadModel(NAME)),
      { _tag: 'UnsupportedModel' },
      new RegExp(`"${name}".*\`backbone\` function`),
    )
    assert.equal(transfers, [])
  }
})

test('a name that is not OWNER/NAME[@REVISION] makes no request', async () => {
  const { requests } = await setUp()
  for (const name of ['', 'narrow', '../narrow', 'a/b/c', 'a/b@', 'a/b@../c', 'a/b?c', 'a--b/c', '//a/b']) {
    assertRefused(await attemptAsync(() => loadModel(`hf:${name}`)), { _tag: 'BadModel' }, /hf:OWNER\/NAME/)
  }
  assert.equal(requests, [])
})

test.run()
