// All the page's use of the library runs here, so that the page itself never waits.
import { expose, proxy, type ProxyMarked } from 'comlink'
import { classifierToBytes, classifyMany, listExamples, withThreshold } from 'meta-evidential-transformer'
import type { Classifier, Decision, Engine, Watch } from 'meta-evidential-transformer'
import { groupAlike } from 'meta-evidential-transformer/alike'
import { openGpu } from 'meta-evidential-transformer/gpu'
import { keyOf, newId, type Lesson, type Picture, type Project, type Source } from '../project.js'
import { readSettings } from '../settings.js'
import { classifierOf, lessonOf, type Features } from './lesson.js'
import { lookAt } from './look.js'
import { adopt, baseOf, load, type Need } from './models.js'
import { plainly } from './plain.js'
import { stepsFor, type Steps } from './steps.js'

export type Summary = Pick<
  Classifier,
  'classes' | 'metric' | 'aims' | 'threshold' | 'rates' | 'known' | 'strangers' | 'warnings'
>

/** One classifier, as the page sees it. A `threshold` takes the place of the fitted one. */
export interface Taught {
  readonly summary: Summary
  readonly answer: (queries: Float32Array[], threshold?: number, neighbours?: number) => Promise<readonly Decision[]>
  /** The places of the queries that are alike, group by group. */
  readonly alike: (queries: Float32Array[]) => number[][]
  readonly steps: (query: Float32Array, epsilon: number) => Promise<Steps>
  readonly toBytes: (threshold?: number) => Uint8Array<ArrayBuffer>
}

const taughtOf = (classifier: Classifier): Taught => {
  const { classes, metric, aims, threshold, rates, known, strangers, warnings } = classifier
  const at = (value?: number): Classifier =>
    value === undefined ? classifier : plainly(withThreshold(classifier, value))
  let last: { readonly epsilon: number; readonly stepsOf: ReturnType<typeof stepsFor> } | undefined
  return {
    summary: { classes, metric, aims, threshold, rates, known, strangers, warnings },
    answer: async (queries, value, neighbours) => plainly(await classifyMany(at(value), queries, { neighbours })),
    alike: (queries) => groupAlike(queries, listExamples(classifier)),
    steps: async (query, epsilon) => {
      if (last?.epsilon !== epsilon) last = { epsilon, stepsOf: stepsFor(classifier, epsilon) }
      return (await last.stepsOf)(query)
    },
    toBytes: (value) => classifierToBytes(at(value)),
  }
}

export interface Opened {
  readonly opened: Project
  readonly pictures: readonly (readonly [key: string, picture: Picture])[]
}

const loads = new Map<string, AbortController>()
let gpu: Engine | undefined

const service = {
  /** Gives the name of a model from the hub. */
  load: async (need: Need, onProgress: Watch['onProgress']): Promise<string | undefined> => {
    const stopper = new AbortController()
    loads.set(need.modelKey, stopper)
    await load(need, { onProgress, signal: stopper.signal })
    return baseOf(need.modelKey).model.origin?.repository
  },

  stopLoading: (modelKey: string): void => loads.get(modelKey)?.abort(),

  look: (modelKey: string, source: Source): Promise<Picture> => lookAt(source, baseOf(modelKey).model, gpu),

  teach: async (modelKey: string, lesson: Lesson, features: Features): Promise<Taught & ProxyMarked> =>
    proxy(taughtOf(await classifierOf(lesson, features, baseOf(modelKey)))),

  open: async (file: File, onProgress: Watch['onProgress']): Promise<Opened> => {
    const id = newId()
    const saved = await adopt(id, new Uint8Array(await file.arrayBuffer()), { onProgress })
    const { lesson, features } = lessonOf(saved)
    const kind = saved.model.preprocessing?.mean.length === 1 ? 'drawings' : 'photos'
    const threshold = saved.threshold.source === 'manual' ? saved.threshold.value : undefined
    return {
      opened: { id, name: file.name, kind, isFile: true, modelKey: id, lesson, batch: [], threshold },
      pictures: Array.from(features, ([own, row]) => [keyOf(id, own), { features: row }]),
    }
  },

  /** Moves the backbone to the GPU or back, and gives the name of the GPU's engine if there is one. */
  useGpu: async (isWanted: boolean): Promise<string | undefined> => {
    const opened = isWanted ? await openGpu({ allowSoftware: (await readSettings()).allowSoftware }) : undefined
    gpu = opened?._tag === 'Right' ? opened.right : undefined
    return gpu?.name
  },
}

export type Service = typeof service

expose(service)
