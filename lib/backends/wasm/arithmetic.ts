import type { Operand, Primitives } from '../../core/ops.js'
import { broadcastShape, broadcastStrides, reductionOf, sizeOf } from '../../core/shape.js'
import { FLOAT } from './allocator.js'
import type { Heap, Value } from './heap.js'

const OPERATORS = ['add', 'sub', 'mul', 'div', 'maximum', 'greater'] as const
type Operator = (typeof OPERATORS)[number]

/** A run of axes that both operands cross at a steady step, in floats. */
interface Loop {
  readonly length: number
  readonly a: number
  readonly b: number
}

const ONCE: Loop = { length: 1, a: 0, b: 0 }

/** As few loops as cover a broadcast, innermost first. */
const loopsOf = (shape: readonly number[], aSteps: readonly number[], bSteps: readonly number[]): Loop[] => {
  const loops: Loop[] = []
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] === 1) continue
    const [length, a, b] = [shape[axis], aSteps[axis], bSteps[axis]]
    const inner = loops.at(-1)
    if (inner && a === inner.a * inner.length && b === inner.b * inner.length) {
      loops[loops.length - 1] = { length: inner.length * length, a: inner.a, b: inner.b }
    } else loops.push({ length, a, b })
  }
  return loops
}

type Arithmetic = Pick<Primitives<Value>, Operator | 'exp' | 'log' | 'sqrt' | 'sum' | 'max'>

export const arithmeticOn = ({ allocate, floats, release, routines }: Heap): Arithmetic => {
  const lift = (operand: Operand<Value>): Value => {
    if (typeof operand !== 'number') return operand
    const x = allocate([])
    floats(x)[0] = operand
    return x
  }

  const binary = (name: Operator): Arithmetic[Operator] => {
    const operator = OPERATORS.indexOf(name)
    return (left, right) => {
      const [a, b] = [lift(left), lift(right)]
      const shape = broadcastShape(a.shape, b.shape)
      const out = allocate(shape)
      const [columns = ONCE, rows = ONCE, ...outer] = loopsOf(
        shape,
        broadcastStrides(a.shape, shape),
        broadcastStrides(b.shape, shape),
      )
      const matrix = rows.length * columns.length
      for (let index = 0, count = sizeOf(shape) / matrix; index < count; index++) {
        let [rest, fromA, fromB] = [index, a.address, b.address]
        for (const loop of outer) {
          fromA += (rest % loop.length) * loop.a * FLOAT
          fromB += (rest % loop.length) * loop.b * FLOAT
          rest = Math.floor(rest / loop.length)
        }
        const to = out.address + index * matrix * FLOAT
        // prettier-ignore
        routines.binary(operator, to, rows.length, columns.length, fromA, rows.a * FLOAT, columns.a, fromB, rows.b * FLOAT, columns.b)
      }
      if (a !== left) release(a)
      if (b !== right) release(b)
      return out
    }
  }

  const unary =
    (f: (value: number) => number) =>
    (x: Value): Value => {
      const out = allocate(x.shape)
      const [to, from] = [floats(out), floats(x)]
      for (let at = 0; at < to.length; at++) to[at] = f(from[at])
      return out
    }

  const reduction =
    (name: 'add' | 'maximum') =>
    (x: Value, axis: number, keep?: boolean): Value => {
      const { outer, length, inner, shape } = reductionOf(x.shape, axis, keep)
      const out = allocate(shape)
      routines.reduce(OPERATORS.indexOf(name), out.address, x.address, outer, length, inner)
      return out
    }

  return {
    add: binary('add'),
    sub: binary('sub'),
    mul: binary('mul'),
    div: binary('div'),
    maximum: binary('maximum'),
    greater: binary('greater'),
    exp: unary(Math.exp),
    log: unary(Math.log),
    sqrt: (x) => {
      const out = allocate(x.shape)
      routines.squareRoot(out.address, x.address, sizeOf(x.shape))
      return out
    },
    sum: reduction('add'),
    max: reduction('maximum'),
  }
}
