// From a picture to its features: the only work that needs the backbone.
import { enrol, listExamples, type Engine, type Model } from 'meta-evidential-transformer'
import { inked } from '../../glyphs/ink.js'
import type { Stroke } from '../../glyphs/shapes.js'
import type { Picture, Source } from '../project.js'
import { plainly } from './plain.js'

/** The longer side. A thumbnail also stands for its picture on the stage. */
const THUMBNAIL_SIDE = 320

const thumbnailOf = async (source: Blob | ImageBitmap): Promise<string> => {
  const bitmap = await createImageBitmap(source)
  const scale = Math.min(1, THUMBNAIL_SIDE / Math.max(bitmap.width, bitmap.height))
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(scale * side))
  const canvas = new OffscreenCanvas(width, height)
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' })
  context.fillRect(0, 0, width, height)
  context.drawImage(bitmap, 0, 0, width, height)
  bitmap.close()
  const jpeg = new Uint8Array(await (await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.7 })).arrayBuffer())
  return `data:image/jpeg;base64,${btoa(Array.from(jpeg, (byte) => String.fromCharCode(byte)).join(''))}`
}

/** A drawing meets no canvas, because a browser that resists fingerprinting reads one as noise. */
const sketchOf = (strokes: readonly Stroke[]): string => {
  const path = strokes.map((stroke) => `M${[stroke[0], ...stroke].flat().map((x) => x.toFixed(2))}`).join('')
  const line = `<path d="${path}" fill="none" stroke="black" stroke-width=".1" stroke-linecap="round" stroke-linejoin="round"/>`
  return `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1.6 -1.6 3.2 3.2">${line}</svg>`)}`
}

export const lookAt = async (source: Source, model: Model, engine?: Engine): Promise<Picture> => {
  const isDrawing = 'length' in source
  // `featuresFor` would give the features too, but only enrolling tells what is wrong with a picture.
  const alone = await enrol({ picture: [isDrawing ? inked(source) : source] }, { model, engine, metric: 'euclidean' })
  if (alone._tag === 'Left' && alone.left._tag === 'BadPicture')
    return { lack: /fingerprinting/.test(alone.left.message) ? 'hidden' : 'unreadable' }
  const thumbnail = isDrawing ? sketchOf(source) : await thumbnailOf(source)
  if (alone._tag === 'Left' && alone.left._tag === 'BlankPicture') return { lack: 'blank', thumbnail }
  const [{ features, flaw }] = listExamples(plainly(alone, 'The model could not look at a picture.'))
  return { features: Float32Array.from(features), thumbnail, flaw }
}
