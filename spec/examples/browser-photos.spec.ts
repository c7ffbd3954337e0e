// The studio's photographs, webcam and GPU. The model is the narrow one, from a hub on loopback.
import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { promisify } from 'node:util'
import Papa from 'papaparse'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { unwrap } from '../../lib/entries/index.js'
import { classifyFiles, enrolFiles, loadModel } from '../../lib/entries/node.js'
import { launchChromium, withChromium } from '../support/browser.js'
import { assertClose } from '../support/close.js'
import { MAIN, scratch } from '../support/command.js'
import { mockHub, NARROW } from '../support/hub.js'
import { disc, hubEnvironment, NARROW_MODEL, startStudio, visit, writeDiscs } from '../support/studio.js'

const inBrowser = withChromium(test)
const folder = scratch()
const FILM = join(folder, 'camera.y4m')

const { red, blue, queries } = await writeDiscs(folder)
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

inBrowser('with no GPU, folders of pictures are taught, and the page and its file answer as the library does', () =>
  open(`${studio.url}#photos`, async ({ page, press, choose, classes, batch, tile, text, score, exportTo }) => {
    await press('Use the GPU')
    assert.is(await text('#notice'), 'This browser offers no GPU, so the processor goes on.')
    assert.match(await text('.engine'), 'on the processor')
    const model = unwrap(await loadModel(NARROW))
    const library = unwrap(await enrolFiles(join(folder, 'discs'), { model, threads: 1 }))
    const expected = unwrap(await classifyFiles(library, queries, { threads: 1 }))
    await choose('Add folders…', join(folder, 'discs'))
    await page.reload()
    assert.equal([await classes(), await page.locator('.card img').count()], [{ blue: 5, red: 5 }, 10])
    await choose('Try pictures…', queries)
    const saved = join(scratch(), 'classifier.met')
    await exportTo(saved)
    // The mock hub is in this process, which must not be blocked.
    const command = [MAIN, 'classify', saved, ...queries, '--json', '--threads', '1']
    const { results } = JSON.parse((await promisify(execFile)(process.execPath, command, { env: hubVariables })).stdout)

    for (const [at, label] of ['red', 'blue', null].entries()) {
      const name = basename(queries[at])
      await tile(name).click()
      assert.equal([await text('#answer'), expected[at].label, results[at].label], [label ?? 'Unknown', label, label])
      assertClose([await score(), results[at].score], [expected[at].score, expected[at].score], 1e-3)
      const { confidence } = (await batch()).find((shown) => shown.name === name)
      assert.ok(Math.abs(confidence - Math.min(100 * expected[at].confidence, 99)) < 1)
      assert.match(await text('#reason'), `${confidence}% confident.`)
    }
  }),
)

inBrowser('every file that is dropped, chosen or pasted is used or named, and no drawing follows the user here', () =>
  open(studio.url, async ({ page, addClass, transfer, choose, classes, text, batch, dropFolder, button }) => {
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
    assert.equal(Object.fromEntries((await batch()).map(({ name, group }) => [name, group])), {
      'red.png': 'red',
      'blue.png': 'blue',
      'lime.png': 'Unknown',
      'notes.txt': 'Not read',
    })
    await transfer('paste', 'body', [queries[1]])
    assert.equal([await text('#answer'), (await batch()).length], ['blue', 4])
    await page.locator('.teach-as').getByText('blue').dblclick()
    assert.equal([await classes(), await text('#notice')], [{ red: 5, blue: 6 }, 'Added 1 example.'])
    await button('Add the picture to blue').click()
    assert.equal(await classes(), { red: 5, blue: 6 })

    await page.locator('.try input[multiple]').evaluate((input) => {
      const data = new DataTransfer()
      for (let n = 0; n <= 2000; n++) data.items.add(new File([], `${n}.png`))
      Object.assign(input, { files: data.files }).dispatchEvent(new Event('change'))
    })
    assert.match(await text('#notice'), 'The studio takes 2000 files at a time.')

    await dropFolder('.try', join(folder, 'discs'))
    assert.equal([await classes(), (await batch()).length], [{ red: 5, blue: 6 }, 14])
    await dropFolder('#classes', join(folder, 'discs'))
    assert.equal([await classes(), await text('#notice')], [{ red: 10, blue: 11 }, 'Added 10 examples.'])
  }),
)

