import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'
import sharp from 'sharp'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { classify, classifyMany, enrol, featuresFor, fitHead, modelToBytes, unwrap } from '../../lib/entries/index.js'
import { launchChromium, serve, withChromium } from '../support/browser.js'
import { assertRefused, cluster, clusters, pictureModel, stripes } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const empty = unwrap(await enrol({}, { model: pictureModel() }))

test('what cannot be taken is called by its name', async () => {
  for (const [input, message] of [
    [new Blob(['x']), /query is a Blob which only a browser decodes/],
    [Promise.resolve([1]), /query is a Promise, not a vector/],
    [new ArrayBuffer(8), /query is an ArrayBuffer, not a vector/],
    [new URL('file:///cat.png'), /query is a URL, not a vector/],
  ]) {
    assertRefused(await classify(empty, input), { field: 'query' }, message)
  }
})

/** Runs in the page. */
const readEveryKind = async (pixels) => {
  const { classify, enrol, featuresFor, modelFromBytes, toRows, unwrap } = await import('/met.js')
  const classifier = unwrap(
    await enrol({}, { model: unwrap(modelFromBytes(await (await fetch('/model')).arrayBuffer())) }),
  )
  const canvas = Object.assign(document.createElement('canvas'), { width: 60, height: 40 })
  canvas.getContext('2d').putImageData(new ImageData(Uint8ClampedArray.from(pixels), 60), 0, 0)
  const offscreen = new OffscreenCanvas(60, 40)
  offscreen.getContext('2d').drawImage(canvas, 0, 0)
  const blob = await offscreen.convertToBlob()
  const image = Object.assign(new Image(7, 7), { src: URL.createObjectURL(blob) })
  await image.decode()
  const video = Object.assign(document.createElement('video'), { muted: true, srcObject: canvas.captureStream() })
  // A canvas's stream has a frame only when it is painted.
  const painting = setInterval(() => canvas.getContext('2d').drawImage(offscreen, 0, 0), 20)
  await video.play()
  clearInterval(painting)
  const [bitmap, frame] = [await createImageBitmap(canvas), new VideoFrame(canvas, { timestamp: 0 })]
  const pending = featuresFor(classifier, [canvas, offscreen, blob, image, video, bitmap, frame])
  for (const source of [bitmap, frame]) source.close()
  const bad = [bitmap, document.createElement('video'), new Blob(['x'], { type: 'text/plain' }), document.body]
  const refusals = await Promise.all(bad.map((input) => classify(classifier, input)))
  return { rows: toRows(unwrap(await pending)), messages: refusals.map(({ left }) => left.message) }
}

/** Runs in the page. */
const decideWithOwnHead = async ({ others, examples, queries }) => {
  const { classifyMany, enrol, fitHead, unwrap } = await import('/met.js')
  const ways = [{ model: unwrap(await fitHead(others)) }, { metric: 'adaptive' }]
  return Promise.all(
    ways.map(async (options) => unwrap(await classifyMany(unwrap(await enrol(examples, options)), queries))),
  )
}

let opened
const openPage = async () => {
  const entryPoints = [fileURLToPath(new URL('../../lib/entries/index.ts', import.meta.url))]
  const [{ text }] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles
  const site = await serve({ '/': '<!doctype html>', '/met.js': text, '/model': modelToBytes(pictureModel()) })
  opened = { site }
  opened.browser = await launchChromium()
  opened.page = await opened.browser.newPage()
  await opened.page.goto(site.url)
  return opened.page
}
const inPage = async (work, input) => (opened?.page ?? (await openPage())).evaluate(work, input)

test.after(async () => {
  await opened?.browser?.close()
  opened?.site.close()
})

withChromium(test)("in a page, every kind of picture gives its pixels' features, or a message", async () => {
  const picture = stripes(5, 60, 40)
  const { rows, messages } = await inPage(readEveryKind, [...picture.data])
  const expected = unwrap(await featuresFor(empty, [picture]))
  assert.is(rows.length, 7)
  for (const [at, row] of rows.entries()) assertClose(row, expected.data, 1e-5, { label: `source ${at}` })
  const causes = [
    /an ImageBitmap .*closed/,
    /an HTMLVideoElement .*not yet loaded/,
    /a Blob of type text\/plain/,
    /an HTMLBodyElement, not a vector/,
  ]
  causes.forEach((cause, at) => assert.match(messages[at], cause))
})

