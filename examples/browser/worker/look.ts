// From a picture to its features: the only work that needs the backbone.
import { enrol, listExamples, unwrap, type Engine, type Flaw, type Model } from 'meta-evidential-transformer'
import type { Look } from '../project.js'

export type Source = Blob | ImageData | ImageBitmap

/** A picture's look, with any doubt that the model has of it; or else why it has none. */
export type Sight = { readonly look: Look; readonly flaw?: Flaw } | { readonly lack: 'blank' | 'unreadable' }

const THUMBNAIL_SIDE = 112

const thumbnailOf = async (bitmap: ImageBitmap): Promise<string> => {
  const scale = THUMBNAIL_SIDE / Math.min(bitmap.width, bitmap.height)
  const [width, height] = [scale * bitmap.width, scale * bitmap.height]
  const canvas = new OffscreenCanvas(THUMBNAIL_SIDE, THUMBNAIL_SIDE)
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' })
  context.fillRect(0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
  context.drawImage(bitmap, (THUMBNAIL_SIDE - width) / 2, (THUMBNAIL_SIDE - height) / 2, width, height)
  const jpeg = new Uint8Array(await (await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.8 })).arrayBuffer())
  return `data:image/jpeg;base64,${btoa(String.fromCharCode(...jpeg))}`
}

export const lookAt = async (source: Source, model: Model, engine?: Engine): Promise<Sight> => {
  const bitmap = await createImageBitmap(source).catch(() => undefined)
  if (bitmap === undefined) return { lack: 'unreadable' }
  try {
    // `featuresFor` would give the features too, but only enrolling tells what is wrong with a picture.
    const alone = await enrol({ picture: [bitmap] }, { model, engine, metric: 'euclidean' })
    if (alone._tag === 'Left' && alone.left._tag === 'BlankPicture') return { lack: 'blank' }
    const [{ features, flaw }] = listExamples(unwrap(alone))
    return { look: { features: Float32Array.from(features), thumbnail: await thumbnailOf(bitmap) }, flaw }
  } finally {
    bitmap.close()
  }
}
