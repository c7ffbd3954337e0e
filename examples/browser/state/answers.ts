// From what has been taught and what is being tried, to the answer. Each step follows those before it.
import { computed, signal, untracked } from '@preact/signals'
import type { Decision } from 'meta-evidential-transformer'
import type { Stroke } from '../../glyphs/shapes.js'
import { picturesIn, type Picture, type Source } from '../project.js'
import { lesson, modelKey, pictureOf, project } from './history.js'
import { look, model, ready, worker } from './model.js'
import { resource } from './resource.js'

/** What is being tried: a picture of the batch, by its id, or the pad's drawing, or the camera. */
export const subject = signal<string | readonly Stroke[] | MediaStream>()

modelKey.subscribe(() => (subject.value = undefined))

export const strokes = computed(() => (Array.isArray(subject.value) ? (subject.value as Stroke[]) : undefined))

const glimpse = signal<{ readonly of: unknown; readonly picture: Picture }>()

/** Shows the model the subject as it is now, unless another has taken its place by the time that it has looked. */
export const glance = async (key: string, source: Source, of = subject.value): Promise<void> => {
  const picture = await look(key, source)
  if (of === subject.value) glimpse.value = { of, picture }
}

const sketching = resource(() => {
  const [loaded, drawing] = [ready.value, strokes.value]
  return loaded && drawing && (() => glance(loaded.key, drawing, drawing))
})

/** What the model has made of the subject. */
export const picture = computed(() => {
  const [now, last] = [subject.value, glimpse.value]
  return typeof now === 'string' ? pictureOf(now) : now && last?.of === now ? last.picture : undefined
})

/** The class that the camera's frames are being added to. */
export const recording = signal<string>()

/** The examples that the model has still to see. */
export const waiting = computed(() => lesson.value.examples.map(({ id }) => id).filter((id) => pictureOf(id).source))

/** While examples pour in, fitting waits for the last of them. */
const isPouring = computed(() => waiting.value.length > 0 || recording.value !== undefined)

export const featuresOf = (ids: readonly string[]): Float32Array[] =>
  ids.map((id) => pictureOf(id).features as Float32Array)

export const taught = resource(() => {
  const [loaded, now] = [ready.value, lesson.value]
  if (loaded === undefined || isPouring.value) return undefined
  const ids = picturesIn({ lesson: now, batch: [] })
  const features = untracked(() => new Map(featuresOf(ids).map((row, at) => [ids[at], row])))
  return async () => {
    const classifier = await worker.teach(loaded.key, now, features)
    return { loaded, lesson: now, classifier, summary: await classifier.summary }
  }
})

/** The classifier to show. It lags an edit by one fitting, and is never another project's. */
export const fitted = computed(() => (taught.last.value?.loaded === ready.value ? taught.last.value : undefined))

export const threshold = computed(() => project.value.threshold)

const NEIGHBOURS = 4

const answering = resource(() => {
  const [by, of, seen, manual] = [fitted.value, subject.value, picture.value, threshold.value]
  if (by === undefined || seen === undefined || seen.source) return undefined
  return async () => ({
    of,
    ...seen,
    classes: by.summary.classes,
    decision: seen.features && (await by.classifier.answer([seen.features], manual, NEIGHBOURS))[0],
  })
})

export const failure = computed(() =>
  [model.value?.loading, model.value?.looking, taught, sketching, answering]
    .map((step) => step?.error.value)
    .find(Boolean),
)

export type Answer = Picture & { readonly decision?: Decision; readonly classes?: readonly string[] }

/** No answer is shown beside another subject than its own. */
export const answer = computed((): Answer | undefined => {
  const last = answering.last.value
  return last?.of === subject.value && !failure.value ? last : undefined
})

/** The ε of Eq. (14), while the paper's steps are on show. */
export const epsilon = signal<number>()

/** The features that the steps are for. Attention and the variance of evidence both need two classes. */
export const stepsQuery = computed(() =>
  Number(answer.value?.decision?.evidence.length) > 1 ? answer.value?.features : undefined,
)

export const steps = resource(() => {
  const [by, query, value] = [fitted.value, stepsQuery.value, epsilon.value]
  return by && query && value !== undefined ? () => by.classifier.steps(query, value) : undefined
})
