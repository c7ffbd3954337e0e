// The command on real picture files, and the cache of their features.
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/entries/index.js'
import { classifyEach, classifyFiles, enrolFiles, loadModel, saveClassifier } from '../../lib/entries/node.js'
import { sha256 } from '../../lib/node/files.js'
import { openCache } from '../../lib/node/pictures/cache.js'
import { threadsThatFit } from '../../lib/node/pictures/runner.js'
import { assertRefused } from '../support/classifiers.js'
import { MAIN, met, scratch } from '../support/command.js'
import { fixture, folderOf } from '../support/files.js'
import { treeOf } from '../support/inbox.js'
import { onlyIf } from '../support/skip.js'

const root = scratch()
const at = (...names) => join(root, ...names)
await writeSamples(root)
const QUERIES = readdirSync(at('queries'))
  .sort()
  .map((name) => at('queries', name))

let embedded = 0
const engine = {
  ...wasm,
  choose: async () => engine,
  evaluate: async (work) => {
    const results = await wasm.evaluate(work)
    embedded += results[0].shape[0]
    return results
  },
}
const model = unwrap(await loadModel('characters'))
const glyphs = unwrap(await enrolFiles(at('known'), { model, engine, metric: 'cosine' }))
await saveClassifier(at('c.met'), glyphs)

/** How many pictures went through the backbone, and their scores. */
const run = async (paths, options, classifier = glyphs) => {
  const before = embedded
  const scores = unwrap(await classifyFiles(classifier, paths, options)).map(({ score }) => score)
  return [embedded - before, scores]
}

const withCache = (work) => async () => {
  const folder = (process.env.MET_FEATURE_CACHE = join(scratch(), 'cache'))
  await work(folder).finally(() => (process.env.MET_FEATURE_CACHE = 'off'))
}
const entriesIn = (folder) => Object.keys(treeOf(folder)).map((name) => join(folder, name))

test(
  'a picture is embedded once for each backbone, whatever it is called',
  withCache(async (cache) => {
    const [a, b, c] = QUERIES
    const [, scores] = await run([a, b, c], { cache: false })
    assert.not(existsSync(cache))
    const copy = join(folderOf({ 'copy.png': readFileSync(a) }), 'copy.png')
    assert.equal(await run([a, b, copy]), [2, [scores[0], scores[1], scores[0]]])
    assert.equal(await run([a, b, c]), [1, scores])
    writeFileSync(copy, readFileSync(b))
    assert.equal(await run([copy]), [0, [scores[1]]])

    const [name, { data, shape }] = Object.entries(model.weights).find(([, { shape }]) => shape.length === 4)
    const nudged = {
      ...model.weights,
      [name]: { shape, data: data.map((x, at) => (at === data.length - 1 ? x + 1 : x)) },
    }
    for (const change of [{ weights: nudged }, { preprocessing: { ...model.preprocessing, filter: 'bicubic' } }]) {
      assert.is((await run([a], {}, { ...glyphs, model: { ...glyphs.model, ...change } }))[0], 1)
    }
  }),
)

test(
  'a damaged entry is made again, and a cache that cannot be written draws one warning',
  withCache(async (cache) => {
    const first = await run(QUERIES.slice(0, 2))
    const [cut, flipped] = entriesIn(cache)
    writeFileSync(cut, readFileSync(cut).subarray(0, 2))
    writeFileSync(
      flipped,
      readFileSync(flipped).map((byte, at) => (at === 60 ? ~byte : byte)),
    )
    assert.equal([await run(QUERIES.slice(0, 2)), (await run(QUERIES.slice(0, 2)))[0]], [first, 0])
    const tags = []
    process.env.MET_FEATURE_CACHE = join(cut, 'below')
    assert.equal(await run(QUERIES.slice(0, 2), { onWarning: ({ _tag }) => tags.push(_tag) }), first)
    assert.equal(tags.filter((tag) => tag === 'NoCache').length, 1)
  }),
)

test(
  'the cache keeps to its bound, and drops what was used longest ago',
  withCache(async (folder) => {
    const keys = range(4).map((n) => `00${sha256(`${n}`).slice(2)}`)
    const threeOnEachShelf = () => openCache({ cache: true }, 256 * 3 * 4096)
    for (const [n, key] of keys.slice(0, 3).entries()) {
      threeOnEachShelf().put(key, n)
      utimesSync(join(folder, '00', key.slice(2)), n, n)
    }
    threeOnEachShelf().get(keys[0])
    threeOnEachShelf().put(keys[3], 3)
    assert.equal(keys.map(threeOnEachShelf().get), [0, undefined, 2, 3])
  }),
)

