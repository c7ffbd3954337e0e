/// <reference types="@webgpu/types" />
import { LRUCache } from 'lru-cache'
import { GROUP } from '../kernels/source.js'
import { bufferPool, type Pooled } from './buffers.js'
import { adapterOf, type Adapter, type Device, type GpuUsage, type Offer, type Program } from './device.js'
import { loadGpuJs } from './gpu-js.js'
import { wgslOf } from './wgsl.js'

// GPUBufferUsage, GPUMapMode and GPUShaderStage are not globals in Node.
const [MAP_READ, COPY_SOURCE, COPY_TARGET, UNIFORM, STORAGE, COMPUTE] = [0x1, 0x4, 0x8, 0x40, 0x80, 0x4]
const VALUE = STORAGE | COPY_SOURCE | COPY_TARGET

/** One submit has at most so many launches and writes about so much, since a system resets a GPU that stays busy. */
const SUBMIT = { launches: 1024, bytes: 2 ** 30 }

/** The bytes that hold one launch's plain numbers, which is how WebGPU aligns them. */
const SLOT = 256

const layoutFor = (device: GPUDevice, operands: number): GPUBindGroupLayout => {
  const read = Array.from({ length: operands }, () => ({ type: 'read-only-storage' }) as const)
  const buffers: GPUBufferBindingLayout[] = [{ type: 'uniform', hasDynamicOffset: true }, { type: 'storage' }, ...read]
  return device.createBindGroupLayout({
    entries: buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE, buffer })),
  })
}

