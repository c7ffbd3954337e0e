// From what has been taught and what is being tried, to the answers. Each step follows those before it.
import { batch, computed, signal } from '@preact/signals'
import type { Decision } from 'meta-evidential-transformer'
import type { Stroke } from '../../glyphs/shapes.js'
import type { Sight, Source } from '../worker/look.js'
import { lesson, project, projectId } from './history.js'
import { look, model, ready, worker } from './model.js'
import { resource } from './resource.js'

/** The pictures that are being tried: the pad's drawing, the camera's frame, or any number of files. */
export const pictures = signal<readonly Source[]>([])
export const chosen = signal(0)
export const strokes = signal<readonly Stroke[]>([])

export const tryPictures = (sources: readonly Source[], drawing: readonly Stroke[] = []): void =>
  batch(() => {
    pictures.value = sources
    strokes.value = drawing
    chosen.value = 0
  })

projectId.subscribe(() => tryPictures([]))

/** While examples pour in, fitting waits for the last of them. */
export const pouring = signal(0)

export const taught = resource(() => {
  const [need, now] = [ready.value, lesson.value]
  if (need === undefined || pouring.value > 0) return undefined
  return async () => {
    const classifier = await worker.teach(need, now)
    return { need, classifier, summary: await classifier.summary }
  }
})

/** The classifier to show. It lags an edit by one fitting, and is never another project's. */
export const fitted = computed(() => (taught.last.value?.need === ready.value ? taught.last.value : undefined))

export const sights = resource(() => {
  const [need, sources] = [ready.value, pictures.value]
  if (need === undefined || sources.length === 0) return undefined
  return async (isWanted) => {
    const seen: Sight[] = []
    for (const source of sources) if (isWanted()) seen.push(await look(need, source))
    return { need, sources, seen }
  }
})

export type Answer = Sight & { readonly decision?: Decision }

const isFrame = ([source]: readonly Source[]): boolean => source instanceof ImageBitmap

const isLive = computed(() => isFrame(pictures.value))

/** A camera's frame is out of date as soon as it is answered, so any of its frames will do. */
const isCurrent = (sources: readonly Source[]): boolean =>
  isLive.value ? isFrame(sources) : sources === pictures.value

const threshold = computed(() => project.value.threshold)

const answering = resource(() => {
  const [by, of, manual] = [fitted.value, sights.last.value, threshold.value]
  if (by === undefined || of?.need !== by.need || !isCurrent(of.sources)) return undefined
  const answerTo = async (sight: Sight): Promise<Answer> =>
    'look' in sight ? { ...sight, decision: await by.classifier.answer(sight.look.features, manual) } : sight
  return async () => ({ need: by.need, sources: of.sources, answers: await Promise.all(of.seen.map(answerTo)) })
})

/** One for each picture. No answer is shown beside another picture than its own. */
export const answers = computed(() => {
  const last = answering.last.value
  return last && last.need === ready.value && isCurrent(last.sources) && !failure.value ? last.answers : []
})

export const answer = computed(() => answers.value.at(chosen.value))

export const failure = computed(
  () => model.value?.error.value ?? taught.error.value ?? sights.error.value ?? answering.error.value,
)

/** The ε of Eq. (14), while the paper's steps are on show. */
export const epsilon = signal<number>()

/** The features that the steps are for. Attention and the variance of evidence both need two classes. */
export const stepsQuery = computed(() => {
  const shown = answer.value
  return shown && 'look' in shown && Number(shown.decision?.evidence.length) > 1 ? shown.look.features : undefined
})

export const steps = resource(() => {
  const [by, query, value] = [fitted.value, stepsQuery.value, epsilon.value]
  return by && query && value !== undefined ? () => by.classifier.steps(query, value) : undefined
})
