// The studio's drawings, and the library in a page.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { buildSync } from 'esbuild'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { enrol, featuresFor, modelToBytes, unwrap } from '../../lib/entries/index.js'
import {
  classifyFiles,
  enrolFiles,
  loadClassifier,
  loadModel,
  openDataset,
  readPicture,
  saveClassifier,
} from '../../lib/entries/node.js'
import { launchChromium, serve, withChromium } from '../support/browser.js'
import { pictureModel, stripes, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'
import { NAME, output, ROOT, writeFiles } from '../support/consumer.js'
import { mockHub } from '../support/hub.js'
import { commandOf, installedProject, tarball, withInstall } from '../support/installed.js'
import { hubEnvironment, NARROW_MODEL, startStudio, startStudioOf, visit } from '../support/studio.js'

const POLICY = { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" }
const SAMPLES = { arrow: 5, house: 5, spiral: 5, star: 5, wave: 5 }
const inBrowser = withChromium(test)
const folder = scratch()
await writeSamples(folder)
const spiral = join(folder, 'queries/spiral.png')
const hub = await mockHub()
const studio = await startStudio(hubEnvironment(hub.url), '--model', NARROW_MODEL)

let browser
test.after(async () => {
  studio.close()
  await browser?.close()
})

const open = async (url, use, options) => visit((browser ??= await launchChromium()), url, use, options)

const withSamples = (use, options) =>
  open(
    studio.url,
    async (user) => {
      await user.press('Load sample classes')
      await use(user)
    },
    options,
  )

const ZED = [
  [60, 60],
  [240, 60],
  [60, 240],
  [240, 240],
]

const drawZ = async ({ mouse }, { x, y }, button = 'left') => {
  await mouse.move(x + ZED[0][0], y + ZED[0][1])
  await mouse.down({ button })
  for (const [dx, dy] of ZED.slice(1)) await mouse.move(x + dx, y + dy)
  await mouse.up({ button })
}

const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent)

inBrowser('nothing that was taught is lost without a way back, even after a reload', () =>
  withSamples(async ({ page, classes, press, button, choose, text }) => {
    await page.click('nav >> text=Photographs')
    assert.equal(await classes(), {})
    await page.click('nav >> text=Drawings')
    await button('Remove arrow').dblclick()
    assert.equal(Object.keys(await classes()), ['house', 'spiral', 'star', 'wave'])
    await press('Start again')
    assert.is(await page.locator('.pad polyline').count(), 0)
    await page.reload()
    assert.equal(await classes(), {})
    await press('Undo')
    await page.keyboard.press('Control+z')
    assert.equal(await classes(), SAMPLES)
    await press('Redo')
    await press('Undo')

    await choose('Open', spiral)
    assert.is(await text('#notice'), 'spiral.png cannot be opened. It is not a classifier’s file, or is damaged.')
    assert.equal(await classes(), SAMPLES)
    await press('Try a sample star')
    assert.is(await text('#notice'), undefined)

    const lines = () => page.locator('.pad polyline').count()
    await press('Add the picture to star')
    await press('Try a sample house')
    await page.click('.pad')
    await page.keyboard.press('Control+z')
    assert.equal([(await classes()).star, await lines(), await text('#answer')], [6, 2, 'house'])
    await page.keyboard.press('Control+y')
    assert.equal([(await classes()).star, await lines()], [6, 3])
    for (let times = 0; times < 3; times++) await page.keyboard.press('Control+z')
    assert.equal([await classes(), await lines()], [SAMPLES, 0])
  }),
)

inBrowser('a wrong drawing is pointed out and can be moved, a class can be renamed, and twins are told of', () =>
  withSamples(async ({ page, addClass, classes, press, text, texts, choose }) => {
    await press('Try a sample ladder')
    await press('Add the picture to wave')
    assert.is(await focused(page), 'Add the picture to wave')
    assert.match(await text('.card .caution'), /unlike the rest/)
    await press('Try a sample fish')
    assert.is(await text('#answer'), 'Unknown')

    await page.getByRole('option', { name: 'Example 6, unlike the rest' }).click()
    await page.getByLabel('Where to move them').selectOption('Strangers')
    await press('Move')
    assert.equal([await classes(), await texts('.card .caution')], [SAMPLES, []])
    assert.is((await texts('.dots p')).at(-1), 'Your strangers: 0 of 1 named')
    await page.locator('.card [role=option]').first().click()
    await press('Remove')
    assert.is((await classes()).arrow, 4)

    await page.getByLabel('Name of spiral').fill('star ')
    await page.keyboard.press('Enter')
    assert.equal([await text('#notice'), (await classes()).spiral], ['There is a class “star” already.', 5])
    await page.getByLabel('Name of spiral').fill('mistake')
    await page.keyboard.press('Escape')
    await page.keyboard.press('Tab')
    assert.is((await classes()).spiral, 5)
    await page.getByLabel('Name of spiral').fill('<i>coil</i>')
    await page.keyboard.press('Enter')
    await choose('Try pictures…', spiral)
    assert.equal([await text('#answer'), await text('.nearest li')], ['<i>coil</i>', '<i>coil</i>'])
    await page.click('img.frame')
    assert.is(await text('#answer'), '<i>coil</i>')

    await addClass('twin')
    for (let copy = 0; copy < 5; copy++) {
      await press('Try a sample star')
      await press('Add the picture to twin')
    }
    const cautions = await texts('.card .caution')
    assert.ok(['Often confused with twin.', 'Often confused with star.'].every((note) => cautions.includes(note)))
  }),
)

inBrowser('a threshold set by hand outlasts new examples and a saved file, and the fitted one can be had back', () =>
  withSamples(async ({ page, press, text, texts, choose, exportTo }) => {
    const counts = async () => (await texts('.dots.known b'))[0].match(/\d+/g).map(Number)
    const estimates = async () => (await texts('.rate strong')).map(parseFloat)
    await page.locator('#threshold').press('End')
    const [[fewest], [lostAtEnd, namedAtEnd]] = [await counts(), await estimates()]
    await page.locator('#threshold').press('Home')
    const [[most, all], [lostAtStart, namedAtStart]] = [await counts(), await estimates()]
    assert.equal([fewest, most], [0, all])
    assert.ok(lostAtEnd < 10 && lostAtStart > 90 && namedAtStart < namedAtEnd)
    assert.is(await text('#answer'), 'Unknown')
    const manual = await text('#threshold-value')
    await press('Add the picture to star')
    assert.is(await text('#threshold-value'), manual)
    await exportTo(join(folder, 'manual.met'))
    await press('Use the fitted one')
    const fitted = await text('#threshold-value')
    assert.is.not(fitted, manual)

    await choose('Open', join(folder, 'manual.met'))
    assert.equal([await text('[aria-current=page]'), await text('#threshold-value')], ['manual.met', manual])
    await press('Use the fitted one')
    assert.is(await text('#threshold-value'), fitted)
    await page.getByLabel('Set to').selectOption('reject 90% of strangers')
    assert.is.not(await text('#threshold-value'), fitted)
  }),
)

inBrowser('files made with `characters` and `photos` open beside the other projects, and keep their models', () =>
  withSamples(async ({ page, choose, classes, score, press }) => {
    for (const name of ['characters', 'photos']) {
      const path = join(folder, `${name}.met`)
      const made = unwrap(await enrolFiles(join(folder, 'known'), { model: unwrap(await loadModel(name)), threads: 1 }))
      unwrap(await saveClassifier(path, made))
      const [expected] = unwrap(await classifyFiles(unwrap(await loadClassifier(path)), [spiral], { threads: 1 }))
      await choose('Open', path)
      await page.reload()
      await choose('Try pictures…', spiral)
      assertClose(await score(), expected.score, 1e-4)
      await press('Remove wave')
      assert.equal(Object.keys(await classes()), ['arrow', 'house', 'spiral', 'star'])
    }
    await page.click('nav >> text=Drawings')
    assert.equal(await classes(), SAMPLES)
  }),
)

inBrowser('bad names and an empty pad get a message in sight that moves nothing, and only one pointer draws', () =>
  open(
    studio.url,
    async ({ page, addClass, classes, press, text, settle }) => {
      const pad = await page.locator('.pad').boundingBox()
      const points = () =>
        page.locator('.pad polyline').evaluateAll((lines) => lines.map(({ points }) => points.length))
      await addClass('star')
      await addClass('   ')
      assert.is(await text('#notice'), 'A class needs a name.')
      await addClass('UNKNOWN')
      assert.is(await text('#notice'), '“UNKNOWN” is kept for pictures of no class.')
      await addClass('star ')
      assert.equal([await classes(), await page.inputValue('[name=name]')], [{ star: 0 }, 'star '])
      await press('Add the picture to star')
      assert.match(await text('#notice'), /Draw something first/)
      const { y, height } = await page.locator('#notice').boundingBox()
      assert.ok(y > 0 && y + height < page.viewportSize().height)
      assert.equal(await page.locator('.pad').boundingBox(), pad)
      await addClass('moon')
      assert.equal([await text('#notice'), await page.locator('.pad').boundingBox()], [undefined, pad])

      await drawZ(page, pad, 'right')
      assert.equal(await points(), [])
      const touch = await page.context().newCDPSession(page)
      const fingers = (type, ...places) =>
        touch.send('Input.dispatchTouchEvent', {
          type,
          touchPoints: places.map(([dx, dy], id) => ({ id, x: pad.x + dx, y: pad.y + dy })),
        })
      await fingers('touchStart', [50, 50])
      await fingers('touchStart', [50, 50], [250, 250])
      await fingers('touchMove', [50, 150], [250, 150])
      await fingers('touchEnd')
      await settle()
      // A stroke's first point is written twice, so that a dot shows.
      assert.equal(await points(), [3])
      await press('Clear')
      await drawZ(page, pad)
      assert.equal(await points(), [5])
    },
    { hasTouch: true },
  ),
)

inBrowser('“How MET decides” derives the answer by Eq. 2, and beside it Algorithm 2 follows ε and its own score', () =>
  withSamples(async ({ page, press, text, texts }) => {
    await page.click('main summary')
    for (const [sample, headline] of [
      ['star', 'star'],
      ['ladder', 'Unknown'],
    ]) {
      await press(`Try a sample ${sample}`)
      const [evidence, shares] = await Promise.all(
        ['#evidence', '#beliefs'].map(async (id) => (await texts(`${id} .bar + span`)).map(parseFloat)),
      )
      const S = evidence.reduce((sum, e) => sum + e + 1, 0)
      const expected = [...evidence, 5].map((part) => (100 * part) / S)
      expected.forEach((share, n) => assert.ok(Math.abs(shares[n] - Math.min(share, 99)) < 1, `share ${n}`))
      assert.equal([await text('#answer'), await text('#own-score b')], [headline, headline.toLowerCase()])
      assert.match(await text('#reason'), `${shares.at(headline === 'Unknown' ? -1 : 0)}% confident.`)
    }
    await page.waitForSelector('#ratio')
    const [, epsilon, evr, r] = /= (\S+) \/ (\S+) = (\S+)$/.exec(await text('#ratio')).map(Number)
    assert.is(epsilon, 500)
    assert.ok(Math.abs((r * evr) / 500 - 1) < 0.01)
    const cells = (await texts('.attention td')).map(Number)
    assert.is(cells.length, 50)
    // The query's row and column come first. The page rounds to two places.
    cells.slice(0, 25).forEach((before, at) => {
      const factor = at < 5 !== (at % 5 === 0) ? r : 1
      assert.ok(Math.abs(cells[25 + at] - factor * before) < 0.006 * (factor + 1), `cell ${at}`)
    })
    const score = await text('#paper-score')
    await page.getByLabel('Epsilon').press('End')
    assert.match(await text('#ratio'), '= 10000 /')
    assert.is.not((await text('#paper-score')).split(' ')[1], score.split(' ')[1])
    for (const key of ['End', 'ArrowLeft', 'ArrowLeft', 'Home']) {
      await page.getByLabel('Epsilon').press(key)
      const line = await text('#paper-score')
      assert.is(line.includes('>'), line.endsWith('unknown'), line)
    }
  }),
)

inBrowser('the keyboard alone teaches a class, tries it, mends it and exports it', () =>
  open(studio.url, async ({ page, settle, classes, text }) => {
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name)
      await settle()
    }
    const tabTo = async (start, key = 'Tab') => {
      for (let presses = 0; !(await focused(page)).startsWith(start); presses++) {
        assert.ok(presses < 40, `${start} cannot be reached`)
        await page.keyboard.press(key)
      }
    }
    const corner = ['Space', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'Space']
    await settle()
    await tabTo('Name of a new class')
    await keys('e', 'l', 'Enter')
    for (const count of [1, 2]) {
      await tabTo('Drawing pad', 'Shift+Tab')
      await keys(...corner)
      await tabTo('Add the picture to el')
      await keys('Enter')
      assert.equal([await classes(), await focused(page)], [{ el: count }, 'Add the picture to el'])
    }
    await tabTo('Drawing pad', 'Shift+Tab')
    await keys(...corner)
    assert.is(await text('#answer'), 'el')
    await tabTo('Example 1')
    await keys('ArrowRight', 'Space', 'Delete')
    assert.equal([await classes(), await focused(page)], [{ el: 1 }, 'Add the picture to el'])
    await tabTo('Threshold')
    await keys('ArrowRight')
    assert.match(await text('.aim'), 'Set by you')
    await tabTo('Export', 'Shift+Tab')
    await keys('Enter')
    await tabTo('Download')
    const [download] = await Promise.all([page.waitForEvent('download'), keys('Enter')])
    assert.is(download.suggestedFilename(), 'classifier.met')
  }),
)

