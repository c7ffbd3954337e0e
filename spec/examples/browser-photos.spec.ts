// The studio's photographs, webcam and GPU. But for the groceries, the model is the narrow one, from a hub on loopback.
import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { keyOf, split, uniforms } from '../../lib/entries/equations.js'
import { unwrap } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { launchChromium, withChromium } from '../support/browser.js'
import { MAIN, scratch } from '../support/command.js'
import { mockHub, NARROW, withHub } from '../support/hub.js'
import { unpacked, withRealData } from '../support/real-data.js'
import { hubEnvironment, NARROW_MODEL, startStudio, visit } from '../support/studio.js'

const inBrowser = withChromium(test)
const folder = scratch()
const FILM = join(folder, 'camera.y4m')

/** A disc of one colour on grey, placed by `copy`. */
const disc = async (path, colour, copy) => {
  const shape = `<circle cx="${40 + 4 * copy}" cy="${50 - 2 * copy}" r="${30 + copy}" fill="${colour}"/>`
  mkdirSync(dirname(path), { recursive: true })
  await sharp(
    Buffer.from(`<svg width="96" height="80"><rect width="96" height="80" fill="#999"/>${shape}</svg>`),
  ).toFile(path)
  return path
}
const discs = (colour) =>
  Promise.all([0, 1, 2, 3, 4].map((n) => disc(join(folder, `discs/${colour}/${n}.png`), colour, n)))
const [red, blue] = await Promise.all(['red', 'blue'].map(discs))
const queries = await Promise.all(
  ['red', 'blue', 'lime'].map((colour, n) => disc(join(folder, `q${n}.png`), colour, 2.5)),
)
const notes = join(folder, 'notes.txt')
writeFileSync(notes, 'no picture')
writeFileSync(join(folder, 'discs/red/.DS_Store'), 'litter')

const sendWhole = (response, bytes) => response.end(bytes)
let sendWeights = sendWhole
test.after.each(() => void (sendWeights = sendWhole))
const hub = await mockHub({ send: (...parts) => sendWeights(...parts) })
const hubVariables = hubEnvironment(hub.url)
const studio = await startStudio(hubVariables, '--model', NARROW_MODEL)

let browser
test.after(async () => {
  studio.close()
  await browser?.close()
})

const CAMERA = [
  '--use-fake-ui-for-media-stream',
  '--use-fake-device-for-media-stream',
  `--use-file-for-fake-video-capture=${FILM}`,
]

const open = async (url, use, options) => {
  browser ??= await launchChromium({ flags: CAMERA })
  await visit(browser, url, use, options)
}

/** Teaches a folder of classes, and holds the page to the library, before and after a reload, and its file to the page. */
const answersAsTheLibrary = async (user, { examples, queries, model, tolerance, env }) => {
  const { page, choose, classes, texts, score, exportTo } = user
  const library = unwrap(await enrolFiles(examples, { model, threads: 1 }))
  const expected = unwrap(await classifyFiles(library, queries, { threads: 1 }))
  const assertAnswers = (found) => {
    assert.equal(
      found.map(({ label }) => label),
      expected.map(({ label }) => label),
    )
    const gap = Math.max(...found.map(({ score }, at) => Math.abs(score - expected[at].score)))
    assert.ok(gap <= tolerance, `the scores differ by ${gap}`)
    return gap
  }
  await choose('Add folders…', examples)
  await page.reload()
  assert.equal(await classes(), Object.fromEntries(library.classes.map((name) => [name, 5])))
  assert.is(await page.locator('.card img').count(), 5 * library.classes.length)
  await choose('Try pictures…', queries)
  const shown = []
  for (const [at, label] of (await texts('.strip span')).entries()) {
    await page.locator('.strip button').nth(at).click()
    shown.push({ label: label === 'Unknown' ? null : label, score: await score() })
  }
  const gap = assertAnswers(shown)

  const saved = join(scratch(), 'classifier.met')
  await exportTo(saved)
  // The mock hub is in this process, which must not be blocked.
  const run = await promisify(execFile)(
    process.execPath,
    [MAIN, 'classify', saved, ...queries, '--json', '--threads', '1'],
    { env },
  )
  assertAnswers(JSON.parse(run.stdout).results)
  return { labels: shown.map(({ label }) => label), gap }
}

inBrowser('folders of pictures are taught, and the page and its file answer as the library does', () =>
  open(`${studio.url}#photos`, async (user) => {
    const model = unwrap(await loadModel(NARROW))
    const given = { examples: join(folder, 'discs'), queries, model, tolerance: 1e-3, env: hubVariables }
    assert.equal((await answersAsTheLibrary(user, given)).labels, ['red', 'blue', null])
    assert.equal(await user.obstacles(), [])
  }),
)

