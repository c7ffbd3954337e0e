// The one hot loop behind matrix products, distances, convolution and its gradients. A gpu.js thread can return at
// most four numbers and has no shared memory, so each thread keeps a 1 × 4 tile in registers. Neighbouring threads
// share the left number, and the right factor is packed so that together they read one unbroken run.
import { range } from '../../../core/collections.js'
import { sizeOf, type Shape } from '../../../core/shape.js'
import { kernel, type Lazy } from '../graph.js'
import { view } from './layout.js'
import { checkCount, coordinates, eachNumber, HERE, strided, type Dialect } from './source.js'

const LANES = range(4)

/** A right factor, as a view of a value: terms along the axes `shape`, for each of `columns` columns. */
export interface Factor {
  readonly value: Lazy
  readonly shape: Shape
  readonly strides: readonly number[]
  readonly columns: number
  readonly columnStride: number
}

/**
 * One row for each term, padded to whole quads. A texture fetch brings four neighbouring columns, so they lie
 * together; a buffer load brings one, so there a row holds the first column of every quad, then the second, and so on.
 */
const packed = ({ value, shape, strides, columns, columnStride }: Factor): Lazy => {
  const quads = Math.ceil(columns / 4)
  const body = ({ number, quad }: Dialect): string => {
    const [row, steps] = quad ? [[quads, 4], [4, 1]] : [[4, quads], [1, 4]] // prettier-ignore
    const position = strided(HERE, [...shape, ...row], [...strides, ...steps.map((step) => step * columnStride)])
    return eachNumber(number('value', position))
  }
  return kernel([sizeOf(shape), 4 * quads], { value }, body, `pack ${shape} ${strides} ${columns} ${columnStride}`)
}

/** The statements that add the right factor's row `term`, with the number `left`, into a thread's tile. */
export type Accumulate = (left: string, term: string) => string

export interface Contraction {
  /** The axes of the result before its last. `loops` sees a thread's place along each under the name given here. */
  readonly rows: Readonly<Record<string, number>>
  readonly right: Factor
  readonly operands: Readonly<Record<string, Lazy | number>>
  readonly loops: (dialect: Dialect, accumulate: Accumulate) => string
  /** What to sum, if not the product. */
  readonly summand?: (left: string, right: string) => string
  /** Statements that finish the variable `total`, given its column and its position in the result. */
  readonly finish?: (dialect: Dialect, total: string, column: string, position: string) => string
}

export const contract = ({ rows, right, operands, loops, summand, finish }: Contraction): Lazy => {
  const lengths = Object.values(rows)
  const { columns } = right
  const quads = Math.ceil(columns / 4)
  for (const length of [...lengths, quads]) checkCount(length, 'rows or columns')
  const places = coordinates('this.thread.x', [...lengths, quads])

  const body = (dialect: Dialect): string => {
    const accumulate: Accumulate = (left, term) => {
      const start = (width: number): string => `(${term}) * ${width} + whole(quad)`
      const fetched = dialect.quad ? `const four = ${dialect.quad('right', start(quads))};` : ''
      const sums = LANES.map((lane) => {
        const v = dialect.quad ? `four[${lane}]` : dialect.number('right', `${start(4 * quads)} + ${lane * quads}`)
        return `const v${lane} = ${v}; total${lane} += ${summand?.('u', `v${lane}`) ?? `u * v${lane}`};`
      })
      return [`const u = ${left};`, fetched, ...sums].join('\n')
    }
    const finished = LANES.map((lane) => {
      const column = `whole(quad) * 4 + ${lane}`
      return finish?.(dialect, `total${lane}`, column, `quot(this.thread.x, ${quads}) * ${columns} + ${column}`) ?? ''
    })
    return [
      ...[...Object.keys(rows), 'quad'].map((name, axis) => `const ${name} = ${places[axis]};`),
      ...LANES.map((lane) => `let total${lane} = 0;`),
      loops(dialect, accumulate),
      ...finished,
      'return [total0, total1, total2, total3];',
    ].join('\n')
  }

  const padded = kernel([...lengths, 4 * quads], { ...operands, right: packed(right) }, body)
  const cropped = columns % 4 === 0 ? padded : view(padded, [sizeOf(lengths), columns], [4 * quads, 1])
  return { shape: [...lengths, columns], step: cropped.step }
}
