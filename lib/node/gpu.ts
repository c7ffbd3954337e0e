import { execFile } from 'node:child_process'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { describeAdapter, type AdapterInfo } from '../backends/gpu/devices/webgpu.js'
import { noGpu, openGpu, type GpuEngine, type GpuOptions } from '../backends/gpu/index.js'
import { refuse, type Outcome } from '../core/failure.js'

/** The `webgpu` package, which is Dawn, the WebGPU of Chromium. */
interface Dawn {
  readonly create: (flags: string[]) => { requestAdapter(options: object): Promise<unknown> }
}

const FASTEST = { powerPreference: 'high-performance' }

const locate = (name: string): string | undefined => {
  try {
    return pathToFileURL(createRequire(import.meta.url).resolve(name)).href
  } catch {
    return undefined
  }
}

const PROBE = `
  const gpu = (await import(process.argv[1])).create([])
  const { vendor, architecture, description, isFallbackAdapter } = (await gpu.requestAdapter(${JSON.stringify(FASTEST)})).info
  process.stdout.write(JSON.stringify({ vendor, architecture, description, isFallbackAdapter }), () => process.exit())`

/** Looks for an adapter in another process: without one, Dawn prints warnings, and a broken driver can crash it. */
const probe = (dawn: string): Promise<AdapterInfo | undefined> =>
  promisify(execFile)(process.execPath, ['--input-type=module', '--eval', PROBE, dawn], { timeout: 20_000 })
    .then(({ stdout }) => JSON.parse(stdout) as AdapterInfo)
    .catch(() => undefined)

/** Dawn's devices last only as long as the object that made them, and gpu.js keeps its device for good. */
let instance: ReturnType<Dawn['create']> | undefined

/** gpu.js looks for `navigator.gpu`. It is lent only meanwhile, as other packages take `navigator` to mean a browser. */
const withNavigator = async <A>(dawn: string, work: () => Promise<A>): Promise<A> => {
  const { create } = (await import(dawn)) as Dawn
  const gpu = (instance ??= create([]))
  const lent = { requestAdapter: () => gpu.requestAdapter(FASTEST) }
  // Node has had a `navigator` since version 21. A program that has given it a `gpu` keeps its own.
  const [owner, name, value] = globalThis.navigator
    ? [navigator, 'gpu', lent]
    : [globalThis, 'navigator', { gpu: lent }]
  if (name in owner) return work()
  Object.assign(owner, { [name]: value })
  try {
    return await work()
  } finally {
    Reflect.deleteProperty(owner, name)
  }
}

let opening: Promise<unknown> = Promise.resolve()

/** An engine on this machine's GPU, through WebGPU, or the reason that there is none. It prints nothing. */
export const openNodeGpu = async (options: Omit<GpuOptions, 'mode'> = {}): Promise<Outcome<GpuEngine>> => {
  const dawn = locate('webgpu')
  if (dawn === undefined || locate('gpu.js') === undefined) {
    return refuse('MissingPackage', 'the GPU backend needs two optional packages: run `npm install gpu.js webgpu`')
  }
  const info = await probe(dawn)
  const adapter = info && describeAdapter(info)
  if (adapter === undefined || (adapter.software && !options.allowSoftware)) return noGpu(adapter)
  // One at a time, or the first to finish would take `navigator.gpu` from the second.
  const opened = opening.then(() => withNavigator(dawn, () => openGpu({ ...options, mode: 'webgpu' })))
  opening = opened.catch(() => undefined)
  return opened
}