const shuffled = (items, key) => {
  const ranks = uniforms(key, items.length)
  return [...items.keys()].sort((a, b) => ranks[a] - ranks[b]).map((at) => items[at])
}

withRealData(withHub(inBrowser))(
  'five grocery products, drawn by a seed, get the answers that the library gives',
  async () => {
    const [data, own, key] = [unpacked('groceries'), scratch(), keyOf(18)]
    const products = shuffled(readdirSync(join(data, 'examples')).sort(), key).slice(0, 10)
    const draw = (part, product, count, pathOf) =>
      shuffled(readdirSync(join(data, part, product)).sort(), split(key, part, product))
        .slice(0, count)
        .map((name) => {
          mkdirSync(dirname(pathOf(name)), { recursive: true })
          copyFileSync(join(data, part, product, name), pathOf(name))
          return pathOf(name)
        })
    for (const product of products.slice(0, 5))
      draw('examples', product, 5, (name) => join(own, 'taught', product, name))
    const queries = products.flatMap((product, n) => draw('queries', product, 1, () => join(own, `${n}.jpg`)))
    const model = unwrap(await loadModel('dinov2-small'))
    // The library has put the model in the cache, and the page gets it from there.
    const real = await startStudio({ ...process.env, HF_HUB_OFFLINE: '1' })
    await open(`${real.url}#photos`, async (user) => {
      // Two JPEG decoders may differ by a level or two.
      const { labels, gap } = await answersAsTheLibrary(user, {
        examples: join(own, 'taught'),
        queries,
        model,
        tolerance: 0.01,
      })
      const right = labels.map((label, n) => label === (n < 5 ? products[n] : null))
      const [named, rejected] = [right.slice(0, 5), right.slice(5)].map((part) => part.filter(Boolean).length)
      console.log(
        `measured: ${named} of 5 products named, ${rejected} of 5 others unknown, scores within ${gap.toPrecision(2)}`,
      )
    }).finally(real.close)
  },
)

inBrowser('every file that is dropped, chosen or pasted is used or named, and no drawing follows the user here', () =>
  open(studio.url, async ({ page, addClass, transfer, choose, classes, text, texts, settle }) => {
    await page.click('.pad')
    await page.click('nav >> text=Photographs')
    await addClass('red')
    await addClass('blue')
    assert.equal([await classes(), await text('#answer')], [{ red: 0, blue: 0 }, 'Ready'])
    await transfer('drop', '.card >> nth=0', [notes, ...red])
    assert.is(await text('#notice'), 'Added 5 examples, but notes.txt is not a picture that this browser can read.')
    await choose('Add pictures to blue', blue)
    assert.equal(await classes(), { red: 5, blue: 5 })
    await transfer('drop', 'h1', [notes, ...queries])
    assert.equal(await texts('.strip span:last-child'), ['Not a picture', 'red', 'blue', 'Unknown'])
    await transfer('paste', 'body', [queries[1]])
    assert.is(await text('#answer'), 'blue')

    const input = await page.context().newCDPSession(page)
    const data = { items: [], files: [join(folder, 'discs')], dragOperationsMask: 1 }
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await input.send('Input.dispatchDragEvent', { type, x: 99, y: 99, data })
    await page.waitForSelector('text=Added 10 examples.')
    await settle()
    assert.equal(await classes(), { red: 10, blue: 10 })
  }),
)

inBrowser('a download shows its progress and no stale answer, can be tried again, and happens once', () =>
  open(studio.url, async ({ page, press, text, button, choose }) => {
    await press('Load sample classes')
    sendWeights = (response) => response.destroy()
    await page.click('nav >> text=Photographs')
    assert.is(await text('#answer'), 'No answer')
    assert.match(await text('#reason'), /cannot download/)

    const rest = new Promise((resolve) => {
      sendWeights = (response, bytes) =>
        response.write(bytes.subarray(0, 9000), () => resolve(() => response.end(bytes.subarray(9000))))
    })
    await button('Try again').click()
    await page.waitForSelector('progress[value="9000"]')
    await page.locator('.try input[multiple]').setInputFiles(queries[0])
    assert.is(await page.textContent('#answer'), 'Loading…')
    const finish = await rest
    finish()
    assert.is(await text('#reason'), 'Nothing has been taught yet.')

    const transfers = hub.transfers.length
    await page.reload()
    await choose('Try pictures…', queries[0])
    assert.equal([await text('#answer'), hub.transfers.length], ['Unknown', transfers])
  }),
)

/** Puts a film of 640 × 480 in the camera, at ten frames a second. A scene is the two chroma levels of a bright band. */
const film = (scenes) => {
  const frame = ([u, v]) => {
    const luma = Buffer.alloc(640 * 480, 60).fill(180, 640 * 160, 640 * 320)
    return [Buffer.from('FRAME\n'), luma, Buffer.alloc(320 * 240, u), Buffer.alloc(320 * 240, v)]
  }
  writeFileSync(
    FILM,
    Buffer.concat([Buffer.from('YUV4MPEG2 W640 H480 F10:1 Ip A1:1 C420\n'), ...scenes.flatMap(frame)]),
  )
}
const SCENES = { warm: [90, 200], cold: [200, 90] }

