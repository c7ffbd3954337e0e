import type { Pooling } from '../../core/model.js'
import type { Activation } from '../../core/ops.js'

/** A convolution and the batch norm after it, by the prefixes of their weights' names. */
export interface Layer {
  readonly convolution: string
  readonly norm: string
  readonly inputs: number
  readonly outputs: number
  readonly side: 1 | 3
  readonly stride: 1 | 2
  readonly bias: boolean
}

/** What a stage computes with. Training and inference differ only in these. */
export interface StageTools<T> {
  readonly apply: (layer: Layer, maps: T, activation: Activation<T>) => T
  readonly dropout: (maps: T) => T
  readonly dropBlock: (maps: T) => T
}

/** A run of layers with one input and one output: the unit whose temporaries are freed or recomputed. */
export interface Stage {
  readonly layers: readonly Layer[]
  readonly run: <T>(tools: StageTools<T>, maps: T) => T
}

export interface Architecture {
  readonly defaultWidths: readonly number[]
  /** The side of the smallest picture that survives the pooling. */
  readonly smallestInput: number
  readonly pooling: Pooling
  readonly stages: (channels: number, widths: readonly number[]) => readonly Stage[]
  /** The convolutions whose output counts are the four widths, and the one that reads the picture. */
  readonly widthLayers: readonly string[]
  readonly firstLayer: string
}

export const LINEAR = { slope: 1, pool: false } as const

/** A layer with the commonest choices: 3 × 3, stride 1, no bias. */
export const layer = (
  convolution: string,
  norm: string,
  inputs: number,
  outputs: number,
  choices: Partial<Pick<Layer, 'side' | 'stride' | 'bias'>> = {},
): Layer => ({ convolution, norm, inputs, outputs, side: 3, stride: 1, bias: false, ...choices })
