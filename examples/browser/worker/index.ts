// All the page's use of the library runs here, so that the page itself never waits.
import { expose, proxy, type ProxyMarked } from 'comlink'
import { classifierToBytes, classify, unwrap, withThreshold } from 'meta-evidential-transformer'
import type { Classifier, Decision, Engine, Fit, Watch } from 'meta-evidential-transformer'
import { openGpu } from 'meta-evidential-transformer/gpu'
import { newId, type Lesson, type Project } from '../project.js'
import { classifierOf, lessonOf } from './lesson.js'
import { lookAt, type Sight, type Source } from './look.js'
import { adopt, baseOf, type Need } from './models.js'
import { readSettings } from './settings.js'
import { stepsFor, type Steps } from './steps.js'

export type Summary = Pick<Fit, 'threshold' | 'rates' | 'known' | 'strangers' | 'warnings'>

/** One classifier, as the page sees it. A `threshold` takes the place of the fitted one. */
export interface Taught {
  readonly summary: Summary
  readonly answer: (features: Float32Array, threshold?: number) => Promise<Decision>
  readonly steps: (features: Float32Array, epsilon: number) => Promise<Steps>
  readonly toBytes: (threshold?: number) => Uint8Array<ArrayBuffer>
}

const NEIGHBOURS = 4

const taughtOf = (classifier: Classifier): Taught => {
  const { threshold, rates, known, strangers, warnings } = classifier
  const at = (value?: number): Classifier =>
    value === undefined ? classifier : unwrap(withThreshold(classifier, value))
  let last: { readonly epsilon: number; readonly stepsOf: ReturnType<typeof stepsFor> } | undefined
  return {
    summary: { threshold, rates, known, strangers, warnings },
    answer: async (features, value) => unwrap(await classify(at(value), features, { neighbours: NEIGHBOURS })),
    steps: async (features, epsilon) => {
      if (last?.epsilon !== epsilon) last = { epsilon, stepsOf: stepsFor(classifier, epsilon) }
      return (await last.stepsOf)(features)
    },
    toBytes: (value) => classifierToBytes(at(value)),
  }
}

let gpu: Engine | undefined

const service = {
  /** Gives the name of a model from the hub. */
  load: async (need: Need, onProgress: Watch['onProgress']): Promise<string | undefined> =>
    (await baseOf(need, onProgress)).model.origin?.repository,

  look: async (need: Need, source: Source): Promise<Sight> => lookAt(source, (await baseOf(need)).model, gpu),

  teach: async (need: Need, lesson: Lesson): Promise<Taught & ProxyMarked> =>
    proxy(taughtOf(await classifierOf(lesson, await baseOf(need)))),

  open: async (file: File, onProgress: Watch['onProgress']): Promise<Project> => {
    const id = newId()
    const saved = await adopt(id, new Uint8Array(await file.arrayBuffer()), onProgress)
    const { source, value } = saved.threshold
    return {
      id,
      name: file.name,
      kind: saved.model.preprocessing?.mean.length === 1 ? 'drawings' : 'photos',
      isFile: true,
      modelKey: id,
      lesson: lessonOf(saved),
      threshold: source === 'manual' ? value : undefined,
    }
  },

  /** Moves the backbone to the GPU or back, and gives the name of the GPU's engine. */
  useGpu: async (isWanted: boolean): Promise<string | undefined> => {
    gpu = isWanted ? unwrap(await openGpu({ allowSoftware: (await readSettings()).allowSoftware })) : undefined
    return gpu?.name
  },
}

export type Service = typeof service

expose(service)
