// The studio's whole loop on real photographs.
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { keyOf, split, uniforms } from '../../lib/core/random.js'
import { unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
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

/** Five examples of five test products, and two batches with four photographs of each of those and of five others. */
const drawGroceries = (key) => {
  const [data, folder] = [unpacked('groceries'), scratch()]
  const filesOf = (part, product) => shuffled(readdirSync(join(data, part, product)).sort(), split(key, part, product))
  const tested = readFileSync(realPath('data/groceries-split.csv'), 'utf8').matchAll(/^([^,\n]+),[^,]*,test/gm)
  const names = [...new Set(Array.from(tested, ([, name]) => name))].sort()
  const products = shuffled(
    names.filter((name) => filesOf('queries', name).length >= 8),
    key,
  ).slice(0, 10)
  const copy = (part, product, files, to) => {
    mkdirSync(join(folder, to, product), { recursive: true })
    for (const file of files) copyFileSync(join(data, part, product, file), join(folder, to, product, file))
  }
  for (const [n, product] of products.entries()) {
    if (n < 5) copy('examples', product, filesOf('examples', product).slice(0, 5), 'taught')
    copy('queries', product, filesOf('queries', product).slice(0, 4), 'tried')
    copy('queries', product, filesOf('queries', product).slice(4, 8), 'fresh')
  }
  return { folder, known: products.slice(0, 5) }
}

withHub(withChromium(longTest))(
  'teaching the wrong ones of 40 groceries halves their errors, and adds none elsewhere',
  async () => {
    const { folder, known } = drawGroceries(keyOf(18))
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

test.run()
