/**
 * The harness of `met bench`, with its operations and their inputs, to time an operation of your own beside ours.
 * @module meta-evidential-transformer/bench
 */
export { measure, type Measurement } from '../benchmarks/index.js'
export { noise, type EpisodeSizes } from '../benchmarks/inputs.js'
export { DEFAULT_SIZES, type OperationName, type Sizes } from '../benchmarks/operations.js'
export { timeCalls, type Timing } from '../benchmarks/timing.js'
