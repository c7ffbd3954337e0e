import * as assert from 'uvu/assert'
import { initBackbone } from '../../lib/vision/backbones/backbone.js'
import { meanOf, range } from '../../lib/core/collections.js'
import { keyOf, normals, split } from '../../lib/core/random.js'
import { classifyMany, unwrap } from '../../lib/entries/index.js'
import { initTransform } from '../../lib/met/transform-weights.js'

// prettier-ignore
export const TOY = { cat: [[1, 0], [0.9, 0.1]], dog: [[0, 1], [0.1, 0.9]] }

/** `count` points scattered about a centre that depends only on the label. Each `draw` gives other points. */
export const cluster = (label, count, { width = 8, spread = 0.2, draw = 0 } = {}) => {
  const centre = normals(split(keyOf(1), label), width)
  return range(count).map((at) =>
    Array.from(normals(split(keyOf(2), label, draw, at), width), (z, k) => centre[k] + spread * z),
  )
}

export const clusters = (labels, count, options) => labels.map((label) => [label, cluster(label, count, options)])

/** A model that is only a head, of random weights. */
export const headModel = (preset, width = 8) => ({
  weights: initTransform(keyOf(3), preset, width),
  settings: {},
  preset,
})

/** A narrow random Conv-4 for colour pictures, with a head. Its features are 8 wide. */
export const pictureModel = () => ({
  weights: {
    ...initBackbone(keyOf(4), { name: 'conv4', channels: 3, widths: [4, 4, 4, 8] }),
    ...headModel('authors').weights,
  },
  preprocessing: { size: 32, mean: [0.5, 0.4, 0.3], std: [0.2, 0.25, 0.3] },
  settings: {},
})

/** An RGBA picture of slanted coloured stripes. */
export const stripes = (period, width = 300, height = 100) => ({
  width,
  height,
  data: new Uint8ClampedArray(width * height * 4).map((_, at) => {
    const [x, y, channel] = [(at >> 2) % width, Math.floor(at / 4 / width), at % 4]
    return channel === 3 || Math.floor((x + channel * y) / period) % 2 === 0 ? 255 : 40 * channel
  }),
})

/** Asserts a refusal whose fields include `fields` and whose message matches. */
export const assertRefused = (result, fields, message = /./) => {
  assert.is(result._tag, 'Left', `expected ${JSON.stringify(fields)}`)
  assert.equal(Object.fromEntries(Object.keys(fields).map((name) => [name, result.left[name]])), fields)
  assert.match(result.left.message, message)
}

export const shareLabelled = async (classifier, queries) =>
  meanOf(unwrap(await classifyMany(classifier, queries)).map(({ label }) => Number(label !== null)))

export const tagsOf = ({ warnings }) => warnings.map(({ _tag }) => _tag)
