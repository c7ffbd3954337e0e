// The same in Node and in a page: each library's result is held to wasm's, and then all are timed in turns.
import { embed, type TrainableEncoder } from '../../lib/vision/backbones/embed.js'
import type { GpuEngine } from '../../lib/compute/gpu/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import { fullBackbone, noise, randomEncoder } from '../../lib/bench/inputs.js'
import type { Engine, InSession } from '../../lib/core/backend.js'
import { median } from '../../lib/core/collections.js'
import type { Outcome } from '../../lib/core/failure.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { checkAgreement, interleaved } from '../measure.js'
import { trainingOn } from './training.js'

export interface Workload {
  readonly encoder: TrainableEncoder
  readonly images: Tensor
}

export const workloadOf = (tiny: boolean): Workload => {
  const [count, size] = tiny ? [4, 16] : [32, 84]
  const backbone = { ...fullBackbone('resnet12'), ...(tiny && { widths: [4, 4, 4, 8] }) }
  return { encoder: randomEncoder(backbone, size), images: noise('images', [count, size, size, 3]) }
}

type Job = 'inference' | 'training'

/** Inference gives the features. Training takes `STEPS` steps from the same weights, and gives the loss of each. */
type Run = () => Promise<ArrayLike<number>>

export interface Entrant {
  readonly library: string
  readonly job: Job
  readonly prepare: (workload: Workload) => Promise<Run>
}

export interface Row {
  readonly library: string
  readonly job?: Job
  readonly perSecond?: number
  readonly speedUp?: number
  readonly difference?: number
  readonly problem?: string
}

const STEPS = 4

const entrantsOn = (library: string, engine: Engine, session?: InSession): Entrant[] => [
  {
    library,
    job: 'inference',
    prepare:
      async ({ encoder, images }) =>
      async () =>
        (await embed(engine, encoder, images)).data,
  },
  { library, job: 'training', prepare: async (workload) => trainingOn(session, workload, STEPS) },
]

export const tensorFlow = (job: Entrant['job']): Entrant => ({
  library: 'tfjs webgpu',
  job,
  prepare: async (workload) => (await import('./tensorflow.js')).prepare(job, workload, STEPS),
})

export const contest = async (opened: Outcome<GpuEngine>, tiny: boolean, others: Entrant[] = []): Promise<Row[]> => {
  if (opened._tag === 'Left') return [{ library: 'all', problem: opened.left.message }]
  const { name, adapter } = opened.right
  const workload = workloadOf(tiny)
  const entrants = [
    ...entrantsOn(`met ${name} on ${adapter}`, opened.right, opened.right.session),
    tensorFlow('inference'),
    ...others,
  ]
  const rows: Row[] = []
  for (const { job, prepare } of entrantsOn('met wasm', wasm)) {
    const onWasm = await prepare(workload)
    const expected = await onWasm()
    const sound = [{ library: 'met wasm', run: onWasm, difference: 0 }]
    for (const { library, prepare } of entrants.filter((entrant) => entrant.job === job)) {
      try {
        const run = await prepare(workload)
        sound.push({ library, run, difference: checkAgreement(`${library} and wasm`, await run(), expected, 1e-2) })
      } catch (error) {
        rows.push({ library, job, problem: (error as Error).message.split('\n')[0] })
      }
    }
    // The check has warmed each up.
    const seconds = (
      await interleaved(
        sound.map(({ run }) => run),
        tiny ? 1 : 3,
        false,
      )
    ).map(median)
    const pictures = workload.images.shape[0] * (job === 'training' ? STEPS : 1)
    sound.forEach(({ library, difference }, at) =>
      rows.push({ library, job, difference, perSecond: pictures / seconds[at], speedUp: seconds[0] / seconds[at] }),
    )
  }
  return rows
}
