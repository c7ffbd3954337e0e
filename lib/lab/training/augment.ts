import type { Preprocessing } from '../../core/model.js'
import { split, uniformAt, type Key } from '../../core/random.js'
import type { TrainingSettings } from './settings.js'

export type Augmentation = Pick<TrainingSettings, 'flip' | 'shift' | 'warp' | 'jitter'> &
  Partial<Pick<TrainingSettings, 'thicken'>>

/** Draws the `index`-th number of a picture's key from −1 to 1. */
type Draw = (index: number) => number

/** Resamples one picture through a random affine map. Whole-pixel shifts, flips and turns copy pixels exactly. */
const move = (
  to: Uint8ClampedArray,
  from: Uint8Array,
  size: number,
  { flip, shift, warp }: Augmentation,
  turns: number,
  draw: Draw,
): void => {
  const channels = from.length / (size * size)
  const [cos, sin] = [Math.cos, Math.sin].map((wave) => Math.round(wave((turns * Math.PI) / 2)))
  const mirror = flip && draw(0) < 0 ? -1 : 1
  const [xx, xy, yx, yy] = [cos * mirror, sin * mirror, -sin, cos].map((entry, at) => entry + warp * draw(1 + at))
  const centre = (size - 1) / 2
  const [xOrigin, yOrigin] = [5, 6].map((index) => centre + Math.round(shift * size * draw(index)))
  const inside = (position: number): number => Math.min(Math.max(position, 0), size - 1)
  for (let pixel = 0; pixel < size * size; pixel++) {
    const u = (pixel % size) - centre
    const v = Math.floor(pixel / size) - centre
    const x = inside(xOrigin + xx * u + xy * v)
    const y = inside(yOrigin + yx * u + yy * v)
    const corner = (Math.floor(y) * size + Math.floor(x)) * channels
    const right = (Math.ceil(x) - Math.floor(x)) * channels
    const down = (Math.ceil(y) - Math.floor(y)) * size * channels
    const across = x - Math.floor(x)
    for (let at = corner; at < corner + channels; at++) {
      const upper = from[at] + across * (from[at + right] - from[at])
      const lower = from[at + down] + across * (from[at + down + right] - from[at + down])
      to[pixel * channels + at - corner] = upper + (y - Math.floor(y)) * (lower - upper)
    }
  }
}

/** Scales a picture's saturation, contrast and brightness, each by 1 ± `jitter` at most. */
const recolour = (picture: Uint8ClampedArray, channels: number, jitter: number, draw: Draw): void => {
  const [saturation, contrast, brightness] = [7, 8, 9].map((index) => 1 + jitter * draw(index))
  let level = 0
  for (let at = 0; at < picture.length; at++) level += picture[at] / picture.length
  for (let first = 0; first < picture.length; first += channels) {
    let grey = 0
    for (let at = first; at < first + channels; at++) grey += picture[at] / channels
    for (let at = first; at < first + channels; at++) {
      picture[at] = brightness * (level + contrast * (grey + saturation * (picture[at] - grey) - level))
    }
  }
}

/** Widens dark strokes by `share` of a pixel on each side: a pixel moves that far towards its darkest neighbour. */
const widen = (picture: Uint8ClampedArray, size: number, share: number): void => {
  const before = picture.slice()
  const channels = picture.length / (size * size)
  const row = size * channels
  before.forEach((own, at) => {
    const left = at % row < channels ? own : before[at - channels]
    const right = at % row >= row - channels ? own : before[at + channels]
    const darkest = Math.min(own, left, right, at < row ? own : before[at - row], before.at(at + row) ?? own)
    picture[at] = own + share * (darkest - own)
  })
}

/** Randomly changed copies of pictures [n, size, size, channels], each first given its number of quarter turns. */
export const augment = (
  key: Key,
  pixels: Uint8Array,
  { size, mean }: Preprocessing,
  augmentation: Augmentation,
  turns: readonly number[] = [],
): Uint8Array => {
  const length = size * size * mean.length
  const changed = new Uint8ClampedArray(pixels.length)
  for (let image = 0; image < pixels.length / length; image++) {
    const own = split(key, image)
    const draw: Draw = (index) => 2 * uniformAt(own, index) - 1
    const [start, end] = [image * length, (image + 1) * length]
    move(changed.subarray(start, end), pixels.subarray(start, end), size, augmentation, turns[image] ?? 0, draw)
    const widening = (augmentation.thicken ?? 0) * draw(10)
    if (widening > 0) widen(changed.subarray(start, end), size, widening)
    if (augmentation.jitter > 0) recolour(changed.subarray(start, end), mean.length, augmentation.jitter, draw)
  }
  return new Uint8Array(changed.buffer)
}
