import { existsSync } from 'node:fs'
import { choosing } from '../compute/gpu/auto.js'
import type { GpuEngine } from '../compute/gpu/engine.js'
import { wasm } from '../compute/wasm/index.js'
import type { Backend, Engine, InSession } from '../core/backend.js'
import { fail } from '../core/failure.js'

export const BACKEND_NAMES = ['reference', 'wasm', 'gpu', 'auto'] as const
export type BackendName = (typeof BACKEND_NAMES)[number]

/** What computes: `engine` runs backbones and large products, and `backend` runs heads. Their names say what really runs. */
export interface Engines {
  readonly engine: Engine
  readonly backend: Backend
}

/** Linux shows every GPU as one of these, so their absence saves loading a driver to ask. The last is WSL's. */
const LINUX_DEVICES = ['/dev/dri', '/dev/nvidiactl', '/dev/dxg']

const mayHaveGpu = (): boolean => process.platform !== 'linux' || LINUX_DEVICES.some(existsSync)

const only = (backend: Backend): Engines => ({ engine: backend, backend })

const openGpu = async (allowSoftware: boolean): Promise<Engine> =>
  (await import('./gpu.js')).openNodeGpu({ allowSoftware })

/**
 * Loads only the backend that is asked for. `auto` is `wasm` until a job would repay a GPU, and only then looks for a
 * real one. With MET_SOFTWARE_GPU=1 in the environment, `gpu` also accepts a software renderer, for tests.
 */
export const openEngine = async (name: BackendName): Promise<Engines> => {
  if (!BACKEND_NAMES.includes(name)) {
    return fail('BadOptions', `there is no backend "${name}": choose from ${BACKEND_NAMES.join(', ')}`)
  }
  if (name === 'reference') return only((await import('../compute/reference/index.js')).reference)
  if (name === 'wasm' || (name === 'auto' && !mayHaveGpu())) return only(wasm)
  if (name === 'auto') return { engine: choosing(wasm, () => openGpu(false)), backend: wasm }
  return { engine: await openGpu(process.env.MET_SOFTWARE_GPU === '1'), backend: wasm }
}

const shared = new Map<BackendName, Engines>()

/** For jobs whose callers never see the engine, and so cannot close it. They all use one device, and its kernels. */
export const sharedEngine = async (name: BackendName = 'auto'): Promise<Engines> => {
  const opened = shared.get(name) ?? (await openEngine(name))
  shared.set(name, opened)
  return opened
}

/** The device that holds a backbone in training. Only when asked: it rounds differently, and so gives another model. */
export const trainingSession = async (name?: BackendName): Promise<InSession | undefined> =>
  name === 'gpu' ? ((await sharedEngine(name)).engine as GpuEngine).session : undefined
