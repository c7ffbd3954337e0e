import { bytes } from './lanes'
import { gradientStep, inputStep, outputStep } from './winograd-steps'

/** In the order of `Passage` in ../winograd.ts. */
enum Passage {
  Inputs,
  Gradients,
  Outputs,
}

// The image that `transformTiles` is at, and the corner of its tile.
let image: usize = 0
let imageHeight: usize = 0
let imageWidth: usize = 0
let top: usize = 0
let left: usize = 0

/** The address of the tile's pixel (i, j), or `outside`. A coordinate of −1 has wrapped round, so is outside too. */
/* inline */
function pixelAt(i: usize, j: usize, pixel: usize, outside: usize): usize {
  const y = top + i
  const x = left + j
  return y < imageHeight && x < imageWidth ? image + (y * imageWidth + x) * pixel : outside
}

function inputTile(points: usize, plane: usize, work: usize, row: usize, pixel: usize): void {
  const zeros = work + 36 * row
  for (let j: usize = 0; j < 6; j++) {
    inputStep(
      work + j * row,
      6 * row,
      pixel,
      pixelAt(0, j, pixel, zeros),
      pixelAt(1, j, pixel, zeros),
      pixelAt(2, j, pixel, zeros),
      pixelAt(3, j, pixel, zeros),
      pixelAt(4, j, pixel, zeros),
      pixelAt(5, j, pixel, zeros),
    )
  }
  for (let i: usize = 0; i < 6; i++, work += 6 * row, points += 6 * plane) {
    inputStep(points, plane, pixel, work, work + row, work + 2 * row, work + 3 * row, work + 4 * row, work + 5 * row)
  }
}

function gradientTile(points: usize, plane: usize, work: usize, row: usize, pixel: usize): void {
  const zeros = work + 36 * row
  for (let j: usize = 0; j < 4; j++) {
    const r0 = pixelAt(0, j, pixel, zeros)
    const r1 = pixelAt(1, j, pixel, zeros)
    gradientStep(work + j * row, 4 * row, pixel, r0, r1, pixelAt(2, j, pixel, zeros), pixelAt(3, j, pixel, zeros))
  }
  for (let i: usize = 0; i < 6; i++, work += 4 * row, points += 6 * plane) {
    gradientStep(points, plane, pixel, work, work + row, work + 2 * row, work + 3 * row)
  }
}

function outputTile(points: usize, plane: usize, work: usize, row: usize, pixel: usize): void {
  const unused = work + 35 * row
  for (let j: usize = 0; j < 6; j++) {
    const column = work + j * row
    outputStep(points + j * plane, 6 * plane, pixel, column, column + 6 * row, column + 12 * row, column + 18 * row)
  }
  for (let i: usize = 0; i < 4; i++) {
    const r0 = pixelAt(i, 0, pixel, unused)
    const r1 = pixelAt(i, 1, pixel, unused)
    outputStep(work + 6 * i * row, row, pixel, r0, r1, pixelAt(i, 2, pixel, unused), pixelAt(i, 3, pixel, unused))
  }
}

/**
 * Moves `count` 4 × 4 tiles, numbered through all the images from `first`, between maps and 36 planes of
 * [count, channels] whose rows are `row` apart. `work` has room for 37 such rows.
 */
export function transformTiles(
  passage: Passage,
  planes: usize,
  plane: usize,
  row: usize,
  work: usize,
  maps: usize,
  height: usize,
  width: usize,
  channels: usize,
  first: usize,
  count: usize,
): void {
  const across = (width + 3) >> 2
  const perImage = ((height + 3) >> 2) * across
  const pixel = bytes(channels)
  const border: usize = passage == Passage.Inputs ? 1 : 0
  imageHeight = height
  imageWidth = width
  memory.fill(work + 36 * row, 0, row)
  for (let tile = first; tile < first + count; tile++, planes += row) {
    image = maps + (tile / perImage) * height * width * pixel
    top = (((tile % perImage) / across) << 2) - border
    left = ((tile % across) << 2) - border
    if (passage == Passage.Inputs) inputTile(planes, plane, work, row, pixel)
    else if (passage == Passage.Gradients) gradientTile(planes, plane, work, row, pixel)
    else outputTile(planes, plane, work, row, pixel)
  }
}
