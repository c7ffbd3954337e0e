// The studio's whole loop on real photographs.
import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import { keyOf, split, uniforms } from '../../lib/core/random.js'
import { addExamples, classifyMany, enrol, toRows, unwrap } from '../../lib/entries/index.js'
import { loadModel, openDataset } from '../../lib/entries/node.js'
import { launchChromium, withChromium } from '../support/browser.js'
import { scratch } from '../support/command.js'
import { withHub } from '../support/hub.js'
import { realPath, unpacked } from '../support/real-data.js'
import { startStudio, visit } from '../support/studio.js'
import { longTest } from './support.js'

const shuffled = (items, key) => {
  const ranks = uniforms(key, items.length)
  return [...items.keys()].sort((a, b) => ranks[a] - ranks[b]).map((at) => items[at])
}

/** Five examples of five test products, and two batches with four items of each of those and of five others. */
const draw = (key, itemsOf) => {
  const drawn = (part, product) => shuffled(itemsOf(part, product), split(key, part, product))
  const tested = readFileSync(realPath('data/groceries-split.csv'), 'utf8').matchAll(/^([^,\n]+),[^,]*,test/gm)
  const names = [...new Set(Array.from(tested, ([, name]) => name))].sort()
  const usable = names.filter((name) => itemsOf('queries', name).length >= 8)
  const products = shuffled(usable, key).slice(0, 10)
  const some = (part, from, to) => products.map((product) => [product, drawn(part, product).slice(from, to)])
  return { taught: some('examples', 0, 5).slice(0, 5), tried: some('queries', 0, 4), fresh: some('queries', 4, 8) }
}

const drawPhotographs = (key) => {
  const [data, folder] = [unpacked('groceries'), scratch()]
  const filesOf = (...parts) =>
    readdirSync(join(data, ...parts))
      .sort()
      .map((file) => join(data, ...parts, file))
  const parts = draw(key, filesOf)
  for (const [part, products] of Object.entries(parts))
    for (const [product, files] of products)
      for (const file of files) cpSync(file, join(folder, part, product, basename(file)))
  return { folder, known: parts.taught.map(([product]) => product) }
}

withHub(withChromium(longTest))(
  'teaching the wrong ones of 40 groceries halves their errors, and adds none elsewhere',
  async () => {
    const { folder, known } = drawPhotographs(keyOf(18))
    // This puts the model in the cache on disk, from which the page gets it.
    unwrap(await loadModel('dinov2-small'))
    const [studio, browser] = [await startStudio({ ...process.env, HF_HUB_OFFLINE: '1' }), await launchChromium()]
    await visit(browser, `${studio.url}#photos`, async ({ page, choose, batch, tile, teachAs }) => {
      page.setDefaultTimeout(600_000)
      const wrongIn = async (part) =>
        (await batch()).flatMap(({ name, group }) => {
          const [from, product] = name.split('/')
          const right = known.includes(product) ? product : 'Strangers'
          return from === part && right !== (group.startsWith('Unknown') ? 'Strangers' : group) ? [{ name, right }] : []
        })
      await page.getByText('DINOv2').click()
      await choose('Add folders…', join(folder, 'taught'))
      for (const part of ['tried', 'fresh']) await choose('A folder…', join(folder, part))
      assert.is((await batch()).length, 80)
      const [wrong, fresh] = [await wrongIn('tried'), await wrongIn('fresh')]
      for (const answer of new Set(wrong.map(({ right }) => right))) {
        for (const { name } of wrong.filter(({ right }) => right === answer)) await tile(name).click()
        await teachAs(answer)
      }
      const [stillWrong, freshNow] = [await wrongIn('tried'), await wrongIn('fresh')]
      console.log(
        `measured: errors in 40 went from ${wrong.length} to ${stillWrong.length}, and in a fresh 40 from ${fresh.length} to ${freshNow.length}`,
      )
      assert.ok(wrong.length > 0 && stillWrong.length <= wrong.length / 2 && freshNow.length <= fresh.length)
    }).finally(() => Promise.all([studio.close(), browser.close()]))
  },
)

withHub(longTest)('so it does on average over 50 draws, on stored features', async () => {
  const { classes, labels, features } = unwrap(await openDataset(realPath('data/groceries-features.npz')))
  const [rows, model] = [toRows(features), unwrap(await loadModel('dinov2-small'))]
  const itemsOf = (part, product) => {
    const label = classes.indexOf(`${part}/${product}`)
    return rows.filter((_, at) => labels[at] === label)
  }
  const wrongIn = async (classifier, batch) => {
    const items = batch.flatMap(([product, own]) =>
      own.map((row) => [classifier.classes.includes(product) ? product : null, [row]]),
    )
    const answers = unwrap(
      await classifyMany(
        classifier,
        items.map(([, [row]]) => row),
      ),
    )
    return items.filter(([label], at) => label !== answers[at].label)
  }
  const counts = []
  for (const seed of range(50)) {
    const { taught, tried, fresh } = draw(keyOf(seed), itemsOf)
    const before = unwrap(await enrol(taught, { model }))
    const after = unwrap(await addExamples(before, await wrongIn(before, tried)))
    const wrong = await Promise.all([tried, fresh].flatMap((batch) => [wrongIn(before, batch), wrongIn(after, batch)]))
    counts.push(wrong.map(({ length }) => length))
  }
  const means = range(4).map((at) => meanOf(counts.map((own) => own[at])))
  const met = counts.filter(([a, b, c, d]) => b <= a / 2 && d <= c).length
  console.log(
    `measured: mean errors before and after, tried and fresh: ${means.map((x) => x.toFixed(1)).join(', ')}; ${met} draws meet both aims`,
  )
  assert.ok(means[1] <= means[0] / 2 && means[3] <= means[2])
})

test.run()
