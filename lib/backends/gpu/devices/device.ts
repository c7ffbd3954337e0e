import type { Dialect } from '../kernels/source.js'

export type GpuMode = 'webgpu' | 'webgl2'

/** A compiled kernel. Each run gives a buffer of its own. */
export interface Program<Buffer> {
  readonly run: (values: readonly (Buffer | number)[]) => Buffer | Promise<Buffer>
  readonly destroy: () => void
}

/** What the engine needs of WebGPU or WebGL2. Buffers hold whole quads: runs of four float32 numbers. */
export interface Device<Buffer> {
  readonly dialect: Dialect
  readonly largestBytes: number
  readonly compile: (source: string, quads: number) => Program<Buffer>
  readonly upload: (data: ArrayLike<number>, quads: number) => Buffer
  readonly download: (buffers: readonly Buffer[]) => Promise<readonly Float32Array[]>
  readonly free: (buffer: Buffer) => void
  /** Starts to watch for faults, which a GPU would otherwise answer with zeros. The function it gives tells of one. */
  readonly watch: () => () => Promise<string | undefined>
  readonly close: () => void
}

/** A device's maker and model, and whether it is really the CPU. */
export interface Adapter {
  readonly description: string
  readonly software: boolean
}

const SOFTWARE_RENDERERS = /swiftshader|llvmpipe|lavapipe|softpipe|software|basic render|\bwarp\b/i

export const adapterOf = (description: string, fallback = false): Adapter => ({
  description,
  software: fallback || SOFTWARE_RENDERERS.test(description),
})

/** An adapter that has been found, cheaply, and the way to put it to work. */
export interface Offer<Buffer> extends Adapter {
  readonly open: () => Promise<Device<Buffer>>
  readonly decline: () => void
}