test('threads are fewer where memory is short', () => {
  const large = { model: { weights: { all: { data: { byteLength: 2 ** 29 } } } } }
  assert.equal(
    [2 ** 28, 2 ** 30, 2 ** 34].map((free) => threadsThatFit(8, large, free)),
    [1, 2, 8],
  )
})

test(
  'a run that is stopped says so, and the next embeds only the rest',
  withCache(async () => {
    const stop = new AbortController()
    const options = { signal: stop.signal, onProgress: (done) => done === 2 && stop.abort() }
    assertRefused(await classifyFiles(glyphs, QUERIES, options), { _tag: 'Aborted' })
    assert.is((await run(QUERIES))[0], QUERIES.length - 2)
  }),
)

test('decisions arrive in parts, in order', async () => {
  const [parts, header] = [[], range(256).map((n) => `f${n}`)]
  const rows = range(1030).map((n) => range(256).map((d) => Math.sin(n + d)))
  const table = join(folderOf({ 'q.csv': [header, ...rows].join('\n') }), 'q.csv')
  unwrap(await classifyEach(glyphs, table, (part) => parts.push([part.length, part[0].input])))
  assert.equal(parts, [
    [1024, `${table}[0]`],
    [6, `${table}[1024]`],
  ])
})

const mixed = folderOf({ 'cut.png': fixture('grey.png').subarray(0, 50), 'lone.NEF': 'raw' })
cpSync(at('queries'), mixed, { recursive: true })

test('the readable files are answered and sorted as the CSV says, the others are named, and the exit code is 2', () => {
  const env = { ...process.env, MET_FEATURE_CACHE: '', XDG_CACHE_HOME: at('caches') }
  const args = [MAIN, 'classify', at('c.met'), at('absent.png'), mixed, '--csv', '--copy-to', at('sorted')]
  const { stdout, stderr, status } = spawnSync(process.execPath, args, { encoding: 'utf8', env })
  const [header, ...rows] = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(','))
  assert.equal([status, rows.length, header.slice(0, 3)], [2, QUERIES.length, ['input', 'answer', 'label']])
  assert.match(stderr, /absent\.png: no such file.*cut\.png: .*damaged.*lone\.NEF: camera RAW/s)
  assert.equal(new Set(rows.map(([, answer]) => answer === 'known')).size, 2)
  const expected = rows.map(([input, , label]) => `${label || 'unknown'}/${input.split(/[\\/]/).at(-1)}`)
  assert.equal(Object.keys(treeOf(at('sorted'))).sort(), expected.sort())
  assert.is(entriesIn(at('caches', 'meta-evidential-transformer')).length, QUERIES.length)
})

test('JSON lists the unreadable apart, --skip-bad forgives them, and code is refused unless it listens', async () => {
  const { stdout, status } = met('classify', at('c.met'), mixed, '--json', '--skip-bad')
  const { results, unreadable } = JSON.parse(stdout)
  const bad = [join(mixed, 'cut.png'), join(mixed, 'lone.NEF')]
  assert.equal([status, results.length, unreadable.map(({ input }) => input)], [0, QUERIES.length, bad])
  assertRefused(await classifyFiles(glyphs, mixed), { _tag: 'BadPicture' }, /2 of the/)
  const heard = []
  const [, scores] = await run(mixed, { onUnreadable: ({ path }) => heard.push(path) })
  assert.equal([scores.length, heard], [QUERIES.length, bad])
})

onlyIf(
  process.platform === 'linux',
  test,
  'only Linux takes any bytes for a name',
)('names that are not UTF-8 are read, as arguments too, and copied as they are', async () => {
  const script = `cp -r known latin && mv "latin/$CLASS" "$(printf 'latin/No\\353l')" && mkdir in &&
      cp "$EXAMPLE" "$(printf 'in/caf\\351.png')" && echo notes > "$(printf 'in/caf\\351.xmp')"`
  const [CLASS] = readdirSync(at('known'))
  const env = { ...process.env, CLASS, EXAMPLE: at('known', CLASS, readdirSync(at('known', CLASS))[0]) }
  const shell = (...args) => spawnSync('sh', ['-c', ...args], { cwd: root, env, encoding: 'utf8' })
  shell(script)
  await saveClassifier(at('latin.met'), unwrap(await enrolFiles(at('latin'), { model, metric: 'cosine' })))
  const { stdout, status } = shell('"$0" "$1" classify latin.met in/* --copy-to out', process.execPath, MAIN)
  assert.is(status, 0)
  assert.match(stdout, /in\/café\.png +known +Noël/)
  assert.equal(readdirSync(at('out', 'Noël'), 'latin1').sort(), ['café.png', 'café.xmp'])
})

test.run()
