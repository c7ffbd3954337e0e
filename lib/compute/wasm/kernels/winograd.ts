import { bytes } from './lanes'
import { gradientStep, inputStep, outputStep } from './winograd-steps'

/** In the order of `Passage` in ../winograd.ts. */
enum Passage {
  Inputs,
  Gradients,
  Outputs,
}

/** The address of pixel (y, x) in an image, or `outside`. A coordinate of −1 has wrapped round, so is outside too. */
/* inline */
function pixelAt(image: usize, y: usize, x: usize, height: usize, width: usize, pixel: usize, outside: usize): usize {
  return y < height && x < width ? image + (y * width + x) * pixel : outside
}

function inputTile(
  points: usize,
  plane: usize,
  work: usize,
  row: usize,
  image: usize,
  top: usize,
  left: usize,
  height: usize,
  width: usize,
  pixel: usize,
): void {
  const zeros = work + 36 * row
  for (let j: usize = 0; j < 6; j++) {
    inputStep(
      work + j * row,
      6 * row,
      pixel,
      pixelAt(image, top, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 1, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 2, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 3, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 4, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 5, left + j, height, width, pixel, zeros),
    )
  }
  for (let i: usize = 0; i < 6; i++, work += 6 * row, points += 6 * plane) {
    inputStep(points, plane, pixel, work, work + row, work + 2 * row, work + 3 * row, work + 4 * row, work + 5 * row)
  }
}

function gradientTile(
  points: usize,
  plane: usize,
  work: usize,
  row: usize,
  image: usize,
  top: usize,
  left: usize,
  height: usize,
  width: usize,
  pixel: usize,
): void {
  const zeros = work + 36 * row
  for (let j: usize = 0; j < 4; j++) {
    gradientStep(
      work + j * row,
      4 * row,
      pixel,
      pixelAt(image, top, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 1, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 2, left + j, height, width, pixel, zeros),
      pixelAt(image, top + 3, left + j, height, width, pixel, zeros),
    )
  }
  for (let i: usize = 0; i < 6; i++, work += 4 * row, points += 6 * plane) {
    gradientStep(points, plane, pixel, work, work + row, work + 2 * row, work + 3 * row)
  }
}

function outputTile(
  points: usize,
  plane: usize,
  work: usize,
  row: usize,
  image: usize,
  top: usize,
  left: usize,
  height: usize,
  width: usize,
  pixel: usize,
): void {
  const discarded = work + 35 * row
  for (let j: usize = 0; j < 6; j++) {
    const column = work + j * row
    outputStep(points + j * plane, 6 * plane, pixel, column, column + 6 * row, column + 12 * row, column + 18 * row)
  }
  for (let i: usize = 0; i < 4; i++) {
    outputStep(
      work + 6 * i * row,
      row,
      pixel,
      pixelAt(image, top + i, left, height, width, pixel, discarded),
      pixelAt(image, top + i, left + 1, height, width, pixel, discarded),
      pixelAt(image, top + i, left + 2, height, width, pixel, discarded),
      pixelAt(image, top + i, left + 3, height, width, pixel, discarded),
    )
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
  memory.fill(work + 36 * row, 0, row)
  for (let tile = first; tile < first + count; tile++, planes += row) {
    const image = maps + (tile / perImage) * height * width * pixel
    const top = ((tile % perImage) / across) << 2
    const left = (tile % across) << 2
    if (passage == Passage.Inputs) inputTile(planes, plane, work, row, image, top - 1, left - 1, height, width, pixel)
    else if (passage == Passage.Gradients)
      gradientTile(planes, plane, work, row, image, top, left, height, width, pixel)
    else outputTile(planes, plane, work, row, image, top, left, height, width, pixel)
  }
}
