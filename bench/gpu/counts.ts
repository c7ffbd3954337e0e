// Counts one build from the outside: the calls that reach WebGPU, and the loads of its kernels when run as JavaScript.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { globals } from 'webgpu'
import { stagesOf } from '../../lib/vision/backbones/backbone.js'
import { trainableEncoderOf } from '../../lib/vision/backbones/embed.js'
import type { Lazy, Step } from '../../lib/compute/gpu/graph.js'
import type { Dialect } from '../../lib/compute/gpu/kernels/source.js'
import { noise } from '../../lib/bench/inputs.js'
import type { Engine, Kernels } from '../../lib/core/backend.js'
import { range } from '../../lib/core/collections.js'
import { filled } from '../../lib/core/tensor.js'
import { loadModel } from '../../lib/node/model.js'

/** The first of these modules that the build has. */
const built = <Module>(...paths: string[]): Promise<Module> =>
  import(pathToFileURL(paths.map((path) => join(process.argv[2], path)).find(existsSync) as string).href)

const { openEngine } = await built<typeof import('../../lib/node/engine.js')>('entries/node.js', 'node.js')
const { embed } = await built<typeof import('../../lib/vision/backbones/embed.js')>('backbones/embed.js')
const graph = await built<typeof import('../../lib/compute/gpu/graph.js')>('backends/gpu/graph.js')
const gpuOps = await built<Partial<typeof import('../../lib/compute/gpu/ops.js')>>('backends/gpu/ops.js')

const encoder = trainableEncoderOf(await loadModel('photos'))
const { size } = encoder.preprocessing
const imagesOf = (count: number): ReturnType<typeof noise> => noise('images', [count, size, size, 3])
const ops = gpuOps.opsFor?.({ wide: true, largestBytes: 2 ** 30 }) ?? (gpuOps.lazyOps as Kernels<Lazy>)

/** The kernels of a warm pass, which leaves out what depends on weights alone. */
const kernelsOf = (results: readonly Step[]): Extract<Step, { arguments: unknown }>[] =>
  graph
    .stepsFor(results, ({ recipe }) => recipe !== undefined)
    .filter((step) => 'arguments' in step)
    .filter(({ recipe }) => recipe === undefined)

/** Numbers loaded by all of a kernel's threads. A quad counts as four. */
const loadsOf = ({ source, threads, size }: ReturnType<typeof kernelsOf>[number]): number => {
  let loads = 0
  const tools = {
    one: () => ((loads += 1), 0),
    quad4: () => ((loads += 4), [0, 0, 0, 0]),
    whole: Math.trunc,
    quot: (a: number, b: number) => Math.trunc(a / b),
    rem: (a: number, b: number) => a % b,
    put: () => 0,
  }
  // Builds before `opsFor` had no fetch of a quad on WebGPU.
  const text = source({ number: () => 'one()', ...(gpuOps.opsFor && { quad: () => 'quad4()' }) } as Dialect)
  const kernel = new Function(...Object.keys(tools), `return ${text}`)(...Object.values(tools)) as () => void
  for (let x = 0; x < (threads ?? Math.ceil(size / 4)); x++) kernel.call({ thread: { x } })
  return loads
}

const LOAD_BATCH = 16

/** For one picture, in a batch of 16: the loads and the multiply-adds as written, with every transform counted. */
const threeByThree = (): { loads: number; multiplyAdds: number } => {
  const total = { loads: 0, multiplyAdds: 0 }
  stagesOf(encoder.backbone).forEach(({ layers }, stage) => {
    const side = size >> stage
    for (const { inputs, outputs } of layers.filter((layer) => layer.side === 3)) {
      const [filters, scale, shift] = [[outputs, inputs, 3, 3], [outputs], [outputs]].map((shape) =>
        ops.resident(filled(shape, 0)),
      )
      const maps = ops.constant(filled([LOAD_BATCH, side, side, inputs], 0))
      const { step } = ops.convolutionLayer(
        maps,
        filters,
        { stride: 1, padding: 1 },
        { scale, shift },
        { slope: 0, pool: false },
      )
      total.loads += kernelsOf([step]).reduce((sum, kernel) => sum + loadsOf(kernel), 0) / LOAD_BATCH
      total.multiplyAdds += 9 * side * side * inputs * outputs
    }
  })
  return total
}

/** How many different sets of kernels the batch sizes 1 to 64 need. */
const kernelSets = async (device: Engine): Promise<number> => {
  const sets = new Set<string>()
  const evaluate: Engine['evaluate'] = async (compute) => {
    const results = compute(ops)
    const dialect = { number: (x: string, at: string) => `${x}[${at}]`, quad: (x: string, at: string) => `${x}(${at})` }
    sets.add(
      kernelsOf(results.map(({ step }) => step))
        .map((step) => step.size + step.source(dialect))
        .join(),
    )
    return results.map(({ shape }) => filled(shape, 0))
  }
  for (const count of range(64, 1)) await embed({ ...device, evaluate }, encoder, imagesOf(count))
  return sets.size
}

const calls = { submit: 0, createBuffer: 0, createBindGroup: 0, createShaderModule: 0 }
const { GPUQueue, GPUDevice } = globals as Record<
  string,
  { prototype: Record<string, (...values: unknown[]) => unknown> }
>
for (const name of Object.keys(calls) as (keyof typeof calls)[]) {
  const { prototype } = name === 'submit' ? GPUQueue : GPUDevice
  const original = prototype[name]
  prototype[name] = function (...values) {
    calls[name]++
    return original.apply(this, values)
  }
}

const { engine } = await openEngine('gpu')
const callsOfAPass = async (): Promise<object> => {
  const before = { ...calls }
  await embed(engine, encoder, imagesOf(1))
  return Object.fromEntries(
    Object.entries(calls).map(([name, count]) => [name, count - before[name as keyof typeof calls]]),
  )
}
const [firstPass, secondPass, warmPass] = [await callsOfAPass(), await callsOfAPass(), await callsOfAPass()]
const counts = { firstPass, secondPass, warmPass, kernelSets: await kernelSets(engine), threeByThree: threeByThree() }
process.stdout.write(JSON.stringify(counts), () => process.exit())
