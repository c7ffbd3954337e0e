/**
 * The harness of `met bench`, with its operations and their inputs, to time an operation of your own beside ours.
 * @module meta-evidential-transformer/bench
 */
export {
  checkValues,
  measureImplementation,
  type Implementation,
  type Implementations,
  type Outputs,
  type OwnCall,
} from '../benchmarks/implementation.js'
export { measure, type Measurement } from '../benchmarks/index.js'
export { noise, type EpisodeSizes } from '../benchmarks/inputs.js'
export { DEFAULT_SIZES, inputsOf, type OperationName, type Sizes } from '../benchmarks/operations.js'
export { plainLoops } from '../benchmarks/plain.js'
export { timeCalls, type Timing } from '../benchmarks/timing.js'