inBrowser('touch alone, at 390 × 664, teaches a class, tries it, mends it, moves the threshold and exports it', () =>
  open(
    studio.url,
    async ({ page, button, swipe, classes, text }) => {
      const zed = (shift) => ZED.map(([x, y]) => [(x + shift) / 300, y / 300])
      await page.getByLabel('Name of a new class').tap()
      await page.keyboard.insertText('zed')
      await button('Add class').tap()
      for (const shift of [0, 5, 10]) {
        await swipe('.pad', zed(shift))
        await page.locator('.teach-as').getByText('zed').tap()
        await text('#notice')
        const [message, chips] = await Promise.all(
          ['.message', '.teach-as'].map((part) => page.locator(part).boundingBox()),
        )
        assert.ok(message.y >= 0 && message.y + message.height <= chips.y && chips.y + chips.height <= 664)
      }
      await page.getByRole('option', { name: 'Example 3' }).tap()
      await button('Move').tap()
      assert.equal([await classes(), await text('[data-place=strangers] .count')], [{ zed: 2 }, '1 example'])
      await button('Undo').tap()
      await swipe('.pad', zed(5))
      assert.equal([await classes(), await text('#answer')], [{ zed: 3 }, 'zed'])

      const cut = await page
        .locator('#threshold')
        .evaluate(({ min, max, valueAsNumber }) => (valueAsNumber - min) / (max - min))
      await swipe(
        '#threshold',
        [cut, cut / 2, 0.001].map((across) => [across, 0.5]),
      )
      assert.match(await text('.aim'), 'Set by you')
      await button('Use the fitted one').tap()

      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button('Take one').tap()])
      assert.is(await chooser.element().getAttribute('capture'), 'environment')
      await chooser.setFiles(spiral)
      assert.is(await text('#answer'), 'Unknown')
      await button('Export').tap()
      const [download] = await Promise.all([page.waitForEvent('download'), button('Download classifier.met').tap()])
      assert.is(download.suggestedFilename(), 'classifier.met')
    },
    { viewport: { width: 390, height: 664 }, hasTouch: true, isMobile: true, colorScheme: 'dark' },
  ),
)