const copies = (name, colour, places) =>
  Promise.all(places.map((place, n) => disc(join(folder, `${name}${n}.png`), colour, place)))
const [reds, limes, pinks] = await Promise.all([
  copies('=réd,', 'red', [0.5, 3.5, 6]),
  copies('lime', 'lime', [1, 2, 3]),
  copies('near', '#f81008', [1, 1.7, 2.4, 3.1]),
])

for (const [how, options] of Object.entries({
  keyboard: {},
  touch: { viewport: { width: 390, height: 664 }, hasTouch: true, isMobile: true },
})) {
  inBrowser(`a batch is answered as it comes, reviewed by ${how}, kept and saved, and strangers teach`, () =>
    open(
      `${studio.url}#photos`,
      async (user) => {
        const { page, choose, fire, transfer, holdAfter, batch, tile, classes, texts, button, obstacles } = user
        const use = async (target) => (how === 'touch' ? target.tap() : target.press('Space'))
        const shown = async (start) => (await batch()).filter(({ name }) => name.startsWith(start))
        const states = async (start) => [
          ...new Set((await shown(start)).map(({ group, tags }) => [group, ...tags].join('; '))),
        ]
        await choose('Add folders…', join(folder, 'discs'))
        const release = await holdAfter(2)
        await fire('drop', '.try', [...reds, ...limes])
        await page.waitForSelector('text=Looked at 2 of 6')
        await page.locator('.group.named [role=option]').nth(1).waitFor()
        await release()
        await transfer('drop', '.try', [...pinks, queries[1]])
        assert.equal(await Promise.all(['=réd', 'near', 'lime'].map(states)), [
          ['red'],
          ['red'],
          ['Unknown, and alike'],
        ])
        const confidences = (await batch()).filter(({ group }) => group === 'red').map(({ confidence }) => confidence)
        assert.equal(
          confidences,
          confidences.toSorted((a, b) => a - b),
        )
        assert.ok((await texts('.group h3')).includes('red 7'))

        await use(button('Make a class'))
        await page.waitForFunction(() => document.activeElement.ariaLabel === 'Name of their class')
        await page.keyboard.insertText('green')
        for (const colorScheme of ['light', 'dark']) {
          await page.emulateMedia({ colorScheme })
          assert.equal(await obstacles(), [])
        }
        await use(button('Make class'))
        assert.equal(
          [await classes(), await states('lime')],
          [{ blue: 5, red: 5, green: 3 }, ['green; taught; was unknown']],
        )

        for (const path of pinks) await use(tile(basename(path)))
        await use(page.locator('.teach').getByText('Strangers'))
        await user.settle()
        await page.reload()
        for (const state of await states('near')) assert.match(state, /^Unknown.*; taught; was red$/)
        assert.equal([(await batch()).length, (await texts('.dots p')).at(-1)], [11, 'Your strangers: 0 of 4 named'])

        const table = readFileSync(await user.download(button('Save as CSV')), 'utf8')
        const { data } = Papa.parse(table, { header: true, skipEmptyLines: true })
        const rowOf = (input) => data.filter((row) => row.input === input).map(({ label, taught }) => [label, taught])
        assert.equal(
          [table[0], data.length, rowOf('lime0.png'), rowOf('near0.png'), rowOf("'=réd,2.png").length],
          ['\ufeff', 11, [['green', 'green']], [['', 'unknown']], 1],
        )
      },
      options,
    ),
  )
}

