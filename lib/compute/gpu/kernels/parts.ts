// Maps that are too large for one buffer are held in parts of a few images each. Making a value computes nothing, so
// such maps also have the step that joins their parts, which runs only if something needs them whole.
import { mapNamed, range } from '../../../core/collections.js'
import { sliceRows } from '../../../core/tensor.js'
import { constant, type Lazy } from '../graph.js'
import { concat, gather } from './layout.js'

export const partsOf = (x: Lazy): readonly Lazy[] => x.parts ?? [x]

const imagesOf = (x: Lazy, from: number, to: number): Lazy => {
  const { shape, step } = x
  if ('tensor' in step) return constant(sliceRows({ shape, data: step.tensor.data }, from, to))
  let end = 0
  const pieces = partsOf(x).flatMap((part) => {
    const [count] = part.shape
    const start = (end += count) - count
    const wanted = range(count).filter((at) => start + at >= from && start + at < to)
    return wanted.length === 0 ? [] : [wanted.length === count ? part : gather(part, wanted)]
  })
  return concat(pieces)
}

/**
 * `each` for every part of the maps among the operands, which are those with four axes and the most images.
 * @param most - The images in a part, if they are to be fewer than now.
 */
export const eachPart = <A extends Readonly<Record<string, Lazy | number>>>(
  operands: A,
  each: (part: A) => Lazy,
  most = Infinity,
): Lazy[] => {
  const values = Object.values(operands).filter((x): x is Lazy => typeof x !== 'number' && x.shape.length === 4)
  const images = Math.max(...values.map(({ shape }) => shape[0]))
  const maps = values.filter(({ shape }) => shape[0] === images)
  const even = Math.ceil(images / Math.max(1, Math.ceil(images / most)))
  const size = Math.min(even, ...maps.map((x) => partsOf(x)[0].shape[0]))
  if (!(size < images)) return [each(operands)]
  return range(Math.ceil(images / size)).map((at) =>
    each(
      mapNamed(operands, (x) => (maps.includes(x as Lazy) ? imagesOf(x as Lazy, at * size, (at + 1) * size) : x)) as A,
    ),
  )
}

/** The maps that have these parts. */
export const joined = (parts: readonly Lazy[]): Lazy => (parts.length === 1 ? parts[0] : { ...concat(parts), parts })