/** The difference between the darkest and the lightest grey of the pad. */
const inkContrast = async (page) => {
  const { data } = await sharp(await page.locator('.pad').screenshot())
    .extract({ left: 20, top: 20, width: 220, height: 220 })
    .greyscale()
    .raw()
    .toBuffer({ resolveWithObject: true })
  const sorted = data.toSorted()
  return sorted.at(-1) - sorted[0]
}

for (const [width, hasTouch] of [
  [1280, false],
  [390, true],
]) {
  inBrowser(`at ${width} px, light and dark, all fits, the ink shows, and axe-core finds nothing serious`, () =>
    open(
      studio.url,
      async ({ page, button, settle, classes, obstacles }) => {
        const use = async (target) => {
          await (hasTouch ? target.tap() : target.click())
          await settle()
        }
        assert.ok((await page.locator('.pad').boundingBox()).y < 180)
        for (const name of [
          'Load sample classes',
          'Try a sample ladder',
          'Add the picture to wave',
          'Try a sample star',
        ])
          await use(button(name))
        assert.is((await classes()).wave, 6)
        await use(page.locator('[role=option]').first())
        await use(page.locator('main summary'))
        await page.waitForSelector('.attention')
        for (const colorScheme of ['light', 'dark']) {
          await page.emulateMedia({ colorScheme })
          assert.equal(await obstacles(), [])
          assert.ok((await inkContrast(page)) > 180)
        }
        await use(button('Export'))
        assert.equal(await obstacles(), [])
        await use(button('Close'))
        await page.emulateMedia({ colorScheme: 'light' })
        const emulation = await page.context().newCDPSession(page)
        await emulation.send('Emulation.setAutoDarkModeOverride', { enabled: true })
        assert.ok((await inkContrast(page)) > 180)
        await emulation.send('Emulation.setAutoDarkModeOverride', { enabled: false })
        await page.emulateMedia({ forcedColors: 'active' })
        assert.ok((await inkContrast(page)) > 180)
      },
      { viewport: { width, height: 844 }, hasTouch },
    ),
  )
}

