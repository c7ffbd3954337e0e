/** A kernel in gpu.js's subset of JavaScript, with what a device must know to compile and launch it. */
export interface Launch {
  readonly source: string
  /** For each argument, its size in quads, or `undefined` for a plain number. */
  readonly operands: readonly (number | undefined)[]
  readonly quads: number
  readonly threads: number
}

/** A compiled kernel. Each run gives a buffer that no other value has. */
export interface Program<Buffer> {
  readonly run: (launch: Launch, values: readonly (Buffer | number)[]) => Buffer | Promise<Buffer>
  readonly destroy: () => void
}

/** What an engine holds now, and what it has done since it was opened. */
export interface GpuUsage {
  kernels: number
  /** All that the driver holds for it: weights, spare buffers, and what is freed but still has work queued. */
  bytes: number
  peakBytes: number
  compilations: number
  uploads: number
  readbacks: number
  /** Buffers or textures that were made. */
  allocations: number
  submits: number
  /** Times that the device was lost and opened again. */
  reopenings: number
}

export const countAllocation = (meter: GpuUsage, bytes: number): void => {
  meter.allocations++
  meter.bytes += bytes
  meter.peakBytes = Math.max(meter.peakBytes, meter.bytes)
}

/** What the engine needs of WebGPU or WebGL2. Buffers hold whole quads: runs of four float32 numbers. */
export interface Device<Buffer> {
  /** Whether a thread can `put` any numbers, and not only return its own quad. */
  readonly wide: boolean
  readonly largestBytes: number
  /** Launches with the same key can share a program. */
  readonly keyOf: (launch: Launch) => string
  readonly compile: (launch: Launch) => Promise<Program<Buffer>>
  /** A pass uploads before its first run, as an upload overtakes the runs that have not been submitted. */
  readonly upload: (data: ArrayLike<number>, quads: number) => Buffer
  /** Finishes all that has been run, and reads these buffers. */
  readonly download: (buffers: readonly Buffer[]) => Promise<readonly Float32Array[]>
  readonly free: (buffer: Buffer) => void
  /** Ends a pass, and gives the driver back the freed buffers that none of the last `passes` passes has used. */
  readonly trim: (passes: number) => void
  /** Starts to watch for faults, which a GPU would otherwise answer with zeros. The function it gives tells of one. */
  readonly watch: () => () => Promise<string | undefined>
  readonly isLost: () => boolean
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
  readonly open: (meter: GpuUsage) => Promise<Device<Buffer>>
  readonly decline: () => void
}
