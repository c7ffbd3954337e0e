import { architectures } from '../vision/backbones/backbone.js'
import type { Engine } from '../core/backend.js'
import { fail } from '../core/failure.js'
import { flopsOf } from './flops.js'
import { callOf, operations, type Call, type OperationName, type Sizes } from './operations.js'
import { timeCalls, type Timing } from './timing.js'

export interface Measurement extends Timing {
  readonly operation: OperationName
  /** The backend that really ran, or the name of another implementation. */
  readonly backend: string
  readonly sizes: string
  readonly flops: number
  /** At the warm median. */
  readonly gigaflopsPerSecond: number
}

/** 512 MB in float32, so that an operation's few largest values fit the 4 GB of a WebAssembly memory. */
export const LARGEST_VALUE = 2 ** 27

/** The sizes, if the operation can run at them. */
export const checkSizes = (name: OperationName, sizes: Sizes): Sizes => {
  const { describe, largest } = operations[name]
  const { smallestInput } = architectures[sizes.backbone]
  const small = `${sizes.backbone} needs an image size of at least ${smallestInput}, not ${sizes.imageSize}`
  if (name.startsWith('backbone') && sizes.imageSize < smallestInput) return fail('BadSizes', small)
  const large = `${name} at ${describe(sizes)} needs a value of ${largest(sizes)} numbers; the limit is ${LARGEST_VALUE}`
  return largest(sizes) <= LARGEST_VALUE ? sizes : fail('BadSizes', large)
}

/** Times `work` as a form of an operation, and credits it with that operation's arithmetic. */
export const measureWork = async (
  backend: string,
  name: OperationName,
  sizes: Sizes,
  seconds: number,
  work: (ours: Call) => Promise<unknown>,
): Promise<Measurement> => {
  const call = callOf(name, sizes)
  const timing = await timeCalls(() => work(call), seconds)
  const flops = flopsOf(call)
  const gigaflopsPerSecond = flops / timing.warm.median / 1e6
  return { operation: name, backend, sizes: operations[name].describe(sizes), ...timing, flops, gigaflopsPerSecond }
}

/** Times whole calls, with upload and readback. `cold` is truly cold only on an engine that has not yet been used. */
export const measure = (engine: Engine, name: OperationName, sizes: Sizes, seconds: number): Promise<Measurement> =>
  measureWork(engine.name, name, sizes, seconds, (call) => engine.evaluate(call))