/** The processor time in milliseconds of each task on a page's main thread. Unlike wall time, load does not stretch it. */
const mainThreadTasks = ({ traceEvents }) => {
  const threads = traceEvents.filter(({ name, args }) => name === 'thread_name' && args.name === 'CrRendererMain')
  return traceEvents
    .filter(
      ({ name, pid, tid, tdur }) =>
        name === 'RunTask' && tdur >= 0 && threads.some((main) => main.pid === pid && main.tid === tid),
    )
    .map(({ tdur }) => tdur / 1000)
}

inBrowser('holding a button records the camera, the answer follows it, and no task takes 100 ms', () =>
  open(
    `${studio.url}#webcam`,
    async ({ page, addClass, button, obstacles }) => {
      const countOf = (n) => page.locator('.card').nth(n).locator('[role=option]')
      const answered = (label) =>
        page.waitForFunction((label) => document.getElementById('answer').textContent === label, label)
      const touch = await page.context().newCDPSession(page)
      const holds = {
        warm: async (target, during) => {
          await target.scrollIntoViewIfNeeded()
          const { x, y } = await target.boundingBox()
          await touch.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: x + 20, y: y + 20 }] })
          await during()
          await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] })
        },
        cold: async (target, during) => {
          await target.focus()
          await page.keyboard.down('Space')
          await during()
          await page.keyboard.up('Space')
        },
      }
      for (const name of Object.keys(SCENES)) await addClass(name)
      await page.click('summary')
      await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] })
      for (const [n, [name, scene]] of Object.entries(SCENES).entries()) {
        film([scene])
        await button('Start the camera').tap()
        await answered('Unknown')
        await holds[name](button(`Hold to record ${name}`), () => countOf(n).nth(5).waitFor({ state: 'attached' }))
        await answered(name)
        await button('Stop the camera').tap()
        await answered('Ready')
      }
      const recorded = await page.locator('[role=option]').count()
      film(Object.values(SCENES).flatMap((scene) => Array(8).fill(scene)))
      await button('Start the camera').tap()
      for (const label of ['warm', 'cold', 'warm']) await answered(label)
      const tasks = mainThreadTasks(JSON.parse(await browser.stopTracing()))
      console.log(`measured: the longest of ${tasks.length} tasks took ${Math.max(...tasks).toFixed(0)} ms`)
      assert.ok(tasks.length > 100 && Math.max(...tasks) < 100)

      assert.is(await page.locator('[role=option]').count(), recorded)
      assert.equal(await obstacles(), [])
      await page.emulateMedia({ colorScheme: 'dark' })
      assert.equal(await obstacles(), [])
      await button('Undo').tap()
      await countOf(1).first().waitFor({ state: 'detached' })
      assert.ok((await countOf(0).count()) > 5)
    },
    { viewport: { width: 390, height: 844 }, hasTouch: true },
  ),
)

inBrowser('without a GPU the page says so, and goes on', () =>
  open(studio.url, async ({ press, text }) => {
    await press('Use the GPU')
    assert.match(await text('#notice'), /no GPU was found/)
    assert.match(await text('.engine'), 'on the processor')
  }),
)

inBrowser(
  'WebGPU gives the same score, and when its device is lost the processor answers for the new picture',
  async () => {
    const software = await launchChromium({ gpu: true })
    const before = (context) =>
      context.route('**/settings.json', async (route) =>
        route.fulfill({ json: { ...(await (await route.fetch()).json()), allowSoftware: true } }),
      )
    await visit(
      software,
      `${studio.url}#photos`,
      async ({ page, choose, press, score, text }) => {
        await choose('Add folders…', join(folder, 'discs'))
        await choose('Try pictures…', queries[0])
        const expected = await score()
        await press('Use the GPU')
        await choose('Try pictures…', queries[0])
        assert.match(await text('.engine'), 'on gpu (webgpu, software)')
        assert.ok(Math.abs((await score()) - expected) < 0.01)

        await page.workers()[0].evaluate(`{
      const { createCommandEncoder } = GPUDevice.prototype
      GPUDevice.prototype.createCommandEncoder = function (settings) {
        this.destroy()
        return createCommandEncoder.call(this, settings)
      }
    }; 0`)
        await choose('Try pictures…', queries[1])
        assert.equal(
          [await text('#answer'), await text('#notice')],
          ['blue', 'The GPU failed, so the processor has taken over.'],
        )
      },
      { before },
    ).finally(() => software.close())
  },
)

test.run()
