import type { Activation, Affine, BatchNormalised, Ops } from './ops.js'
import type { Shape, Window } from './shape.js'
import type { Tensor } from './tensor.js'

/** The gradients of one `batchNorm` call. */
export interface BatchNormGradients<T> extends Affine<T> {
  readonly maps: T
  readonly residual: T
}

/** A backend's own operations. */
export interface Kernels<T> extends Ops<T> {
  /** Frees a value before its scope ends. Values reshaped from it stay valid. */
  readonly release: (x: T) => void
}

/** @internal With what `differentiate` needs beyond them. */
export interface Differentiable<T> extends Kernels<T> {
  readonly convolveMapsGradient: (upstream: T, filters: T, maps: Shape, window: Window) => T
  readonly convolveFiltersGradient: (upstream: T, maps: T, filters: Shape, window: Window) => T
  /** Sends each gradient to the first largest element of its square. */
  readonly maxPoolGradient: (upstream: T, maps: T) => T
  /** Without this, `batchNorm` is differentiated through its definition. */
  readonly batchNormGradients?: (
    upstream: T,
    maps: T,
    affine: Affine<T>,
    activation: Activation<T>,
    forward: BatchNormalised<T>,
  ) => BatchNormGradients<T>
}

/** Passes that leave values on a device for each other. */
export interface Session<T> {
  readonly ops: Kernels<T>
  /**
   * Computes `read` and `keep`, and reads the first back. Afterwards only `keep` may be used, and `later`, which is
   * not computed yet: what it will need of this pass stays on the device.
   */
  readonly pass: (values: Readonly<Record<'read' | 'keep' | 'later', readonly T[]>>) => Promise<readonly Tensor[]>
}

/** Runs `work` with a session on a device. All is freed when it ends. */
export type InSession = <R>(work: <T>(session: Session<T>) => Promise<R>) => Promise<R>

/** Work that an engine may hand to another. */
export interface Job {
  /** Jobs of one kind are fastest on the same engine. */
  readonly kind: object
  readonly operations: number
  /** How many threads would share it on the CPU. */
  readonly threads: number
  /** One batch of it, of the size that suits the engine. A row of the result must not depend on that size. */
  readonly sample: (engine: Engine) => Promise<Tensor>
}

/** Where backbones and large products run. */
export interface Engine {
  /** What really runs: `reference`, `wasm`, or `gpu` with its mode. */
  readonly name: string
  /** Whether that is a GPU. */
  readonly isDevice: boolean
  /** @internal Runs a whole pass and reads its results back once. `compute` must not call `read`. */
  readonly evaluate: (compute: <T>(ops: Kernels<T>) => readonly T[]) => Promise<readonly Tensor[]>
  /** @internal The engine that should run a job. Only `auto` gives another than itself. */
  readonly choose: (job: Job) => Promise<Engine>
}

/** An engine that also runs synchronously, so that a formula can read values midway. */
export interface Backend extends Engine {
  /** Runs `compute` and frees all that it made, so its result must hold only what it has `read`. */
  readonly run: <R>(compute: <T>(ops: Kernels<T>) => R) => R
}

/** A backend from its synchronous half. */
export const backendOf = (name: string, run: Backend['run']): Backend => {
  const backend: Backend = {
    name,
    isDevice: false,
    run,
    evaluate: async (compute) => run((ops) => compute(ops).map(ops.read)),
    choose: async () => backend,
  }
  return backend
}
