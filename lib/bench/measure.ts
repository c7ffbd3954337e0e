import { reference } from '../compute/reference/index.js'
import type { Engine } from '../core/backend.js'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Tensor } from '../core/tensor.js'
import { architectures } from '../vision/backbones/backbone.js'
import { flopsOf } from './flops.js'
import { callOf, inputsOf, isOurs, operationNamed, type OperationName, type Sizes } from './operations.js'
import { timeCalls, type Timing } from './timing.js'

export interface Measurement extends Timing {
  readonly operation: string
  /** The backend that really ran, or the name of another implementation. */
  readonly backend: string
  readonly sizes: string
  /** Counted for our operations alone, and the rate taken at the warm median. */
  readonly flops?: number
  readonly gigaflopsPerSecond?: number
}

/** An operation's results, each as flat numbers in row-major order. */
export type Outputs = readonly ArrayLike<number>[]

export type Awaitable<A> = A | Promise<A>

/** Prepares what it likes, such as packed weights, and returns the call that is timed. That must not change its inputs. */
export type Implementation<R = Outputs> = (inputs: Named<Tensor>, sizes: Sizes) => Awaitable<() => Awaitable<R>>

/** The default export of a module for `met bench`. An operation that we lack may give anything. */
export type Implementations = Partial<Record<OperationName, Implementation>> & Named<Implementation<unknown>>

/** 512 MB in float32, so that an operation's few largest values fit the 4 GB of a WebAssembly memory. */
const LARGEST_VALUE = 2 ** 27

/** What float32 needs, as a share of an output's largest value. */
export const BENCH_TOLERANCE = 1e-4

export const checkSizes = (name: string, sizes: Sizes): void => {
  const [{ describe, largest }, { smallestInput }] = [operationNamed(name), architectures[sizes.backbone]]
  if (name.startsWith('backbone') && sizes.imageSize < smallestInput)
    fail('BadOptions', `${sizes.backbone} needs an image size of at least ${smallestInput}, not ${sizes.imageSize}`)
  const large = `${name} at ${describe(sizes)} needs a value of ${largest(sizes)} numbers; the limit is ${LARGEST_VALUE}`
  if (largest(sizes) > LARGEST_VALUE) fail('BadOptions', large)
}

/** Any form of one of our operations is credited with that operation's arithmetic. */
const measurementOf = (backend: string, operation: string, sizes: Sizes, timing: Timing): Measurement => {
  const flops = isOurs(operation) ? flopsOf(callOf(operation, sizes)) : undefined
  const gigaflopsPerSecond = flops && flops / timing.warm.median / 1e6
  return { operation, backend, sizes: operationNamed(operation).describe(sizes), ...timing, flops, gigaflopsPerSecond }
}

/** Times whole calls, with upload and readback. `cold` is truly cold only on an engine that has not yet been used. */
export const measure = async (
  engine: Engine,
  name: OperationName,
  sizes: Sizes,
  seconds?: number,
): Promise<Measurement> => {
  const call = callOf(name, sizes)
  return measurementOf(engine.name, name, sizes, await timeCalls(() => engine.evaluate(call), seconds))
}

/** Times an implementation as `measure` times a backend, and gives its results after the last call too. */
export const measureImplementation = async <R = Outputs>(
  label: string,
  implementation: Implementation<R>,
  name: string,
  sizes: Sizes,
  seconds?: number,
): Promise<{ readonly measurement: Measurement; readonly outputs: R }> => {
  const call = await implementation(inputsOf(name, sizes), sizes)
  if (typeof call !== 'function') fail('BenchFailed', `${label}: ${name} must return the function that is to be timed`)
  return { measurement: measurementOf(label, name, sizes, await timeCalls(call, seconds)), outputs: await call() }
}

const lengthsOf = (outputs: readonly (ArrayLike<number> | undefined)[]): string =>
  outputs.map((output) => output?.length ?? 'none').join(', ')

export const checkValues = async (
  name: OperationName,
  sizes: Sizes,
  outputs: Outputs,
  tolerance = BENCH_TOLERANCE,
): Promise<number> => {
  const truths = (await reference.evaluate(callOf(name, sizes))).map(({ data }) => data)
  if (!Array.isArray(outputs) || lengthsOf(outputs) !== lengthsOf(truths))
    fail('WrongValues', `${name} must give a list of ${truths.length} flat arrays, of length ${lengthsOf(truths)}`)
  let worst = 0
  for (const [index, truth] of truths.entries()) {
    const largest = Array.from(truth).reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE)
    truth.forEach((value, at) => {
      worst = Math.max(worst, Math.abs(outputs[index][at] - value) / largest)
      if (!(worst <= tolerance))
        fail(
          'WrongValues',
          `${name} gives ${outputs[index][at]} at [${index}][${at}], where the reference has ${value}`,
        )
    })
  }
  return worst
}