inBrowser(
  'photographs offer both backbones with their sizes, fetch nothing before the choice, and keep it',
  async () => {
    const plain = await startStudio(hubVariables)
    const asked = (name) => hub.requests.filter(({ url }) => url.includes(name)).length
    await open(`${plain.url}#photos`, async ({ page, texts, text, press, transfer }) => {
      await transfer('drop', '.try', [queries[0]])
      assert.equal(await texts('.chooser .heading'), ['SigLIP 2 372 MB', 'DINOv2 88 MB'])
      assert.equal([asked('siglip'), asked('dinov2')], [0, 0])
      await page.getByText('SigLIP 2').click()
      await text('#reason')
      await page.reload()
      assert.is(await text('#reason'), 'The model is not on the hub, or is not public.')
      assert.equal([asked('siglip') > 0, asked('dinov2')], [true, 0])
      await press('Change the model')
      await page.getByText('DINOv2').click()
      await text('#reason')
      assert.ok(asked('dinov2') > 0)
    }).finally(plain.close)
  },
)

/** Makes the worker's timers a hundred times as quick. */
const HASTE = 'self.patiently = setTimeout; self.setTimeout = (work, time) => self.patiently(work, time / 100)'

inBrowser('a download that stalls fails and holds up no other project; one that goes on shows its progress, once', () =>
  open(studio.url, async ({ page, fire, text, button, choose }) => {
    await text('#answer')
    const stalled = new Promise((resolve) => (sendWeights = (response) => resolve(response.flushHeaders())))
    await page.click('nav >> text=Photographs')
    await stalled
    await page.getByLabel('Name of a new class').fill('red')
    await page.keyboard.press('Enter')
    await fire('drop', '.card', red)
    await page.click('nav >> text=Drawings')
    await button('Load sample classes').click()
    await page.waitForSelector('#answer:text-is("star")')

    await page.context().route('**/worker.js', async (route) => {
      const response = await route.fetch()
      await route.fulfill({ response, body: `${HASTE};${await response.text()}` })
    })
    await page.click('nav >> text=Photographs')
    await page.reload()
    assert.is(await text('#reason'), 'The model could not be downloaded. Check the network, and try again.')

    const rest = new Promise((resolve) => {
      sendWeights = (response, bytes) =>
        response.write(bytes.subarray(0, 9000), () => resolve(() => response.end(bytes.subarray(9000))))
    })
    await page.workers()[0].evaluate('self.setTimeout = self.patiently; 0')
    await button('Try again').click()
    await page.waitForSelector('progress[value="9000"]')
    await page.locator('.try input[multiple]').setInputFiles(queries[0])
    assert.is(await page.textContent('#answer'), 'Loading…')
    const finish = await rest
    finish()
    assert.is(await text('#answer'), 'red')

    const transfers = hub.transfers.length
    await page.reload()
    await choose('Try pictures…', queries[0])
    assert.equal([await text('#answer'), hub.transfers.length], ['red', transfers])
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
      await page.click('main summary')
      await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] })
      for (const [n, [name, scene]] of Object.entries(SCENES).entries()) {
        film([scene])
        await button('Start the camera').tap()
        await page.waitForSelector('.verdict:is(.known, .unknown)')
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

inBrowser('the camera shows after a dropped file, never records an old frame, and comes with an exported file', () =>
  open(
    `${studio.url}#webcam`,
    async ({ page, addClass, transfer, button, holdAfter, exportTo, choose, classes, score }) => {
      const answered = (label) => page.waitForSelector(`#answer:text-is("${label}")`)
      await addClass('warm')
      await transfer('drop', '.try', [queries[1]])
      film([SCENES.warm])
      await button('Start the camera').click()
      await answered('Unknown')
      await button('Hold to record warm').click()
      await answered('warm')
      const warmScore = await score()
      await button('Stop the camera').click()
      const recorded = await classes()
      assert.ok(recorded.warm > 0)

      const release = await holdAfter(0)
      film([SCENES.cold])
      await button('Start the camera').click()
      await page.waitForSelector('video')
      await button('Hold to record warm').click()
      assert.equal([await page.textContent('#answer'), await classes()], ['Looking…', recorded])
      await release()
      await page.waitForSelector('.nearest[data-score]')
      assert.ok((await score()) > warmScore)

      await exportTo(join(folder, 'webcam.met'))
      await choose('Open', join(folder, 'webcam.met'))
      film([SCENES.warm])
      await button('Start the camera').click()
      await answered('warm')
    },
  ),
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
        await choose('Try pictures…', await disc(join(folder, 'same.png'), 'red', 2.5))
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
