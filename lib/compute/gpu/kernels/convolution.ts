import type { Composites } from '../../../core/ops.js'
import { convolutionOf, mismatch, sameShape, type Convolution, type Shape, type Window } from '../../../core/shape.js'
import type { Lazy } from '../graph.js'
import { sum } from './arithmetic.js'
import { contract, type Contraction, type Finish } from './contraction.js'
import { permute } from './layout.js'
import { maxPool } from './pooling.js'
import { checkCount } from './source.js'

const sizesOf = (maps: Shape, filters: Shape, window: Window): Convolution => {
  const sizes = convolutionOf(maps, filters, window)
  checkCount(sizes.images * Math.max(sizes.height * sizes.width, sizes.outHeight * sizes.outWidth), 'pixels')
  return sizes
}

/** Sums over the taps of a filter. `place` declares the pixel (sourceY, sourceX) that a tap reads, if it `exists`. */
const overTaps =
  (side: number, [, height, width, channels]: Shape, place: string, exists = 'true'): Contraction['loops'] =>
  (accumulate) => `
    for (let down = 0; down < ${side}; down++) {
      for (let across = 0; across < ${side}; across++) {
        ${place}
        if (${exists} && sourceY >= 0 && sourceY < ${height} && sourceX >= 0 && sourceX < ${width}) {
          const pixel = (image * ${height} + sourceY) * ${width} + sourceX;
          for (let i = 0; i < ${channels}; i++) {
            ${accumulate(`maps[whole(pixel) * ${channels} + i]`, `(down * ${side} + across) * ${channels} + i`)}
          }
        }
      }
    }`

export type Convolve = (maps: Lazy, filters: Lazy, window: Window, finish?: Finish) => Lazy

export const convolve: Convolve = (maps, filters, window, finish) => {
  const sizes = sizesOf(maps.shape, filters.shape, window)
  const { images, inputs, outputs, side, stride, padding, outHeight, outWidth } = sizes
  const place = `
    const sourceY = y * ${stride} + down - ${padding};
    const sourceX = x * ${stride} + across - ${padding};`
  return contract({
    rows: { image: images, y: outHeight, x: outWidth },
    operands: { maps },
    right: { value: filters, shape: [side ** 2, inputs, outputs], strides: [1, side ** 2, inputs * side ** 2] },
    loops: overTaps(side, maps.shape, place),
    finish,
  })
}

/** The batch norm, the residual and the activation are applied to each sum before it is written. */
export const layerBy =
  (convolve: Convolve): Composites<Lazy>['convolutionLayer'] =>
  (maps, filters, window, { scale, shift }, { residual, slope, pool }) => {
    const { shape, outputs } = convolutionOf(maps.shape, filters.shape, window)
    const given = [scale.shape, shift.shape, residual?.shape ?? shape]
    if (![[outputs], [outputs], shape].every((needed, at) => sameShape(given[at], needed))) {
      mismatch('convolutionLayer', shape, ...given)
    }
    const activated = convolve(maps, filters, window, {
      operands: { scale, shift, slope, ...(residual && { residual }) },
      statements: (total, column, position) => `
        ${total} = ${total} * scale[${column}] + shift[${column}];
        ${residual ? `${total} += residual[${position}];` : ''}
        ${total} = Math.max(${total}, ${total} * slope);`,
    })
    return pool ? maxPool(activated) : activated
  }

export const convolveMapsGradient = (upstream: Lazy, filters: Lazy, maps: Shape, window: Window): Lazy => {
  const { images, height, width, inputs, outputs, side, stride, padding } = sizesOf(maps, filters.shape, window)
  const place = `
    const top = y + ${padding} - down;
    const left = x + ${padding} - across;
    const sourceY = quot(Math.abs(top), ${stride});
    const sourceX = quot(Math.abs(left), ${stride});`
  return contract({
    rows: { image: images, y: height, x: width },
    operands: { maps: upstream },
    right: { value: filters, shape: [side ** 2, outputs, inputs], strides: [1, inputs * side ** 2, side ** 2] },
    loops: overTaps(side, upstream.shape, place, `sourceY * ${stride} === top && sourceX * ${stride} === left`),
  })
}

/** About as many threads as a large card runs at once. */
export const BUSY_THREADS = 2 ** 18

/** Few weights each sum over many pixels, so the lines of the maps are shared among parts, which are then added. */
export const convolveFiltersGradient = (upstream: Lazy, maps: Lazy, filters: Shape, window: Window): Lazy => {
  const sizes = sizesOf(maps.shape, filters, window)
  const { images, height, width, inputs, outputs, side, stride, padding, outHeight, outWidth } = sizes
  const lines = images * outHeight
  const linesInPart = Math.max(
    1,
    Math.min(lines, Math.ceil((lines * inputs * side * side * outputs) / 4 / BUSY_THREADS)),
  )
  const parts = contract({
    rows: { part: Math.ceil(lines / linesInPart), down: side, across: side, channel: inputs },
    operands: { maps },
    right: { value: upstream, shape: [lines * outWidth, outputs], strides: [outputs, 1] },
    loops: (accumulate) => `
      for (let n = 0; n < ${linesInPart}; n++) {
        const line = part * ${linesInPart} + n;
        const image = quot(line, ${outHeight});
        const sourceY = (line - image * ${outHeight}) * ${stride} + down - ${padding};
        if (line < ${lines} && sourceY >= 0 && sourceY < ${height}) {
          for (let x = 0; x < ${outWidth}; x++) {
            const sourceX = across + x * ${stride} - ${padding};
            if (sourceX >= 0 && sourceX < ${width}) {
              const pixel = (image * ${height} + sourceY) * ${width} + sourceX;
              ${accumulate(`maps[whole(pixel) * ${inputs} + whole(channel)]`, `whole(line) * ${outWidth} + x`)}
            }
          }
        }
      }`,
  })
  return permute(sum(parts, 0), [3, 2, 0, 1])
}
