import type { Picture } from 'meta-evidential-transformer'
import type { Point, Stroke } from './shapes.js'

// The sheet, the size of the writing and the pen are like those of Omniglot, on which `characters` was trained.
const SIDE = 105
const EXTENT = 66
const PEN_RADIUS = 1.7

const centred = (strokes: readonly Stroke[]): Stroke[] => {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = strokes.flat().map((point) => point[axis])
    return [Math.min(...values), Math.max(...values)]
  })
  const scale = EXTENT / (Math.max(right - left, bottom - top) || 1)
  return strokes.map((stroke) =>
    stroke.map(([x, y]) => [SIDE / 2 + scale * (x - (left + right) / 2), SIDE / 2 + scale * (y - (top + bottom) / 2)]),
  )
}

const distanceToSegment = ([x, y]: Point, [x0, y0]: Point, [x1, y1]: Point): number => {
  const [dx, dy] = [x1 - x0, y1 - y0]
  const t = Math.min(1, Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)))
  return Math.hypot(x - x0 - t * dx, y - y0 - t * dy)
}

const pixelsAround = (a: number, b: number): number[] => {
  const first = Math.floor(Math.min(a, b) - PEN_RADIUS)
  return Array.from({ length: Math.ceil(Math.abs(a - b) + 2 * PEN_RADIUS) + 2 }, (_, step) => first + step)
}

/** Strokes of any size and place, centred in black on a white sheet. */
export const inked = (strokes: readonly Stroke[]): Picture => {
  const data = new Uint8ClampedArray(SIDE * SIDE).fill(255)
  for (const stroke of centred(strokes)) {
    stroke.forEach((to, at) => {
      const from = stroke[Math.max(at - 1, 0)]
      for (const y of pixelsAround(from[1], to[1])) {
        for (const x of pixelsAround(from[0], to[0])) {
          const shade = 255 * (distanceToSegment([x, y], from, to) - PEN_RADIUS + 0.5)
          data[y * SIDE + x] = Math.min(data[y * SIDE + x], shade)
        }
      }
    })
  }
  return { width: SIDE, height: SIDE, channels: 1, data }
}
