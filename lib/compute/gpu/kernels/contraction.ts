// The hot loop that every device can run: products, distances, convolution and its gradients. A thread returns four
// numbers, so it keeps a 1 × 4 tile in registers. Neighbouring threads share the left number, and the right factor is
// packed so that together they read one unbroken run.
import { range } from '../../../core/collections.js'
import { sizeOf, type Shape } from '../../../core/shape.js'
import { kernel, type Lazy } from '../graph.js'
import { view } from './layout.js'
import { checkCount, coordinates, HERE, strided, type Dialect } from './source.js'

const LANES = range(4)

/** A right factor, as a view of a value: terms along the axes `shape`, for each of `columns` columns. */
export interface Factor {
  readonly value: Lazy
  readonly shape: Shape
  readonly strides: readonly number[]
  readonly columns: number
  readonly columnStride: number
}

/** One row for each term, padded to whole quads, so that one fetch brings four neighbouring columns. */
export const packed = ({ value, shape, strides, columns, columnStride }: Factor): Lazy => {
  const width = 4 * Math.ceil(columns / 4)
  const [padded, steps] = [
    [...shape, width],
    [...strides, columnStride],
  ]
  const isPacked = width === columns && strided(HERE, padded, steps) === strided(HERE, [sizeOf(value.shape)], [1])
  return isPacked ? value : view(value, padded, steps)
}

/** What is done to each sum before it is written. */
export interface Finish {
  readonly operands: Readonly<Record<string, Lazy | number>>
  /** Statements that change the variable `total`, given its column and its position in the result. */
  readonly statements: (dialect: Dialect, total: string, column: string, position: string) => string
}

/** What to sum, given a number of each factor. */
export type Summand = (left: string, right: string) => string

export const TIMES: Summand = (left, right) => `${left} * ${right}`

/** The statements that add the right factor's row `term`, with the number `left`, into a thread's tile. */
export type Accumulate = (left: string, term: string) => string

export interface Contraction {
  /** The axes of the result before its last. `loops` sees a thread's place along each under the name given here. */
  readonly rows: Readonly<Record<string, number>>
  readonly right: Factor
  readonly operands: Readonly<Record<string, Lazy | number>>
  readonly loops: (dialect: Dialect, accumulate: Accumulate) => string
  readonly summand?: Summand
  readonly finish?: Finish
}

export const contract = ({ rows, right, operands, loops, summand = TIMES, finish }: Contraction): Lazy => {
  const lengths = Object.values(rows)
  const { columns } = right
  const quads = Math.ceil(columns / 4)
  for (const length of [...lengths, quads]) checkCount(length, 'rows or columns')
  const places = coordinates('this.thread.x', [...lengths, quads])

  const body = (dialect: Dialect): string => {
    const accumulate: Accumulate = (left, term) => {
      const four = dialect.quad('right', `(${term}) * ${quads} + whole(quad)`)
      const sums = LANES.map((lane) => `total${lane} += ${summand('u', `four[${lane}]`)};`)
      return [`const u = ${left};`, `const four = ${four};`, ...sums].join('\n')
    }
    const finished = LANES.map((lane) => {
      const column = `whole(quad) * 4 + ${lane}`
      const position = `quot(this.thread.x, ${quads}) * ${columns} + ${column}`
      return finish?.statements(dialect, `total${lane}`, column, position) ?? ''
    })
    return [
      ...[...Object.keys(rows), 'quad'].map((name, axis) => `const ${name} = ${places[axis]};`),
      ...LANES.map((lane) => `let total${lane} = 0;`),
      loops(dialect, accumulate),
      ...finished,
      'return [total0, total1, total2, total3];',
    ].join('\n')
  }

  const padded = kernel([...lengths, 4 * quads], { ...operands, ...finish?.operands, right: packed(right) }, body)
  const cropped = columns % 4 === 0 ? padded : view(padded, [sizeOf(lengths), columns], [4 * quads, 1])
  return { shape: [...lengths, columns], step: cropped.step }
}
