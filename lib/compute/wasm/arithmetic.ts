import type { Composites, Primitives } from '../../core/ops.js'
import { broadcastShape, lengthFromEnd, reductionOf, sameShape, sizeOf, type Shape } from '../../core/shape.js'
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
const loopsOf = (shape: Shape, aShape: Shape, bShape: Shape): Loop[] => {
  const loops: Loop[] = []
  for (let back = 1, aStep = 1, bStep = 1; back <= shape.length; back++) {
    const length = lengthFromEnd(shape, back)
    if (length === 1) continue
    const a = lengthFromEnd(aShape, back) === 1 ? 0 : aStep
    const b = lengthFromEnd(bShape, back) === 1 ? 0 : bStep
    const inner = loops.length > 0 ? loops[loops.length - 1] : undefined
    if (inner && a === inner.a * inner.length && b === inner.b * inner.length) {
      loops[loops.length - 1] = { length: inner.length * length, a: inner.a, b: inner.b }
    } else loops.push({ length, a, b })
    aStep *= lengthFromEnd(aShape, back)
    bStep *= lengthFromEnd(bShape, back)
  }
  return loops
}

type Arithmetic = Pick<Primitives<Value>, Operator | 'exp' | 'log' | 'sqrt' | 'sum' | 'max'>

export const arithmeticOn = ({ allocate, floats, routines, scalar }: Heap): Arithmetic => {
  const broadcast = (operator: number, a: Value, b: Value): Value => {
    const out = allocate(broadcastShape(a.shape, b.shape))
    const loops = loopsOf(out.shape, a.shape, b.shape)
    const { 0: columns = ONCE, 1: rows = ONCE } = loops
    const matrix = rows.length * columns.length
    for (let index = 0, count = sizeOf(out.shape) / matrix; index < count; index++) {
      let fromA = a.address
      let fromB = b.address
      for (let at = 2, rest = index; at < loops.length; rest = Math.floor(rest / loops[at++].length)) {
        fromA += (rest % loops[at].length) * loops[at].a * FLOAT
        fromB += (rest % loops[at].length) * loops[at].b * FLOAT
      }
      const to = out.address + index * matrix * FLOAT
      // prettier-ignore
      routines.binary(operator, to, rows.length, columns.length, fromA, rows.a * FLOAT, columns.a, fromB, rows.b * FLOAT, columns.b)
    }
    return out
  }

  const binary = (name: Operator): Arithmetic[Operator] => {
    const operator = OPERATORS.indexOf(name)
    return (left, right) => {
      const a = typeof left === 'number' ? scalar(left, 0) : left
      const b = typeof right === 'number' ? scalar(right, 1) : right
      const aMoves = Math.sign(a.shape.length)
      const bMoves = Math.sign(b.shape.length)
      if (aMoves && bMoves && !sameShape(a.shape, b.shape)) return broadcast(operator, a, b)
      const out = allocate(aMoves ? a.shape : b.shape)
      routines.binary(operator, out.address, 1, sizeOf(out.shape), a.address, 0, aMoves, b.address, 0, bMoves)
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

/** One kernel along the last axis, and the `defined` composite along any other. */
export const varianceOn =
  ({ allocate, routines }: Heap, defined: Composites<Value>['variance']): Composites<Value>['variance'] =>
  (x, axis, keep) => {
    const { outer, length, inner, shape } = reductionOf(x.shape, axis, keep)
    if (inner !== 1) return defined(x, axis, keep)
    const out = allocate(shape)
    routines.rowVariances(out.address, x.address, outer, length)
    return out
  }

/** Both by one kernel, whose exponential takes four numbers at a time. */
export const softmaxOn = (
  { allocate, routines }: Heap,
  { log, max, sub }: Arithmetic,
): Pick<Composites<Value>, 'softmax' | 'logSumExp'> => {
  const softmax = (x: Value): Value => {
    const { outer, length } = reductionOf(x.shape, -1)
    const out = allocate(x.shape)
    routines.copy(out.address, x.address, sizeOf(x.shape) * FLOAT)
    routines.softmaxRows(out.address, outer, length, 1)
    return out
  }
  // The largest share of a row is exp(max x) / Σ exp x.
  return { softmax, logSumExp: (x) => sub(max(x, -1), log(max(softmax(x), -1))) }
}
