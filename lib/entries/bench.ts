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
} from '../bench/implementation.js'
export { measure, type Measurement } from '../bench/index.js'
export { noise, type EpisodeSizes } from '../bench/inputs.js'
export { DEFAULT_SIZES, inputsOf, type OperationName, type Sizes } from '../bench/operations.js'
export { plainLoops } from '../bench/plain.js'
export { timeCalls, type Timing } from '../bench/timing.js'