const visitStrictly = async (files, use) => {
  const { url, close } = await serve(files, POLICY)
  await open(url, use).finally(close)
}

/** A page whose script leaves its result in `window.outcome`. */
const pageRunning = (contents) => {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
  })
  return { '/': '<script type="module" src="/script.js"></script>', '/script.js': outputFiles[0].contents }
}

/** Does in a folder what each recipe of the Export dialog says. `run` gives a command's output. */
const followExport = async ({ page, press, download, button }, { run, serveWith }) => {
  await press('Load sample classes')
  await press('Export')
  const outputs = []
  for (const recipe of await page.locator('dialog details').all()) {
    const project = scratch()
    await sharp(spiral).toFile(join(project, 'picture.jpg'))
    await download(button('Download classifier.met'), project)
    if (!(await recipe.evaluate(({ open }) => open))) await recipe.locator('summary').click()
    const steps = await recipe.locator('li').all()
    for (const step of steps) {
      const words = await step.innerText()
      const code = words.startsWith('Download') || (await step.locator('pre').textContent())
      if (code === true) await download(step.getByRole('link'), project)
      else if (words.startsWith('Save')) writeFiles(project, { [/^Save this as (\S+)/.exec(words)[1]]: code })
      else if (words.includes('Open the address')) {
        const { url, close } = await serveWith(project, code)
        await open(url, async ({ page }) =>
          outputs.push(await page.locator('output:not(:empty)').textContent()),
        ).finally(close)
      } else if (step === steps.at(-1)) outputs.push(run(project, code))
      else run(project, code)
    }
  }
  assert.match(outputs[0], /picture\.jpg\s.*spiral/)
  assert.equal(outputs.slice(1), ['spiral\n', 'spiral'])
}

