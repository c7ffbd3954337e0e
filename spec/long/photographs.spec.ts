// The README's main job as a new user meets it: an installed tarball, an empty cache and real photographs.
import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { withChromium } from '../support/browser.js'
import { ROOT } from '../support/consumer.js'
import { inPage } from '../support/hub-page.js'
import { withHub } from '../support/hub.js'
import { treeOf } from '../support/inbox.js'
import { commandOf, installedProject, tarball, withInstall } from '../support/installed.js'
import { unpacked, withRealData } from '../support/real-data.js'

const KNOWN = ['Banana', 'Arla-Standard-Milk', 'Red-Bell-Pepper', 'Tropicana-Apple-Juice']
const NEW = 'Avocado'

const COMMANDS = readFileSync(join(ROOT, 'README.md'), 'utf8')
  .match(/(?<=^npx met )(enrol things|classify things\.met) [^#\r\n]*/gm)
  .map((line) => line.trim().split(/ +/))

const photographs = (part, product, count) => {
  const folder = join(unpacked('groceries'), part, product)
  return readdirSync(folder)
    .sort()
    .slice(0, count)
    .map((name) => join(folder, name))
}

/** Five examples of each product. The inbox has a new photograph of each, strangers, a HEIC, a sidecar and a cut file. */
const layOut = (project) => {
  const put = (path, ...names) => cpSync(path, join(project, ...names))
  for (const product of KNOWN) {
    photographs('examples', product, 5).forEach((path, at) => put(path, 'things', product, `${at}.jpg`))
    put(photographs('queries', product, 1)[0], 'inbox', `${product}.jpg`)
  }
  photographs('queries', NEW, 4).forEach((path, at) => put(path, 'inbox', `${NEW}-${at}.jpg`))
  put(join(ROOT, 'spec/fixtures/pictures/turned.heic'), 'inbox', 'IMG_1.HEIC')
  writeFileSync(join(project, 'inbox', 'Banana.xmp'), '<x:xmpmeta/>')
  writeFileSync(join(project, 'inbox', 'cut.jpg'), readFileSync(join(project, 'inbox', 'Banana.jpg')).subarray(0, 2000))
}

const answersInPage = (project, file, names) =>
  inPage(
    async ({ file, names }) => {
      const { classifierFromBytes, classifyMany, unwrap } = globalThis.met
      const classifier = unwrap(classifierFromBytes(await (await fetch(`/${file}`)).arrayBuffer()))
      const pictures = await Promise.all(names.map(async (name) => (await fetch(`/${name}`)).blob()))
      return unwrap(await classifyMany(classifier, pictures)).map(({ label, confidence }) => ({ label, confidence }))
    },
    { file, names },
    { project, files: Object.fromEntries([file, ...names].map((name) => [`/${name}`, { file: join(project, name) }])) },
  )

withInstall('tarball', withHub(withRealData(withChromium(test))))(
  "the README's commands sort photographs and learn from moves, then do so offline, and Chromium gives the same answers",
  async () => {
    const project = installedProject(tarball(), '--ignore-scripts')
    layOut(project)
    const at = (...names) => join(project, ...names)
    const env = { ...process.env, HF_HUB_CACHE: at('hub'), XDG_CACHE_HOME: at('caches'), MET_FEATURE_CACHE: '' }
    const met = (args, expected = 0) => {
      const result = spawnSync(process.execPath, [commandOf(project), ...args], { cwd: project, encoding: 'utf8', env })
      assert.is(result.status, expected, result.stderr)
      return result
    }
    const assertSorted = (folderOfNew) => {
      const known = KNOWN.map((product) => `${product}/${product}.jpg`)
      const others = [
        'Banana/Banana.xmp',
        'unknown/IMG_1.HEIC',
        ...range(4).map((n) => `${folderOfNew}/${NEW}-${n}.jpg`),
      ]
      assert.equal(Object.keys(treeOf(at('sorted'))).sort(), [...known, ...others].sort())
    }

    const [enrol, classify] = COMMANDS
    assert.match(met(enrol).stderr, /siglip2-base/)
    env.HF_HUB_OFFLINE = '1'
    assert.match(met(classify, 2).stderr, /cut\.jpg: .*damaged/)
    assertSorted('unknown')
    const saved = readFileSync(at('things.met'))
    assert.ok(saved.length < 200e3, 'the classifier names its backbone')
    met(enrol)
    assert.ok(readFileSync(at('things.met')).equals(saved))

    mkdirSync(at('sorted', NEW))
    for (const n of range(2))
      renameSync(at('sorted', 'unknown', `${NEW}-${n}.jpg`), at('sorted', NEW, `${NEW}-${n}.jpg`))
    met(['edit', 'things.met', '--learn', 'sorted'])
    met(classify, 2)
    assertSorted(NEW)

    met([...enrol.slice(0, 2), '--out', 'whole.met', '--standalone'])
    const names = ['inbox/Banana.jpg', `inbox/${NEW}-0.jpg`]
    const { results } = JSON.parse(met(['classify', 'whole.met', ...names, '--json']).stdout)
    for (const [n, { label, confidence }] of (await answersInPage(project, 'whole.met', names)).entries()) {
      assert.is(label, results[n].label)
      assert.ok(Math.abs(confidence - results[n].confidence) < 0.01, `${names[n]}: ${confidence}`)
    }
  },
)

test.run()
