/// <reference types="@webgpu/types" />
import { adapterOf, type Adapter, type Device, type Offer } from './device.js'
import { loadGpuJs, settingsFor } from './gpu-js.js'

/** Only the handle of a buffer is gpu.js's. It is freed directly, since a kernel would keep its last result alive. */
interface Handle {
  readonly buffer: { readonly size: number; destroy(): void }
}

// GPUBufferUsage and GPUMapMode are not globals in Node.
const [MAP_READ, COPY_SOURCE, COPY_TARGET, STORAGE] = [0x1, 0x4, 0x8, 0x80]

const integerFunction = (name: string, parameters: readonly string[], body: string): object => ({
  name,
  source: `function ${name}(${parameters.join(', ')}) { ${body} }`,
  argumentTypes: parameters.map(() => 'Integer'),
  returnType: 'Integer',
})

/** gpu.js divides only floats here, so a quotient is estimated, refined on the exact remainder, and settled. */
const functions = [
  integerFunction('whole', ['a'], 'return a;'),
  integerFunction(
    'settle',
    ['a', 'b', 'q'],
    'if (q * b > a) { return q - 1; } if (q * b + b <= a) { return q + 1; } return q;',
  ),
  integerFunction('refine', ['a', 'b', 'q'], 'const more = (a - q * b) / b; return settle(a, b, q + whole(more));'),
  integerFunction('quot', ['a', 'b'], 'const about = a / b; return refine(a, b, whole(about));'),
  integerFunction('rem', ['a', 'b'], 'return a - quot(a, b) * b;'),
]

const open = async (): Promise<Device<Handle>> => {
  const { GPU, WebGPUBufferResult, WebGPUContext } = await loadGpuJs()
  const compiler = new GPU({ mode: 'webgpu' })
  const context = (await WebGPUContext.acquire()) as { readonly device: GPUDevice; readonly isLost: boolean }
  const { device } = context
  // gpu.js refuses a buffer of quads as an argument, but takes the same buffer as plain numbers.
  const handleOf = (buffer: Handle['buffer']): Handle =>
    new WebGPUBufferResult({ buffer, output: [buffer.size / 4], context }) as Handle

  return {
    dialect: { number: (operand, position) => `${operand}[${position}]` },
    largestBytes: Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize, 2 ** 32),
    compile: (source, quads) => {
      const kernel = compiler.createKernel<Handle>(source, { ...settingsFor(quads), functions })
      return { run: async (values) => handleOf((await kernel(...values)).buffer), destroy: () => kernel.destroy() }
    },
    upload: (data, quads) => {
      const buffer = device.createBuffer({ size: 16 * quads, usage: STORAGE | COPY_SOURCE, mappedAtCreation: true })
      new Float32Array(buffer.getMappedRange()).set(data)
      buffer.unmap()
      return handleOf(buffer)
    },
    download: async (handles) => {
      const starts = [0]
      for (const { buffer } of handles) starts.push(starts[starts.length - 1] + buffer.size)
      const staging = device.createBuffer({ size: starts[handles.length], usage: MAP_READ | COPY_TARGET })
      try {
        const encoder = device.createCommandEncoder()
        handles.forEach(({ buffer }, at) =>
          encoder.copyBufferToBuffer(buffer as GPUBuffer, 0, staging, starts[at], buffer.size),
        )
        device.queue.submit([encoder.finish()])
        await staging.mapAsync(MAP_READ)
        const bytes = staging.getMappedRange()
        return handles.map((_, at) => new Float32Array(bytes.slice(starts[at], starts[at + 1])))
      } finally {
        staging.destroy()
      }
    },
    free: ({ buffer }) => buffer.destroy(),
    watch: () => {
      const filters = ['validation', 'out-of-memory'] as const
      for (const filter of filters) device.pushErrorScope(filter)
      return async () => {
        const errors = await Promise.all(filters.map(() => device.popErrorScope()))
        return context.isLost ? 'the device was lost' : errors.find((error) => error !== null)?.message
      }
    },
    // gpu.js shares one device among all its users, so it is not ours to destroy.
    close: () => undefined,
  }
}

/** The fields of WebGPU's adapter information that say what it is. */
export type AdapterInfo = Readonly<Record<'vendor' | 'architecture' | 'description', string>> & {
  readonly isFallbackAdapter?: boolean
}

export const describeAdapter = ({ vendor, architecture, description, isFallbackAdapter }: AdapterInfo): Adapter =>
  adapterOf([vendor, architecture, description].join(' ').trim(), isFallbackAdapter)

/** The adapter that gpu.js will get from `navigator.gpu`, if there is one. */
export const findWebGpu = async (): Promise<Offer<Handle> | undefined> => {
  const adapter = await globalThis.navigator?.gpu?.requestAdapter()
  return adapter ? { ...describeAdapter(adapter.info), open, decline: () => undefined } : undefined
}
