// Kernels are text in gpu.js's subset of JavaScript, with every size written in, so that minifiers leave them alone
// and shader compilers see constants. In that subset a local variable is a float32, and so is every quotient, which
// would spoil positions past 2²⁴. Positions are therefore built inline from loop counters and three integer functions
// that each device supplies: `whole(x)`, `quot(a, b)` and `rem(a, b)`. An operand gives one number as `x[at]`, or a
// run of four as `xQuads[at]`. Out of bounds they are arbitrary, but reading them is harmless.
import { range } from '../../../core/collections.js'
import { sizeOf, stridesOf, type Shape } from '../../../core/shape.js'

/**
 * On a wide device, so many neighbouring threads have a tile of so many quads in common. They write it with
 * `share(at, quad)`, wait for each other with `meet()`, and read it with `fromTile(at)`.
 */
export const GROUP = { threads: 64, quads: 512 }

/** A statement for each of `count` things. */
export const unrolled = (count: number, text: (at: number) => string): string => range(count).map(text).join('\n')

/** Float32 counts exactly up to here. */
const LARGEST_COUNT = 2 ** 24

/** Throws unless a kernel can hold a count of this many things in a variable. */
export const checkCount = (count: number, things: string): void => {
  if (count > LARGEST_COUNT) {
    throw new RangeError(`the GPU backend takes at most ${LARGEST_COUNT} ${things} at once, not ${count}`)
  }
}

export const quot = (position: string, step: number): string => (step === 1 ? position : `quot(${position}, ${step})`)

/** The coordinate along each axis of a row-major position. */
export const coordinates = (position: string, shape: Shape): string[] =>
  stridesOf(shape).map((stride, axis) => {
    const steps = quot(position, stride)
    return sizeOf(shape.slice(0, axis)) === 1 ? steps : `rem(${steps}, ${shape[axis]})`
  })

/** Σ coordinate × stride, for a position in `shape`. Axes that run on from each other count as one. */
export const strided = (position: string, shape: Shape, strides: readonly number[]): string => {
  const axes: { length: number; stride: number }[] = []
  shape.forEach((length, axis) => {
    if (length === 1) return
    const joined = axes.at(-1)?.stride === length * strides[axis] ? axes.pop() : undefined
    axes.push({ length: length * (joined?.length ?? 1), stride: strides[axis] })
  })
  const terms = coordinates(
    position,
    axes.map(({ length }) => length),
  ).flatMap((coordinate, axis) => (axes[axis].stride === 0 ? [] : [`${coordinate} * ${axes[axis].stride}`]))
  return terms.length === 0 ? 'whole(0)' : `(${terms.join(' + ')})`
}

/** The position of the number that `eachNumber` is making. */
export const HERE = '(this.thread.x * 4 + lane)'

/** A kernel's body from the `value` of the number at `HERE`, and any statements that it needs first. */
export const eachNumber = (value: string, statements = ''): string => `
  const four = [0, 0, 0, 0];
  for (let lane = 0; lane < 4; lane++) {${statements}
    four[lane] = ${value};
  }
  return four;`
