import { convolutionOf, pooledShape, type Convolution, type Shape, type Window } from '../../core/shape.js'
import { zeros, type Array64 } from './arrays.js'

/** Visits every product of a convolution, as positions in the result, the maps and the filters. */
const forEachProduct = (sizes: Convolution, visit: (out: number, map: number, filter: number) => void): void => {
  const { images, height, width, inputs, outputs, side, stride, padding, outHeight, outWidth } = sizes
  for (let pixel = 0; pixel < images * outHeight * outWidth; pixel++) {
    const image = Math.floor(pixel / (outHeight * outWidth))
    for (let tap = 0; tap < side * side; tap++) {
      const y = (Math.floor(pixel / outWidth) % outHeight) * stride + Math.floor(tap / side) - padding
      const x = (pixel % outWidth) * stride + (tap % side) - padding
      if (y < 0 || y >= height || x < 0 || x >= width) continue
      const source = ((image * height + y) * width + x) * inputs
      for (let o = 0; o < outputs; o++) {
        for (let i = 0; i < inputs; i++) visit(pixel * outputs + o, source + i, (o * inputs + i) * side * side + tap)
      }
    }
  }
}

export const convolve = (maps: Array64, filters: Array64, window: Window): Array64 => {
  const sizes = convolutionOf(maps.shape, filters.shape, window)
  const result = zeros(sizes.shape)
  forEachProduct(sizes, (out, map, filter) => (result.data[out] += maps.data[map] * filters.data[filter]))
  return result
}

export const convolveMapsGradient = (upstream: Array64, filters: Array64, maps: Shape, window: Window): Array64 => {
  const result = zeros(maps)
  const sizes = convolutionOf(maps, filters.shape, window)
  forEachProduct(sizes, (out, map, filter) => (result.data[map] += upstream.data[out] * filters.data[filter]))
  return result
}

export const convolveFiltersGradient = (upstream: Array64, maps: Array64, filters: Shape, window: Window): Array64 => {
  const result = zeros(filters)
  const sizes = convolutionOf(maps.shape, filters, window)
  forEachProduct(sizes, (out, map, filter) => (result.data[filter] += upstream.data[out] * maps.data[map]))
  return result
}

/** For each element of the pooled maps, the position of the first largest element of its square. */
const poolWinners = (maps: Array64): number[] => {
  const [images, height, width, channels] = pooledShape(maps.shape)
  const [, down, across] = maps.stride
  const winners: number[] = []
  for (let image = 0; image < images; image++) {
    for (let pixel = 0; pixel < height * width; pixel++) {
      for (let channel = 0; channel < channels; channel++) {
        const corner = maps.index(image, 2 * Math.floor(pixel / width), 2 * (pixel % width), channel)
        const square = [corner, corner + across, corner + down, corner + down + across]
        winners.push(square.reduce((best, at) => (maps.data[at] > maps.data[best] ? at : best)))
      }
    }
  }
  return winners
}

export const maxPool = (maps: Array64): Array64 => {
  const result = zeros(pooledShape(maps.shape))
  poolWinners(maps).forEach((winner, at) => (result.data[at] = maps.data[winner]))
  return result
}

export const maxPoolGradient = (upstream: Array64, maps: Array64): Array64 => {
  const result = zeros(maps.shape)
  poolWinners(maps).forEach((winner, at) => (result.data[winner] = upstream.data[at]))
  return result
}
