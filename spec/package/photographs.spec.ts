// The README's main job as a new user meets it: an installed tarball, an empty cache and real photographs.
import { spawnSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { withChromium } from '../support/browser.js'
import { ROOT } from '../support/consumer.js'
import { inPage } from '../support/hub-page.js'
import { withHub } from '../support/hub.js'
import { commandOf, installedProject, tarball, withInstall } from '../support/installed.js'
import { realPath, unpacked, withRealData } from '../support/real-data.js'

const KNOWN = ['Banana', 'Arla-Standard-Milk', 'Red-Bell-Pepper', 'Tropicana-Apple-Juice']
const COMMIT = 'ed25f3a31f01632728cabb09d1542f84ab7b0056'

const COMMANDS = readFileSync(join(ROOT, 'README.md'), 'utf8')
  .match(/(?<=^npx met )(enrol examples|classify things\.met) [^#\r\n]*/gm)
  .map((line) => line.trim().split(/ +/))

/** Five examples of each product, and an inbox with a new photograph of each and one of something else. */
const layOut = (project) => {
  const photographs = (part, product, count) => {
    const folder = join(unpacked('groceries'), part, product)
    return readdirSync(folder)
      .sort()
      .slice(0, count)
      .map((name) => join(folder, name))
  }
  for (const product of KNOWN) {
    photographs('examples', product, 5).forEach((path, at) =>
      cpSync(path, join(project, 'examples', product, `${at}.jpg`)),
    )
    cpSync(photographs('queries', product, 1)[0], join(project, 'inbox', `${product}.jpg`))
  }
  cpSync(realPath('vectors/images/wide.jpg'), join(project, 'inbox', 'stranger.jpg'))
}

const answersInPage = (project, weights, names) =>
  inPage(
    async ({ endpoint, names }) => {
      const { classifyMany, fetchClassifier, unwrap } = globalThis.met
      const classifier = unwrap(await fetchClassifier(await (await fetch('/things.met')).arrayBuffer(), { endpoint }))
      const pictures = await Promise.all(names.map(async (name) => (await fetch(`/${name}`)).blob()))
      return unwrap(await classifyMany(classifier, pictures)).map(({ label, score }) => ({ label, score }))
    },
    (endpoint) => ({ endpoint, names }),
    {
      project,
      files: Object.fromEntries([
        ...['things.met', ...names].map((name) => [`/${name}`, { file: join(project, name) }]),
        ...readdirSync(weights).map((name) => [
          `/facebook/dinov2-small/resolve/${COMMIT}/${name}`,
          { file: join(weights, name) },
        ]),
      ]),
    },
  )

withInstall('tarball', withHub(withRealData(withChromium(test))))(
  "the README's commands sort photographs, then do so offline, and Chromium gives the same answers",
  async () => {
    const project = installedProject(tarball(), '--ignore-scripts')
    layOut(project)
    const cache = join(project, 'cache')
    const met = (args, env = {}) => {
      const options = { cwd: project, encoding: 'utf8', env: { ...process.env, HF_HUB_CACHE: cache, ...env } }
      const { status, stdout, stderr } = spawnSync(process.execPath, [commandOf(project), ...args], options)
      assert.is(status, 0, stderr)
      return { stdout, stderr }
    }

    assert.is(COMMANDS.length, 2)
    assert.match(met(COMMANDS[0]).stderr, /dinov2-small/)
    met(COMMANDS[1])
    for (const product of KNOWN) assert.equal(readdirSync(join(project, 'sorted', product)), [`${product}.jpg`])
    assert.equal(readdirSync(join(project, 'sorted/unknown')), ['stranger.jpg'])

    const saved = readFileSync(join(project, 'things.met'))
    assert.ok(saved.length < 100e3, 'the classifier names its backbone')
    COMMANDS.forEach((args) => met(args, { HF_HUB_OFFLINE: '1' }))
    assert.ok(readFileSync(join(project, 'things.met')).equals(saved))

    const { results } = JSON.parse(met(['classify', 'things.met', 'inbox', '--json'], { HF_HUB_OFFLINE: '1' }).stdout)
    const weights = join(cache, 'models--facebook--dinov2-small/snapshots', COMMIT)
    const names = results.map(({ input }) => input.replaceAll('\\', '/'))
    const answers = await answersInPage(project, weights, names)
    assert.equal(
      answers.map(({ label }) => label),
      results.map(({ label }) => label),
    )
    answers.forEach(({ score }, at) => assert.ok(Math.abs(score - results[at].score) < 0.01, `${names[at]}: ${score}`))
  },
)

test.run()