const serveFolder = (folder, at = '/') => {
  const names = readdirSync(folder, { recursive: true }).filter((name) => extname(name) !== '')
  const files = names.map((name) => [at + name.replace('index.html', ''), { file: join(folder, name) }])
  return serve(Object.fromEntries(files))
}

/** Unpacks the package as npm would, and lends it this checkout's dependencies. */
const installOffline = (project) => {
  const modules = join(project, 'node_modules')
  writeFiles(modules, { '.bin/met': '' })
  const link = `ln -s "${ROOT}node_modules" ${NAME}/ && chmod +x ${NAME}/bin/met.js && ln -sf ../${NAME}/bin/met.js .bin/met`
  output(modules, 'sh', '-c', `tar xzf ../*.tgz && mv package ${NAME} && ${link}`)
}

inBrowser(
  'a static copy works from a folder of any host, and so do its Export’s recipes, less the registry',
  async () => {
    const site = scratch()
    assert.is(met('studio', '--out', site).status, 0)
    const host = await serveFolder(site, '/some/folder/')
    await open(`${host.url}/some/folder/`, (user) =>
      followExport(user, {
        run: (project, line) =>
          line.startsWith('npm install') ? installOffline(project) : output(project, 'sh', '-c', line),
        serveWith: (project) => serveFolder(project),
      }),
    ).finally(host.close)
  },
)

