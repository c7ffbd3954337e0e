// Preloaded into a command, this takes the place of the `webgpu` package: a device with WebGPU's default limits that
// computes nothing, answers with arbitrary numbers, and notes what it is asked for. The notes go to MET_COUNTS.
import { writeFileSync } from 'node:fs'
import Module from 'node:module'
import { fileURLToPath } from 'node:url'

/** What was asked for up to one readback. */
export type Pass = Record<'launches' | 'submits' | 'buffers' | 'shaders', number>

export interface Counts {
  readonly passes: Pass[]
  /** Of all the buffers that had been made and not destroyed. */
  peakBytes: number
  largestBufferBytes: number
}

const limits = {
  maxStorageBufferBindingSize: 2 ** 27,
  maxBufferSize: 2 ** 28,
  maxComputeWorkgroupsPerDimension: 65_535,
}
const MOST_STORAGE_BUFFERS = 8

const counts: Counts = { passes: [], peakBytes: 0, largestBufferBytes: 0 }
const emptyPass = (): Pass => ({ launches: 0, submits: 0, buffers: 0, shaders: 0 })
let [pass, bytes] = [emptyPass(), 0]

const ignore = (): object => ({})
const counting = (what: keyof Pass) => (): object => (pass[what]++, {})

const createBuffer = ({ size, usage }: GPUBufferDescriptor): object => {
  pass.buffers++
  counts.peakBytes = Math.max(counts.peakBytes, (bytes += size))
  counts.largestBufferBytes = Math.max(counts.largestBufferBytes, size)
  const mapAsync = async (): Promise<void> => {
    counts.passes.push(pass)
    pass = emptyPass()
  }
  const getMappedRange = (): ArrayBuffer => new Float32Array(size / 4).map(Math.random).buffer
  return { size, usage, mapAsync, getMappedRange, unmap: ignore, destroy: () => (bytes -= size) }
}

const createBindGroup = ({ entries }: GPUBindGroupDescriptor): object => {
  const [, ...storage] = [...entries].map(({ resource }) => (resource as GPUBufferBinding).buffer.size)
  if (storage.length > MOST_STORAGE_BUFFERS || Math.max(...storage) > limits.maxStorageBufferBindingSize) {
    throw new RangeError(`buffers of ${storage.join(', ')} bytes are past WebGPU's default limits`)
  }
  return {}
}

const computePass = { setPipeline: ignore, setBindGroup: ignore, dispatchWorkgroups: counting('launches'), end: ignore }
const device = {
  ...{ limits, createBuffer, createBindGroup, createBindGroupLayout: ignore, createPipelineLayout: ignore },
  ...{ lost: new Promise(ignore), pushErrorScope: ignore, popErrorScope: async () => null, destroy: ignore },
  queue: { writeBuffer: ignore, submit: counting('submits'), onSubmittedWorkDone: async () => {} },
  createShaderModule: counting('shaders'),
  createComputePipelineAsync: async () => ({}),
  createCommandEncoder: () => ({ beginComputePass: () => computePass, copyBufferToBuffer: ignore, finish: ignore }),
}

const adapter = { limits, info: { vendor: 'counting' }, requestDevice: async () => device }

export const create = (): object => ({ requestAdapter: async () => adapter })

const loader = Module as unknown as { _resolveFilename: (name: string, ...rest: unknown[]) => string }
const resolve = loader._resolveFilename
loader._resolveFilename = (name, ...rest) =>
  name === 'webgpu' ? fileURLToPath(import.meta.url) : resolve(name, ...rest)

process.on(
  'exit',
  () => counts.passes.length > 0 && writeFileSync(process.env.MET_COUNTS as string, JSON.stringify(counts)),
)
