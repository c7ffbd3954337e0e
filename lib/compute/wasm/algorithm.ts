import type { Convolution } from '../../core/shape.js'
import type { Heap, TrainingHeap, Value } from './heap.js'

/** Convolves `images` images from one address into another. */
export type Convolver = (to: number, from: number, images: number) => void

/** One way to convolve. Each function allocates its temporaries in the caller's scope. */
export interface Algorithm {
  /** How many images a `Convolver` should be given at once, for the temporaries to be well used. */
  readonly groupSize: (sizes: Convolution) => number
  readonly forward: (heap: Heap, filters: Value, sizes: Convolution) => Convolver
}

export type FiltersGradient = (heap: TrainingHeap, upstream: Value, maps: Value, sizes: Convolution) => Value
