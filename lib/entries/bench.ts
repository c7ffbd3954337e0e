/**
 * The harness of `met bench`, with its operations and their inputs, to time an operation of your own beside ours.
 * @module meta-evidential-transformer/bench
 */
import * as calls from '../bench/measure.js'
import { asOutcomeAsync } from '../core/public-call.js'

export { measure, measureImplementation } from '../bench/measure.js'
export type { Awaitable, Implementation, Implementations, Measurement, Outputs } from '../bench/measure.js'
export { DEFAULT_SIZES, inputsOf, type OperationName, type Sizes } from '../bench/operations.js'
export { plainLoops } from '../bench/plain.js'
export { timeCalls, type Timing } from '../bench/timing.js'

/** The greatest error against the float64 reference, as a share of its output's largest value, if it is within `tolerance`. */
export const checkValues = /* @__PURE__ */ asOutcomeAsync(calls.checkValues)
