import { inked } from '../../glyphs/ink.js'
import { drawn, KNOWN, type Stroke } from '../../glyphs/shapes.js'
import { tryPictures } from './answers.js'
import { teachPictures } from './teaching.js'

/** The strokes in black on white, whatever colours the pad shows them in. */
const pictureOf = (strokes: readonly Stroke[]): ImageData => {
  const { width, height, data } = inked(strokes)
  const rgba = Uint8ClampedArray.from({ length: 4 * data.length }, (_, at) => (at % 4 === 3 ? 255 : data[at >> 2]))
  return new ImageData(rgba, width, height)
}

export const tryDrawing = (strokes: readonly Stroke[]): void => tryPictures([pictureOf(strokes)], strokes)

const COPIES = [1, 2, 3, 4, 5]

export const teachSamples = (): Promise<void> =>
  teachPictures(
    Object.keys(KNOWN).flatMap((name) =>
      COPIES.map((copy) => ({ source: pictureOf(drawn(name, copy)), to: { name } })),
    ),
  )

let lastCopy = COPIES.length

/** Tries a drawing of a sample glyph that has not been drawn before. */
export const trySample = (name: string): void => tryDrawing(drawn(name, ++lastCopy))
