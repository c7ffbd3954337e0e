import type { Activation, Affine, BatchNormalised, Ops } from './ops.js'
import type { Shape, Window } from './shape.js'
import type { Tensor } from './tensor.js'

/** The gradients of one `batchNorm` call. */
export interface BatchNormGradients<T> extends Affine<T> {
  readonly maps: T
  readonly residual: T
}

/** What reverse mode needs of a backend beyond `Ops`. Formulas never see these. */
export interface Adjoints<T> {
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
  /** Frees a value before its scope ends. Values reshaped from it stay valid. */
  readonly release: (x: T) => void
}

export interface Kernels<T> extends Ops<T>, Adjoints<T> {}

/** Passes that leave values on a device for each other. */
export interface Session<T> {
  readonly ops: Kernels<T>
  /**
   * Computes `read` and `keep`, and reads the first back. Afterwards only `keep` may be used, and `later`, which is
   * not computed yet: what it will need of this pass stays on the device.
   */
  readonly pass: (values: Readonly<Record<'read' | 'keep' | 'later', readonly T[]>>) => Promise<readonly Tensor[]>
}

/** Runs a whole pass and reads its results back once. A GPU can do this much; `compute` must not call `read`. */
export interface Engine {
  /** What really runs: `reference`, `wasm`, or `gpu` with its mode. */
  readonly name: string
  readonly evaluate: (compute: <T>(ops: Kernels<T>) => readonly T[]) => Promise<readonly Tensor[]>
  /** Only a device has this. It compiles for each shape, and its memory is apart. All is freed when `work` ends. */
  readonly session?: <R>(work: <T>(session: Session<T>) => Promise<R>) => Promise<R>
  /** Of a device: runs `work` on `backend`, but its large products and distances here. It may run `work` many times. */
  readonly assist?: <R>(backend: Backend, work: (backend: Backend) => R) => Promise<R>
  /** Of an engine that chooses: hears of a job of about so many operations, and gives the engine that should run it. */
  readonly choose?: (operations: number) => Promise<Engine>
}

/** The engine that should run a job of about so many arithmetic operations. */
export const engineFor = async (engine: Engine, operations: number): Promise<Engine> =>
  engine.choose?.(operations) ?? engine

/** An engine that also runs synchronously. */
export interface Backend extends Engine {
  /** Runs `compute` and frees all that it made, so its result must hold only what it has `read`. */
  readonly run: <R>(compute: <T>(ops: Kernels<T>) => R) => R
}

/** A backend from its synchronous half. */
export const backendOf = (name: string, run: Backend['run']): Backend => ({
  name,
  run,
  evaluate: (compute) => new Promise((resolve) => resolve(run((ops) => compute(ops).map(ops.read)))),
})
