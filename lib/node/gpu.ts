/// <reference types="@webgpu/types" />
import { execFile, type ExecFileException } from 'node:child_process'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { describeAdapter, FASTEST, type AdapterInfo } from '../compute/gpu/devices/webgpu.js'
import type { GpuEngine, GpuOptions } from '../compute/gpu/engine.js'
import { noGpu, openWebGpu } from '../compute/gpu/open.js'
import { fail } from '../core/failure.js'

/** The `webgpu` package, which is Dawn, the WebGPU of Chromium. */
interface Dawn {
  readonly create: (flags: string[]) => GPU
}

const locate = (name: string): string | undefined => {
  try {
    return pathToFileURL(createRequire(import.meta.url).resolve(name)).href
  } catch {
    return undefined
  }
}

const PROBE = `
  const say = (answer) => process.stdout.write(JSON.stringify(answer), () => process.exit())
  try {
    const adapter = await (await import(process.argv[1])).create([]).requestAdapter(${JSON.stringify(FASTEST)})
    const { vendor, architecture, description, isFallbackAdapter } = adapter?.info ?? {}
    say({ info: adapter && { vendor, architecture, description, isFallbackAdapter } })
  } catch (error) {
    say({ fault: error.message })
  }`

/** Looks for an adapter in another process: without one, Dawn prints warnings, and a broken driver can crash it. */
const probe = (dawn: string): Promise<{ readonly info?: AdapterInfo | null; readonly fault?: string }> =>
  promisify(execFile)(process.execPath, ['--input-type=module', '--eval', PROBE, dawn], { timeout: 20_000 })
    .then(({ stdout }) => JSON.parse(stdout) as object)
    .catch(({ killed, signal, code }: ExecFileException) => ({
      fault: killed ? 'it gave no answer in 20 seconds' : `it crashed with ${signal ?? `status ${code}`}`,
    }))

/** Dawn's devices last only as long as the object that made them. */
let instance: GPU | undefined

/** An engine on this machine's GPU, through WebGPU, or the reason that there is none. It prints nothing. */
export const openNodeGpu = async (options: Omit<GpuOptions, 'mode'> = {}): Promise<GpuEngine> => {
  const dawn = locate('webgpu')
  if (dawn === undefined || locate('gpu.js') === undefined) {
    return fail('MissingPackage', 'the GPU backend needs two optional packages: run `npm install gpu.js@2.24.1 webgpu`')
  }
  const { info, fault } = await probe(dawn)
  if (fault !== undefined) {
    return fail('NoGpu', `the webgpu package could not load its driver (${fault.split('\n')[0]}): use the wasm backend`)
  }
  const adapter = info ? describeAdapter(info) : undefined
  if (adapter === undefined || (adapter.software && !options.allowSoftware)) return noGpu(adapter)
  const { create } = (await import(dawn)) as Dawn
  return await openWebGpu((instance ??= create([])), options)
}
