// The studio keeps work: through reloads, among tabs, and from the release before.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { deserialize } from 'node:v8'
import { gunzipSync } from 'node:zlib'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { launchChromium, withChromium } from '../support/browser.js'
import { assertClose } from '../support/close.js'
import { scratch } from '../support/command.js'
import { ROOT } from '../support/consumer.js'
import { mockHub } from '../support/hub.js'
import { hubEnvironment, NARROW_MODEL, startStudio, userOf, visit, writeDiscs } from '../support/studio.js'

const inBrowser = withChromium(test)
const folder = scratch()
const { red, blue } = await writeDiscs(folder)
await writeSamples(folder)
const hub = await mockHub()
const studio = await startStudio(hubEnvironment(hub.url), '--model', NARROW_MODEL)

let browser
test.after(async () => {
  studio.close()
  await browser?.close()
})

const open = async (use, options) => visit((browser ??= await launchChromium()), `${studio.url}#photos`, use, options)

inBrowser('two tabs that work at once lose nothing, and a message undoes only its own change', () =>
  open(async (first) => {
    await first.addClass('red')
    const second = userOf(await first.page.context().newPage())
    await second.page.goto(first.page.url())
    await second.settle()
    await first.fire('drop', '.card', [...red, ...blue])
    // Each tab makes all its changes in one task, so neither can have heard of the other's.
    const addAtOnce = ({ page }, names, time) =>
      page.locator('[name=name]').evaluate(
        (input, [names, time]) => {
          while (Date.now() < time);
          for (const name of names) Object.assign(input, { value: name }).form.requestSubmit()
        },
        [names, time],
      )
    const time = Date.now() + 500
    await Promise.all([addAtOnce(first, ['a', 'both'], time), addAtOnce(second, ['b', 'both'], time)])
    for (const { page, classes } of [first, second]) {
      await page.locator('.card').nth(3).waitFor()
      assert.equal(await classes(), { red: 10, a: 0, b: 0, both: 0 })
    }

    await first.press('Remove a')
    const undo = first.page.locator('.message').getByText('Undo')
    assert.is(await undo.count(), 1)
    await second.addClass('late')
    await first.page.getByLabel('Name of late').waitFor()
    assert.is(await undo.count(), 0)
    await first.page.reload()
    assert.equal(await first.classes(), { red: 10, b: 0, both: 0, late: 0 })
  }),
)

const noteRequests = (context) =>
  context.addInitScript(
    'if (isSecureContext) StorageManager.prototype.persist = async () => (window.wasAskedToKeep = true)',
  )

inBrowser(
  'photographs that are being added outlast a reload, and none is said to be added to a class that is gone',
  () =>
    open(
      async ({ page, addClass, holdAfter, fire, classes, text, button }) => {
        await addClass('red')
        assert.is(await page.evaluate('window.wasAskedToKeep'), true)
        await holdAfter(2)
        await fire('drop', '.card', [...red, ...blue])
        await page.waitForSelector('text=Adding 8 pictures')
        await page.reload()
        assert.equal([await classes(), await page.locator('.card img').count()], [{ red: 10 }, 10])

        await addClass('blue')
        const release = await holdAfter(1)
        await fire('drop', '.card >> nth=1', blue)
        await page.waitForSelector('text=Adding 4 pictures')
        await button('Remove blue').click()
        await release()
        assert.equal([await classes(), await text('#notice')], [{ red: 10 }, 'Removed “blue”.'])
        await page.locator('.message').getByText('Undo').click()
        assert.equal([await classes(), await page.locator('.card img').count()], [{ red: 10, blue: 5 }, 15])
      },
      { before: noteRequests },
    ),
)

inBrowser('a browser with no storage says so, and the page goes on', () =>
  open(
    async ({ choose, classes, text }) => {
      assert.match(await text('#notice'), 'cannot keep your work')
      await choose('Add folders…', join(folder, 'discs'))
      assert.equal(await classes(), { blue: 5, red: 5 })
    },
    { before: (context) => context.addInitScript('indexedDB.open = () => { throw new Error("denied") }') },
  ),
)

/**
 * Both databases as the page of ee2f996 left them, and what that page showed. The one large value, the drawings'
 * model, is kept as its header and its hash, and is put together again from the shipped weights.
 */
const oldStorage = () => {
  const { stores, shown } = deserialize(
    gunzipSync(readFileSync(join(ROOT, 'spec/fixtures/releases/ee2f996/studio.v8.gz'))),
  )
  const { tensors } = decodeSafetensors(readFileSync(join(ROOT, 'models/drawings.safetensors')))
  const models = stores['met-studio-models-1']
  const [key, { header, sha256 }] = Object.entries(models).find(([, value]) => value.header)
  const names = Object.keys(JSON.parse(Buffer.from(header.subarray(8)))).filter((name) => name in tensors)
  const bytes = Buffer.concat([
    header,
    ...names.map((name) => Buffer.from(Float32Array.from(tensors[name].data).buffer)),
  ])
  assert.is(createHash('sha256').update(bytes).digest('hex'), sha256)
  models[key] = new Uint8Array(bytes)
  return { stores, shown }
}

/** Runs in a page. */
const fill = async (stores) => {
  for (const [name, values] of Object.entries(stores)) {
    const request = indexedDB.open(name)
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore('values')
      for (const [key, value] of Object.entries(values)) store.put(value, key)
    }
    await new Promise((resolve) => (request.onsuccess = resolve))
  }
}

inBrowser('work that ee2f996’s page saved opens whole, with its history, and answers as it did', () => {
  const { stores, shown } = oldStorage()
  const before = async (context) => {
    const page = await context.newPage()
    await page.goto(`${studio.url}LICENCES.txt`)
    await page.evaluate(fill, stores)
    await page.close()
  }
  return open(
    async ({ page, classes, text, transfer, score, press, settle }) => {
      // The first opening converts it, and the second clears the old value away.
      for (let times = 0; times < 2; times++) await settle().then(() => page.reload())
      await press('Redo')
      assert.equal(Object.keys(await classes()), ['house', 'spiral', 'star', 'Unknown'])
      await press('Undo')
      await press('Undo')
      assert.is((await classes()).wave, 5)
      await press('Redo')

      for (const [name, { answers, ...expected }] of Object.entries(shown)) {
        await page.click(`nav >> text=${name}`)
        assert.equal(
          [await classes(), await text('[data-place=strangers] .count')],
          [expected.classes, expected.strangers],
        )
        if (name === 'Photographs') assert.is(await text('#threshold-value'), expected.threshold)
        if (name === 'discs.met') assert.is(await text('#threshold-value'), expected.threshold)
        else assert.is(await page.locator('.card .absent').count(), 0)
        for (const [file, answer] of Object.entries(answers)) {
          await transfer('drop', '.try', [join(folder, name === 'Drawings' ? 'queries' : '', file)])
          assert.is(await text('#answer'), answer.answer, `${name}: ${file}`)
          assertClose(await score(), answer.score, 1e-4, { label: `${name}: ${file}` })
        }
      }
      await press('Decide by evidence')
      assert.is(await page.getByLabel('Set to').inputValue(), 'give the likeliest answer')
    },
    { before },
  )
})

test.run()
