import { range } from '../../lib/core/collections.js'
import { keyOf, normals, split } from '../../lib/core/random.js'
import { tensor } from '../../lib/core/tensor.js'

/** Gaussian classes around an offset, as a feature set. With a `side`, each feature is the mean of a square map. */
export const clusters = ({ classes = 12, items = 24, width = 8, spread = 0.5, scale = 1, side = 1, seed = 0 } = {}) => {
  const centres = normals(split(keyOf(seed), 'centres'), classes * width)
  const labels = range(classes * items).map((item) => Math.floor(item / items))
  const pixels = side * side
  const maps = normals(split(keyOf(seed), 'noise'), labels.length * pixels * width).map(
    (z, at) =>
      scale * (3 + centres[labels[Math.floor(at / (pixels * width))] * width + (at % width)] + spread * side * z),
  )
  const features = range(labels.length * width).map((at) => {
    const first = Math.floor(at / width) * pixels * width + (at % width)
    return range(pixels).reduce((total, pixel) => total + maps[first + pixel * width], 0) / pixels
  })
  return {
    kind: 'features',
    classes: range(classes).map((label) => `class ${String(label).padStart(2, '0')}`),
    labels,
    names: labels.map((_, item) => `item ${item}`),
    features: tensor([labels.length, width], Float32Array.from(features)),
    maps: tensor([labels.length, side, side, width], Float32Array.from(maps)),
  }
}

const quote = (text) => `"${text.replaceAll('"', '""')}"`

/** A feature set as CSV. */
export const featuresCsv = ({ classes, labels, features: { shape, data } }) =>
  [
    ['label', ...range(shape[1]).map((column) => `f${column}`)],
    ...labels.map((label, item) => [quote(classes[label]), ...data.subarray(item * shape[1], (item + 1) * shape[1])]),
  ].join('\n')

/** A split file that gives each class the part and role that `place` returns for its number. */
export const splitCsv = ({ classes }, place) =>
  [['class', 'split', 'role'], ...classes.map((name, label) => [quote(name), ...place(label)])].join('\n')
