import { range } from '../../core/collections.js'
import type { Model, Preprocessing } from '../../core/model.js'
import { histogramOf, levelAt, samplesOf, type Picture } from './picture.js'

const TRY_DRAWINGS = 'the model "drawings" reads such pictures'

/** What is wrong with a picture, in words that follow its name. */
const FLAWS = {
  blank: 'is blank, as this model sees it',
  noise: 'holds nothing but noise',
  cropped: `loses ink, since this model sees only the central square; ${TRY_DRAWINGS}`,
  'light-on-dark': `is light on dark, and this model knows dark strokes on white; ${TRY_DRAWINGS}`,
  'dim-paper': `has a grey or coloured ground, and this model knows dark strokes on white; ${TRY_DRAWINGS}`,
  small: `is mostly empty, and this model knows strokes that fill the picture; ${TRY_DRAWINGS}`,
  drawing: `looks like a drawing, and this model is for photographs; ${TRY_DRAWINGS}`,
  long: 'is long, like a word, so this model sees little of each letter and may accept other words; give it one symbol at a time',
} as const

/** Why a model's answer about a picture cannot be trusted. */
export type Flaw = keyof typeof FLAWS

export const describeFlaw = (flaw: Flaw): string => FLAWS[flaw]

/** Whether there is nothing in the picture to recognise. With any other flaw, there is only a doubt. */
export const isEmpty = (flaw: Flaw | undefined): flaw is 'blank' | 'noise' => flaw === 'blank' || flaw === 'noise'

/** Levels that differ by no more than this look the same, and those that differ by more than `INKED` are ink. */
const [SAME, INKED] = [4, 48]

/** A pixel's mean over its colours, flattened onto white. */
const toneAt = ({ channels, data }: Picture, pixel: number): number => {
  const at = pixel * channels
  const tone = channels < 3 ? data[at] : (data[at] + data[at + 1] + data[at + 2]) / 3
  return channels % 2 === 1 ? tone : 255 - ((255 - tone) * data[at + channels - 1]) / 255
}

const isBlank = (prepared: Uint8Array, channels: number): boolean =>
  prepared.every((level, at) => Math.abs(level - prepared[at % channels]) <= SAME)

/** Noise has neighbours no more alike than any two pixels, and none of the outliers that strokes on paper are. */
const isNoise = (picture: Picture, samples: Uint32Array, tones: Uint32Array, leastDeviation: number): boolean => {
  const { width, height } = picture
  const mean = tones.reduce((sum, tone) => sum + tone, 0) / tones.length
  let [variance, fourth, across, down] = [0, 0, 0, 0]
  for (let n = 0; n < tones.length; n++) {
    const deviation = tones[n] - mean
    const weighted = deviation / tones.length
    variance += weighted * deviation
    fourth += weighted * deviation * deviation * deviation
    across += weighted * (toneAt(picture, (samples[n] + 1) % (width * height)) - mean)
    down += weighted * (toneAt(picture, (samples[n] + width) % (width * height)) - mean)
  }
  const correlation = Math.max(Math.abs(across), Math.abs(down)) / variance
  return tones.length >= 256 && variance > leastDeviation ** 2 && correlation < 0.15 && fourth < 6 * variance ** 2
}

/** The share of some pixels that lie outside the central square. */
const shareCropped = ({ width, height }: Picture, pixels: Uint32Array): number => {
  const offCentre = (at: number): number =>
    Math.max(Math.abs(2 * (at % width) + 1 - width), Math.abs(2 * Math.floor(at / width) + 1 - height))
  return pixels.filter((at) => offCentre(at) > Math.min(width, height)).length / pixels.length
}

/** The width and height of the box around what is darker than the paper, as shares of a grey square's side. */
const extentsOf = (square: Uint8Array, size: number, paper: number): number[] => {
  const isInked = (first: number, step: number): boolean =>
    range(size).some((at) => paper - square[first + at * step] > SAME)
  return [range(size).map((x) => isInked(x, size)), range(size).map((y) => isInked(y * size, 1))].map(
    (lines) => (lines.lastIndexOf(true) - lines.indexOf(true) + 1) / size,
  )
}

/** Whether framed ink is a low band whose middle row crosses several strokes, as a word is and a dash is not. */
const isWord = (square: Uint8Array, size: number): boolean => {
  const middle = square.subarray((size >> 1) * size).subarray(0, size)
  const crossings = middle.filter((level, x) => level < 128 && middle[x - 1] >= 128).length
  return crossings >= 3 && extentsOf(square, size, 255)[1] <= 0.5
}

/** The first flaw of a picture, given its bytes as they were prepared for a model. */
export const flawOf = (
  picture: Picture,
  prepared: Uint8Array,
  { preprocessing, model }: { readonly preprocessing: Preprocessing; readonly model: Pick<Model, 'photographsOnly'> },
): Flaw | undefined => {
  const { size, mean, framing } = preprocessing
  const samples = samplesOf(picture.width * picture.height)
  const tones = samples.map((at) => Math.round(toneAt(picture, at)))
  // Grainy paper may hold a drawing too fine for the sample to meet, and the search for ink would find that.
  if (isNoise(picture, samples, tones, framing === 'ink' ? INKED / 2 : SAME)) return 'noise'
  if (isBlank(prepared, mean.length)) return 'blank'
  // A picture no larger than the square has no detail to lose.
  if (framing === 'ink') return mean.length === 1 && picture.width > size && isWord(prepared, size) ? 'long' : undefined

  const paper = levelAt(histogramOf(tones), 0.5)
  const ink = samples.filter((_, n) => Math.abs(tones[n] - paper) > INKED)
  const isDrawing = tones.filter((tone) => Math.abs(tone - paper) <= SAME).length >= 0.75 * tones.length
  if (framing !== 'whole' && isDrawing && shareCropped(picture, ink) > 0.2) return 'cropped'
  if (model.photographsOnly) return isDrawing ? 'drawing' : undefined
  // A grey model whose mean pixel is nearly white learned from strokes on white paper.
  if (mean.length > 1 || mean[0] < 0.8) return undefined
  const ground = levelAt(histogramOf(prepared), 0.75)
  if (ground < 230) return ground < 100 ? 'light-on-dark' : 'dim-paper'
  return Math.max(...extentsOf(prepared, size, ground)) < 0.3 ? 'small' : undefined
}

/** A flaw is worth a warning when this share of a batch has it: a few odd pictures are found in any collection. */
const NOTABLE_SHARE = 0.2

/** A warning for each doubt that is common among some pictures, naming the first that raised it. */
export const flawWarnings = (
  flaws: readonly (Flaw | undefined)[],
  names: readonly string[],
): { readonly _tag: 'UnlikePictures'; readonly message: string }[] =>
  [...new Set(flaws)].flatMap((flaw) => {
    const count = flaws.filter((other) => other === flaw).length
    if (flaw === undefined || isEmpty(flaw) || count < NOTABLE_SHARE * flaws.length) return []
    const others = count > 1 ? `, like ${count - 1} more,` : ''
    return [{ _tag: 'UnlikePictures', message: `${names[flaws.indexOf(flaw)]}${others} ${FLAWS[flaw]}` }]
  })
