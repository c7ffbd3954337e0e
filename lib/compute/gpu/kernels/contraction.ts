// The hot loop that every device can run: products, distances, convolution and its gradients. A thread returns four
// numbers, so it keeps a 1 × 4 tile in registers. Neighbouring threads share the left number, and the right factor is
// packed so that together they read one unbroken run.
import { sameShape, sizeOf, type Shape } from '../../../core/shape.js'
import { kernel, type Lazy } from '../graph.js'
import { view } from './layout.js'
import { checkCount, coordinates, HERE, strided, unrolled } from './source.js'

/** A right factor, as a view of a value: terms along the first axes of `shape`, and columns along the last. */
export interface Factor {
  readonly value: Lazy
  readonly shape: Shape
  readonly strides: readonly number[]
}

/** One row for each term, padded to whole quads, so that one fetch brings four neighbouring columns. */
export const packed = ({ value, shape, strides }: Factor): Lazy => {
  const padded = shape.with(-1, 4 * Math.ceil(shape[shape.length - 1] / 4))
  const isPacked =
    sameShape(padded, shape) && strided(HERE, shape, strides) === strided(HERE, [sizeOf(value.shape)], [1])
  return isPacked ? value : view(value, padded, strides)
}

/** What is done to each sum before it is written. */
export interface Finish {
  readonly operands: Readonly<Record<string, Lazy | number>>
  /** Statements that change the variable `total`, given its column and its position in the result. */
  readonly statements: (total: string, column: string, position: string) => string
}

export const TIMES = (left: string, right: string): string => `${left} * ${right}`

/** The statements that add the right factor's row `term`, with the number `left`, into a thread's tile. */
type Accumulate = (left: string, term: string) => string

export interface Contraction {
  /** The axes of the result before its last. `loops` sees a thread's place along each under the name given here. */
  readonly rows: Readonly<Record<string, number>>
  readonly right: Factor
  readonly operands: Readonly<Record<string, Lazy | number>>
  readonly loops: (accumulate: Accumulate) => string
  /** What to sum, given a number of each factor. */
  readonly summand?: typeof TIMES
  readonly finish?: Finish
}

export const contract = ({ rows, right, operands, loops, summand = TIMES, finish }: Contraction): Lazy => {
  const lengths = Object.values(rows)
  const [columns] = right.shape.slice(-1)
  const quads = Math.ceil(columns / 4)
  for (const length of [...lengths, quads]) checkCount(length, 'rows or columns')
  const places = coordinates('this.thread.x', [...lengths, quads])

  const accumulate: Accumulate = (left, term) => `
    const u = ${left};
    const four = rightQuads[(${term}) * ${quads} + whole(quad)];
    ${unrolled(4, (lane) => `total${lane} += ${summand('u', `four[${lane}]`)};`)}`
  const finished = (lane: number): string => {
    const column = `whole(quad) * 4 + ${lane}`
    return finish?.statements(`total${lane}`, column, `quot(this.thread.x, ${quads}) * ${columns} + ${column}`) ?? ''
  }
  const body = (): string => `
    ${[...Object.keys(rows), 'quad'].map((name, axis) => `const ${name} = ${places[axis]};`).join(' ')}
    ${unrolled(4, (lane) => `let total${lane} = 0;`)}
    ${loops(accumulate)}
    ${unrolled(4, finished)}
    return [total0, total1, total2, total3];`

  const padded = kernel([...lengths, 4 * quads], { ...operands, ...finish?.operands, right: packed(right) }, body)
  const cropped = columns % 4 === 0 ? padded : view(padded, [sizeOf(lengths), columns], [4 * quads, 1])
  return { shape: [...lengths, columns], step: cropped.step }
}