const open = async (adapter: GPUAdapter, meter: GpuUsage): Promise<Device<Pooled>> => {
  const library = await loadGpuJs()
  const { maxStorageBufferBindingSize, maxBufferSize } = adapter.limits
  const device = await adapter.requestDevice({ requiredLimits: { maxStorageBufferBindingSize, maxBufferSize } })
  let lost = false
  void device.lost.then(() => (lost = true))
  const pool = bufferPool(device, meter)
  const slots = new DataView(new ArrayBuffer(SUBMIT.launches * SLOT))
  const uniforms = pool.take(slots.byteLength, UNIFORM | COPY_TARGET)
  const layouts: GPUBindGroupLayout[] = []
  const bindGroups = new LRUCache<string, GPUBindGroup>({ max: 8192 })
  let recording:
    { encoder: GPUCommandEncoder; pass: GPUComputePassEncoder; launches: number; bytes: number } | undefined

  const record = (): NonNullable<typeof recording> => {
    if (recording) return recording
    const encoder = device.createCommandEncoder()
    return (recording = { encoder, pass: encoder.beginComputePass(), launches: 0, bytes: 0 })
  }

  const submit = (last?: (encoder: GPUCommandEncoder) => void): void => {
    const { encoder, pass, launches } = record()
    recording = undefined
    pass.end()
    last?.(encoder)
    device.queue.writeBuffer(uniforms.buffer, 0, slots.buffer.slice(0, Math.max(launches, 1) * SLOT))
    device.queue.submit([encoder.finish()])
    meter.submits++
  }

  const finish = (): Promise<unknown> => {
    submit()
    return device.queue.onSubmittedWorkDone()
  }

  const bindGroupOf = (layout: GPUBindGroupLayout, bound: readonly Pooled[]): GPUBindGroup => {
    const key = bound.map(({ id }) => id).join()
    const resources = [{ buffer: uniforms.buffer, size: SLOT }, ...bound.map(({ buffer }) => ({ buffer }))]
    const group =
      bindGroups.get(key) ??
      device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) })
    bindGroups.set(key, group)
    return group
  }

  const programOf = (pipeline: GPUComputePipeline, layout: GPUBindGroupLayout): Program<Pooled> => ({
    run: async ({ quads, threads }, values) => {
      await pool.makeRoom(16 * quads, VALUE, finish)
      if (recording && (recording.launches === SUBMIT.launches || recording.bytes > SUBMIT.bytes)) submit()
      const current = record()
      const result = pool.take(16 * quads, VALUE)
      const slot = SLOT * current.launches++
      current.bytes += 16 * quads
      slots.setUint32(slot, threads, true)
      values.filter((x) => typeof x === 'number').forEach((x, at) => slots.setFloat32(slot + 4 + 4 * at, x, true))
      const groups = Math.max(1, Math.ceil(threads / GROUP.threads))
      const rows = Math.ceil(groups / device.limits.maxComputeWorkgroupsPerDimension)
      current.pass.setPipeline(pipeline)
      current.pass.setBindGroup(0, bindGroupOf(layout, [result, ...values.filter((x) => typeof x !== 'number')]), [
        slot,
      ])
      current.pass.dispatchWorkgroups(Math.ceil(groups / rows), rows)
      return result
    },
    destroy: () => undefined,
  })

  return {
    wide: true,
    largestBytes: Math.min(maxStorageBufferBindingSize, maxBufferSize, 2 ** 32),
    keyOf: ({ source }) => source,
    compile: async (launch) => {
      const operands = launch.operands.filter((quads) => quads !== undefined).length
      const layout = (layouts[operands] ??= layoutFor(device, operands))
      const pipeline = await device.createComputePipelineAsync({
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: device.createShaderModule({ code: wgslOf(library, launch) }), entryPoint: 'main' },
      })
      return programOf(pipeline, layout)
    },
    upload: (data, quads) => {
      const pooled = pool.take(16 * quads, VALUE)
      const floats = data instanceof Float32Array ? (data as Float32Array<ArrayBuffer>) : Float32Array.from(data)
      if (floats.length > 0) device.queue.writeBuffer(pooled.buffer, 0, floats)
      return pooled
    },
    download: async (values) => {
      const starts = [0]
      for (const { buffer } of values) starts.push(starts[starts.length - 1] + buffer.size)
      const staging = pool.take(Math.max(16, starts[values.length]), MAP_READ | COPY_TARGET)
      try {
        submit((encoder) =>
          values.forEach(({ buffer }, at) =>
            encoder.copyBufferToBuffer(buffer, 0, staging.buffer, starts[at], buffer.size),
          ),
        )
        await staging.buffer.mapAsync(MAP_READ)
        const bytes = staging.buffer.getMappedRange()
        return values.map((_, at) => new Float32Array(bytes.slice(starts[at], starts[at + 1])))
      } finally {
        staging.buffer.unmap()
        pool.giveBack(staging)
      }
    },
    free: pool.giveBack,
    trim: pool.endPass,
    watch: () => {
      const filters = ['validation', 'out-of-memory'] as const
      for (const filter of filters) device.pushErrorScope(filter)
      return async () => {
        recording = undefined
        const errors = await Promise.all(filters.map(() => device.popErrorScope().catch(() => null)))
        return errors.find((error) => error !== null)?.message
      }
    },
    isLost: () => lost,
    close: () => {
      pool.giveBack(uniforms)
      pool.endPass(0)
      device.destroy()
    },
  }
}

/** The fields of WebGPU's adapter information that say what it is. */
export type AdapterInfo = Readonly<Record<'vendor' | 'architecture' | 'description', string>> & {
  readonly isFallbackAdapter?: boolean
}

export const describeAdapter = (info: Partial<AdapterInfo>): Adapter =>
  adapterOf([info.vendor, info.architecture, info.description].join(' ').trim() || 'unnamed', info.isFallbackAdapter)

export const FASTEST = { powerPreference: 'high-performance' } as const

/** The fastest adapter, if there is one. Older browsers say nothing of it, or only whether it is a fallback. */
export const findWebGpu = async (gpu: GPU | undefined): Promise<Offer<Pooled> | undefined> => {
  const adapter = await gpu?.requestAdapter(FASTEST)
  if (!adapter) return undefined
  const info = (adapter.info as AdapterInfo | undefined) ?? (adapter as Partial<AdapterInfo>)
  return { ...describeAdapter(info), open: (meter) => open(adapter, meter), decline: () => undefined }
}
