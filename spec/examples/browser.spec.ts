// With MET_SCREENSHOT=docs/browser.png this also takes the picture for the docs.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { buildSync } from 'esbuild'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { site } from '../../examples/browser/site.js'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { enrol, featuresFor, modelToBytes, unwrap } from '../../lib/entries/index.js'
import { openDataset, readPicture } from '../../lib/entries/node.js'
import { launchChromium, serve, withChromium } from '../support/browser.js'
import { pictureModel, stripes, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { met, scratch } from '../support/command.js'
import { NAME, ROOT, writeFiles } from '../support/consumer.js'

const POLICY = { 'content-security-policy': "script-src 'self' 'wasm-unsafe-eval'" }
const inBrowser = withChromium(test)
const folder = scratch()
await writeSamples(folder)

let browser
test.after(() => browser?.close())

/** Runs `use` on a page, and fails on any error that the page leaves uncaught. */
const visit = async (url, use) => {
  browser ??= await launchChromium()
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, deviceScaleFactor: 1.5 })
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  try {
    await page.goto(url)
    await use(page)
    assert.equal(errors, [])
  } finally {
    await page.close()
  }
}

/** Serves files under the strict policy. */
const visitStrictly = async (files, use) => {
  const { url, close } = await serve(files, POLICY)
  await visit(url, use).finally(close)
}

const built = (options) =>
  Object.fromEntries(
    buildSync(options).outputFiles.map(({ path, contents }) => [`/${relative(site.outdir, path)}`, contents]),
  )

const textOf = async (page, selector) => {
  await page.waitForSelector('body[aria-busy=false]')
  return page.textContent(selector)
}

const drop = async (page, selector, paths) => {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer()
      for (const bytes of files) transfer.items.add(new File([Uint8Array.from(bytes)], 'dropped.png'))
      return transfer
    },
    paths.map((path) => [...readFileSync(path)]),
  )
  await page.dispatchEvent(selector, 'drop', { dataTransfer })
}

const drawZ = async (page) => {
  const { x, y } = await page.locator('#pad').boundingBox()
  await page.mouse.move(x + 60, y + 60)
  await page.mouse.down()
  for (const [dx, dy] of [
    [240, 60],
    [60, 240],
    [240, 240],
  ])
    await page.mouse.move(x + dx, y + dy, { steps: 3 })
  await page.mouse.up()
}

inBrowser('the example, served by its command, is taught, tried, adjusted, saved and reloaded', async () => {
  const server = spawn(process.execPath, ['--import', 'tsx', 'examples/browser/serve.ts'], { cwd: ROOT })
  const [url] = String(await once(server.stdout, 'data')).match(/http\S+/)
  await visit(url, async (page) => {
    assert.equal([await textOf(page, '#label'), await textOf(page, '#backend')], ['star', 'running on wasm'])
    assert.equal([await page.locator('.bar').count(), await page.locator('#after td').count()], [5, 25])
    if (process.env.MET_SCREENSHOT)
      await sharp(await page.screenshot({ fullPage: true }))
        .png({ palette: true })
        .toFile(process.env.MET_SCREENSHOT)

    await page.locator('#threshold').press('Home')
    assert.equal([await textOf(page, '#label'), await textOf(page, '#source')], ['unknown', 'set by you'])
    await page.click('#refit')
    assert.is(await textOf(page, '#label'), 'star')
    await page.click('[title=ladder]')
    assert.is(await textOf(page, '#label'), 'unknown')

    const label = '<i>zed</i>'
    await drawZ(page)
    await page.fill('#new-label', label)
    await page.click('text=Add drawing')
    await textOf(page, '#label')
    await drawZ(page)
    assert.is(await textOf(page, '#label'), label)

    await page.click('[title="Remove house"]')
    await drop(page, '#classes li:has-text("wave")', [
      join(folder, 'queries/wave.png'),
      join(folder, 'known/wave/1.png'),
    ])
    assert.match(await textOf(page, '#classes'), /wave7 examples/)
    await drop(page, '#pad', [join(folder, 'queries/spiral.png')])
    assert.is(await textOf(page, '#label'), 'spiral')
    const score = await textOf(page, '#score')

    const saved = join(folder, 'saved.met')
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')])
    await download.saveAs(saved)
    await page.reload()
    assert.match(await textOf(page, '#classes'), /house/)
    await page.setInputFiles('#saved-file', saved)
    await page.setInputFiles('#query-file', join(folder, 'queries/spiral.png'))
    assert.is(await textOf(page, '#score'), score)
    assert.equal(await page.locator('#classes b').allTextContents(), [label, 'arrow', 'spiral', 'star', 'wave'])
    const [result] = JSON.parse(met('classify', saved, join(folder, 'queries/spiral.png'), '--json').stdout).results
    assertClose(Number(score.replace('score ', '')), result.score, 0.01)

    await page.setInputFiles('#saved-file', join(folder, 'queries/spiral.png'))
    assert.match(await textOf(page, '#problem'), /not a safetensors file/)
    assert.is(await textOf(page, '#label'), 'spiral')
  }).finally(() => server.kill())
})

inBrowser("under script-src 'self' 'wasm-unsafe-eval' the example works, and says when there is no GPU", async () => {
  const files = built(site)
  await visitStrictly({ ...files, '/': files['/index.html'] }, async (page) => {
    assert.is(await textOf(page, '#label'), 'star')
    await page.selectOption('#engine', 'gpu')
    assert.match(await textOf(page, '#problem'), /no GPU was found/)
    assert.is(await page.inputValue('#engine'), 'wasm')
  })
})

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

inBrowser('under that policy the reference backend names unsafe-eval', async () => {
  const script = `
    import { enrol } from '${NAME}'
    window.outcome = import('${NAME}/reference')
      .then(({ reference }) => enrol(${JSON.stringify(TOY)}, { backend: reference }))
      .then(() => 'it ran', (error) => error.message)`
  await visitStrictly(pageRunning(script), async (page) =>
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
  await visitStrictly({ ...pageRunning(script), '/model': modelToBytes(model), '/one.png': png }, async (page) =>
    assertClose(await page.evaluate(() => window.outcome), fromCommand, 1e-5),
  )
})

test.run()
