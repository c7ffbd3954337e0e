import type { Named } from '../../../core/collections.js'
import { NORMAL_TAIL } from '../../../core/composites.js'
import type { Operand } from '../../../core/ops.js'
import { broadcastShape, broadcastStrides, reductionOf, type Shape } from '../../../core/shape.js'
import { filled } from '../../../core/tensor.js'
import { constant, kernel, type Lazy } from '../graph.js'
import { eachPart, joined } from './parts.js'
import { coordinates, eachNumber, HERE, strided } from './source.js'

const shapeOf = (x: Operand<Lazy>): Shape => (typeof x === 'number' ? [] : x.shape)

/**
 * A `formula` in the operands' names, number by number, with broadcasting. It may follow some `statements`.
 * A plain number is an argument of the kernel and not part of its text, so a new rate or scale compiles nothing.
 */
export const elementwise = (operands: Named<Operand<Lazy>>, formula: string, statements = ''): Lazy =>
  joined(eachPart(operands, (part) => onWhole(part, formula, statements)))

const onWhole = (operands: Named<Operand<Lazy>>, formula: string, statements: string): Lazy => {
  const entries = Object.entries(operands)
  const shape = entries.reduce((wider: Shape, [, x]) => broadcastShape(wider, shapeOf(x)), [])
  const read = (name: string, x: Operand<Lazy>): string =>
    typeof x === 'number' ? name : `${name}[${strided(HERE, shape, broadcastStrides(x.shape, shape))}]`
  const body = (): string => {
    const reads = entries.map(([name, x]) => `const ${name} = ${read(`${name}s`, x)};`)
    return eachNumber(formula, reads.join(' ') + statements)
  }
  return kernel(shape, Object.fromEntries(entries.map(([name, x]) => [`${name}s`, x])), body, statements + formula)
}

export const binary =
  (formula: string) =>
  (u: Operand<Lazy>, v: Operand<Lazy>): Lazy =>
    elementwise({ u, v }, formula)

export const unary =
  (name: 'exp' | 'log' | 'sqrt') =>
  (x: Lazy): Lazy =>
    elementwise({ x }, `Math.${name}(x)`)

/** A long axis is reduced in rounds of this many, which keeps a card busy and the rounding error small. */
const RUN = 64

/** A reduction by a `formula` in `total` and `next`. */
export const reduction =
  (formula: string, identity: number) =>
  (x: Lazy, axis: number, keep?: boolean): Lazy => {
    const { outer, length, inner, shape } = reductionOf(x.shape, axis, keep)
    if (length === 0) return constant(filled(shape, identity))
    if (length === 1) return { shape, step: x.step }
    const runs = Math.ceil(length / RUN)
    // Run r takes r, r + runs, r + 2 · runs, …, so neighbouring threads read neighbouring numbers.
    const [, run] = coordinates(HERE, [outer, runs, inner])
    const first = strided(HERE, [outer, runs, inner], [length * inner, inner, 1])
    const statements = `
    let total = x[${first}];
    for (let n = 1; n < ${Math.ceil(length / runs)}; n++) {
      if (${length % runs === 0 ? 'true' : `${run} + n * ${runs} < ${length}`}) {
        const next = x[${first} + n * ${runs * inner}];
        total = ${formula};
      }
    }`
    const partial = kernel([outer, runs, inner], { x }, () => eachNumber('total', statements))
    return { shape, step: reduction(formula, identity)(partial, 1).step }
  }

export const sum = reduction('total + next', 0)

export const sumOfAll = (values: readonly Lazy[]): Lazy => values.reduce((a, b) => binary('u + v')(a, b))

const series = NORMAL_TAIL.c.reduce((text, c) => `(${text} + ${c}) * t`, '0')

export const gelu = (x: Lazy): Lazy =>
  elementwise(
    { x },
    `Math.max(x, 0) - Math.abs(x) * ${series} * Math.exp(x * x / -2)`,
    `const t = 1 / (1 + ${NORMAL_TAIL.p} * Math.abs(x));`,
  )

export const tanhGelu = (x: Lazy): Lazy =>
  elementwise(
    { x },
    `held / (1 + Math.exp(held * (held * held * 0.044715 + 1) * ${-2 * Math.sqrt(2 / Math.PI)}))`,
    'const held = Math.max(x, -9);',
  )
