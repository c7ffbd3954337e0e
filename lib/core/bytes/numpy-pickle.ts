// NumPy's arrays and scalars as pickles hold them.
import * as v from 'valibot'
import { checkedSize, LIMITS } from '../limits.js'
import { conform, Natural } from '../schema.js'
import type { Shape } from '../shape.js'
import type { AllowedNames, StandIn } from './pickle.js'

/** An array whose elements are not yet decoded. `kind` and `width` are NumPy's, as in `f` and 4. */
export interface NpyArray {
  readonly shape: Shape
  readonly kind: string
  readonly width: number
  readonly littleEndian: boolean
  readonly fortran: boolean
  readonly body: Uint8Array
  /** The elements of an array of Python objects that has been unpickled. */
  readonly items?: readonly unknown[]
}

/** A call to NumPy, kept as its arguments and the state that the pickle then gives it. */
class NumpyCall {
  constructor(
    public state: unknown,
    readonly args: readonly unknown[] = [],
  ) {}

  __setstate__(state: unknown): void {
    this.state = state
  }
}

const STAND_INS: Readonly<Record<string, StandIn>> = {
  ndarray: () => undefined,
  dtype: (...args) => new NumpyCall(undefined, args),
  _reconstruct: () => new NumpyCall(undefined),
  _frombuffer: (data, type, shape, order) => new NumpyCall([1, shape, type, order === 'F', data]),
  scalar: (type, data) => new NumpyCall([1, [], type, false, data]),
}

/** NumPy's names, in its versions 1 and 2, and those with which Python 3 writes bytes for Python 2. */
export const NUMPY_NAMES: AllowedNames = (name) => {
  if (/^(_codecs\.encode|__builtin__\.bytes)$/.test(name)) return (text = '') => text
  const member = /^numpy\.(?:_?core\.(?:multiarray|numeric)\.)?(\w+)$/.exec(name)?.[1] ?? ''
  return Object.hasOwn(STAND_INS, member) ? STAND_INS[member] : undefined
}

const Bytes = v.union([
  v.instance(Uint8Array),
  v.pipe(
    v.string(),
    v.transform((text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0))),
  ),
])
const Type = v.object({
  args: v.tuple([v.pipe(v.string(), v.regex(/^[a-zA-Z]\d{1,9}$/))]),
  state: v.tuple([v.unknown(), v.string()]),
})
const State = v.tuple([v.unknown(), v.array(Natural), Type, v.unknown(), v.union([Bytes, v.array(v.unknown())])])

/** The array, or the scalar as an array with no axes, if an unpickled value is one. */
export const pickledArray = (value: unknown): NpyArray | undefined => {
  if (!(value instanceof NumpyCall)) return undefined
  const [, shape, { args, state }, fortran, data] = conform('BadData', 'an array', State, value.state)
  checkedSize('the array', shape, LIMITS.fileBytes)
  const elements = data instanceof Uint8Array ? { body: data } : { body: new Uint8Array(), items: data }
  const [kind, width] = [args[0][0], Number(args[0].slice(1))]
  return { shape, kind, width, littleEndian: state[1] !== '>', fortran: !!fortran, ...elements }
}
