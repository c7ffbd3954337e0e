import { reference } from '../compute/reference/index.js'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import type { Tensor } from '../core/tensor.js'
import { measureWork, type Measurement } from './index.js'
import { callOf, inputsOf, type OperationName, type Sizes } from './operations.js'

/** An operation's results, each as flat numbers in row-major order. */
export type Outputs = readonly ArrayLike<number>[]

/** One call of an implementation, which is what is timed. It must leave its inputs as they are. */
export type OwnCall = () => Outputs | Promise<Outputs>

/** Another way to compute an operation. What it does before it returns its call, such as packing weights, is not timed. */
export type Implementation = (inputs: Named<Tensor>, sizes: Sizes) => OwnCall | Promise<OwnCall>

/** The default export of a module for `met bench`. */
export type Implementations = Readonly<Partial<Record<OperationName, Implementation>>>

/** What float32 needs, as a share of an output's largest value. */
export const BENCH_TOLERANCE = 1e-4

/** Times an implementation as `measure` times a backend, and gives its results after the last call too. */
export const measureImplementation = async (
  label: string,
  implementation: Implementation,
  name: OperationName,
  sizes: Sizes,
  seconds: number,
): Promise<{ readonly measurement: Measurement; readonly outputs: Outputs }> => {
  const call = await implementation(inputsOf(name, sizes), sizes)
  if (typeof call !== 'function') fail('BenchFailed', `${label}: ${name} must return the function that is to be timed`)
  return { measurement: await measureWork(label, name, sizes, seconds, async () => call()), outputs: await call() }
}

const lengthsOf = (outputs: readonly (ArrayLike<number> | undefined)[]): string =>
  outputs.map((output) => output?.length ?? 'none').join(', ')

/** The greatest error against the float64 reference, as a share of its output's largest value, if it is within `tolerance`. */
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
