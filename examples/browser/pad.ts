import type { Picture } from 'meta-evidential-transformer'
import { inked } from '../glyphs/ink.js'
import type { Point, Stroke } from '../glyphs/shapes.js'
import { canvasOf, contextOf } from './dom.js'

/** A drawing pad. Its strokes are in −1.5 … 1.5 on both axes, so a sample glyph fills its middle. */
export interface Pad {
  readonly draw: (strokes: readonly Stroke[]) => void
  readonly show: (picture: Picture) => void
}

const SPAN = 3

/** `onChange` gets the picture after each stroke, or nothing when the pad is cleared. */
export const createPad = (canvas: HTMLCanvasElement, onChange: (picture?: Picture) => void): Pad => {
  const context = contextOf(canvas)
  const side = canvas.width
  let strokes: readonly Stroke[] = []
  // The first stroke on a sample or a picture begins a new drawing.
  let isOwnDrawing = false

  const paint = (): void => {
    context.clearRect(0, 0, side, side)
    Object.assign(context, { lineWidth: side / 48, lineCap: 'round', lineJoin: 'round', strokeStyle: '#1d2433' })
    for (const stroke of strokes) {
      context.beginPath()
      for (const [x, y] of [stroke[0], ...stroke]) context.lineTo(side * (x / SPAN + 0.5), side * (y / SPAN + 0.5))
      context.stroke()
    }
  }
  const pointOf = ({ offsetX, offsetY }: PointerEvent): Point => [
    SPAN * (offsetX / canvas.clientWidth - 0.5),
    SPAN * (offsetY / canvas.clientHeight - 0.5),
  ]

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId)
    strokes = [...(isOwnDrawing ? strokes : []), [pointOf(event)]]
    isOwnDrawing = true
    paint()
  }
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return
    strokes = strokes.map((stroke, at) => (at === strokes.length - 1 ? [...stroke, pointOf(event)] : stroke))
    paint()
  }
  canvas.onlostpointercapture = () => onChange(inked(strokes))

  return {
    draw: (given) => {
      ;[strokes, isOwnDrawing] = [given, false]
      paint()
      onChange(given.length > 0 ? inked(given) : undefined)
    },
    show: (picture) => {
      ;[strokes, isOwnDrawing] = [[], false]
      paint()
      // The central square, which is what the model sees.
      const { width, height } = picture
      const crop = Math.min(width, height)
      context.drawImage(canvasOf(picture), (width - crop) / 2, (height - crop) / 2, crop, crop, 0, 0, side, side)
      onChange(picture)
    },
  }
}