withInstall('tarball', inBrowser)('the installed package’s Export works word for word in empty folders', async () => {
  const project = installedProject(tarball(), '--ignore-scripts', '--omit=optional')
  const installed = await startStudioOf(commandOf(project), hubEnvironment(hub.url))
  const serveWith = async (cwd, line) => {
    const server = spawn('sh', ['-c', line], { cwd, detached: true, env: { ...process.env, NO_COLOR: '1' } })
    let said = ''
    while (!/http:\S+:\d+\s/.test(said)) said += stripVTControlCharacters(String(await once(server.stdout, 'data')))
    return { url: /http:\S+:\d+/.exec(said)[0], close: () => process.kill(-server.pid) }
  }
  const run = (cwd, line) => output(cwd, 'sh', '-c', line)
  await open(installed.url, (user) => followExport(user, { run, serveWith })).finally(installed.close)
})

inBrowser('drawings are read rightly where a canvas is read as noise, and a file is refused with the cause', () =>
  open(studio.url, async ({ page, settle, press, choose, text }) => {
    await settle()
    await page.workers()[0].evaluate(`
      OffscreenCanvasRenderingContext2D.prototype.getImageData = (x, y, width, height) =>
        new ImageData(Uint8ClampedArray.from({ length: 4 * width * height }, (_, at) => (37 * at) % 256), width); 0`)
    await press('Load sample classes')
    assert.is(await text('#answer'), 'star')
    await choose('Try pictures…', spiral)
    assert.is(await text('#reason'), 'It is hidden by this browser, until you allow the site to read canvases.')
  }),
)

inBrowser('a browser without WebAssembly is told so in plain words', () =>
  open(studio.url, async ({ page, settle, press, text }) => {
    await settle()
    await page.context().route('**/worker.js', async (route) => {
      const response = await route.fetch()
      await route.fulfill({ response, body: `delete self.WebAssembly;${await response.text()}` })
    })
    await page.reload()
    await press('Load sample classes')
    assert.is(await text('#reason'), 'This browser has WebAssembly turned off, or is too old.')
  }),
)

inBrowser('without unsafe-eval the reference backend names what it lacks', async () => {
  const script = `
    import { enrol } from '${NAME}'
    window.outcome = import('${NAME}/reference')
      .then(({ reference }) => enrol(${JSON.stringify(TOY)}, { backend: reference }))
      .then(() => 'it ran', (error) => error.message)`
  await visitStrictly(pageRunning(script), async ({ page }) =>
    assert.match(await page.evaluate(() => window.outcome), /unsafe-eval/),
  )
})

inBrowser('a 300 × 100 striped PNG has the same features through the command, the Node API and a page', async () => {
  const { data, ...size } = stripes(7)
  const png = await sharp(data, { raw: { ...size, channels: 4 } })
    .png()
    .toBuffer()
  const model = pictureModel()
  writeFiles(folder, { 'striped/a/one.png': png })
  writeFileSync(join(folder, 'model'), modelToBytes(model))
  const run = met('embed', join(folder, 'striped'), '--model', join(folder, 'model'), '--out', join(folder, 'f.npz'))
  assert.is(run.status, 0, run.stderr)
  const fromCommand = unwrap(await openDataset(join(folder, 'f.npz'))).features
  const picture = unwrap(await readPicture(join(folder, 'striped/a/one.png')))
  assertClose(unwrap(await featuresFor(unwrap(await enrol({}, { model })), [picture])), fromCommand, 1e-6)
  const script = `
    import { enrol, featuresFor, modelFromBytes, unwrap } from '${NAME}'
    window.outcome = (async () => {
      const model = unwrap(modelFromBytes(new Uint8Array(await (await fetch('/model')).arrayBuffer())))
      const context = new OffscreenCanvas(300, 100).getContext('2d')
      context.drawImage(await createImageBitmap(await (await fetch('/one.png')).blob()), 0, 0)
      return [...unwrap(await featuresFor(unwrap(await enrol({}, { model })), [context.getImageData(0, 0, 300, 100)])).data]
    })()`
  await visitStrictly({ ...pageRunning(script), '/model': modelToBytes(model), '/one.png': png }, async ({ page }) =>
    assertClose(await page.evaluate(() => window.outcome), fromCommand, 1e-5),
  )
})

test.run()