/** Runs in the page. `canvas` makes the browser's like that of iOS, or of Firefox when it resists fingerprinting. */
const readFile = async ({ base64, canvas }) => {
  const { enrol, featuresFor, modelFromBytes, unwrap } = await import('/met.js')
  const model = unwrap(modelFromBytes(await (await fetch('/model')).arrayBuffer()))
  const { prototype } = OffscreenCanvasRenderingContext2D
  const { getImageData } = prototype
  prototype.getImageData = function (...area) {
    if (canvas === 'limited' && this.canvas.width * this.canvas.height > 4096 ** 2) throw new Error('too large')
    const read = getImageData.apply(this, area)
    if (canvas === 'noisy') read.data.forEach((_, at) => (read.data[at] = (37 * at) % 256))
    return read
  }
  const outcome = await featuresFor(unwrap(await enrol({}, { model })), [new Blob([Uint8Array.fromBase64(base64)])])
  prototype.getImageData = getImageData
  return outcome.left?.message ?? [...outcome.right.data]
}

const { data: colours, ...shape } = stripes(5, 60, 40)
const blotched = () =>
  sharp(Buffer.from(colours).fill(255, 0, 4 * 60 * 9 + 4 * 20), { raw: { ...shape, channels: 4 } }).removeAlpha()

const featuresOfFile = async (bytes) => {
  const { data, info } = await sharp(bytes).rotate().raw().toBuffer({ resolveWithObject: true })
  return unwrap(await featuresFor(empty, [{ data, width: info.width, height: info.height, channels: 3 }])).data
}

withChromium(test)('in a page, a WebP is turned by each EXIF orientation as libvips turns it', async () => {
  const seen = new Set()
  for (const orientation of [undefined, 2, 3, 4, 5, 6, 7, 8]) {
    const upright = blotched().webp({ lossless: true })
    const file = await (orientation ? upright.withMetadata({ orientation }) : upright).toBuffer()
    const expected = await featuresOfFile(file)
    assertClose(await inPage(readFile, { base64: file.toString('base64') }), expected, 1e-5, { label: orientation })
    seen.add(expected.join())
  }
  assert.is(seen.size, 8)
})

withChromium(test)('a photograph of 24 megapixels is read within the canvas of iOS', async () => {
  const file = await blotched().resize(6000, 4000, { kernel: 'nearest' }).jpeg().toBuffer()
  const found = await inPage(readFile, { base64: file.toString('base64'), canvas: 'limited' })
  assertClose(found, await featuresOfFile(file), 0.02)
})

withChromium(test)('a canvas that is read as noise, to resist fingerprinting, is refused with the cause', async () => {
  const base64 = (await blotched().png().toBuffer()).toString('base64')
  assert.match(await inPage(readFile, { base64, canvas: 'noisy' }), /resist fingerprinting: allow this site/)
})

withChromium(test)('in a page, fitHead and the adaptive score decide as they do in Node', async () => {
  const plain = (rows) => rows.map((row) => [...row])
  const byLabel = (labels, count) => Object.fromEntries(clusters(labels, count).map(([n, rows]) => [n, plain(rows)]))
  const [others, examples] = [byLabel([...'wxyz'], 6), byLabel(['a', 'b'], 10)]
  const queries = plain(['b', 'x'].flatMap((label) => cluster(label, 1, { spread: 0 })))
  const there = await inPage(decideWithOwnHead, { others, examples, queries })
  for (const [at, options] of [{ model: unwrap(await fitHead(others)) }, { metric: 'adaptive' }].entries()) {
    const here = unwrap(await classifyMany(unwrap(await enrol(examples, options)), queries))
    assert.equal(
      there[at].map(({ label }) => label),
      ['b', null],
    )
    assertClose(...[there[at], here].map((decisions) => decisions.map(({ score }) => score)), 1e-5)
  }
})

test.run()
