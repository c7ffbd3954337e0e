// The pictures that have been tried, with their answers, in groups.
import { computed, signal } from '@preact/signals'
import type { Decision } from 'meta-evidential-transformer'
import { examplesOf, keyOf, removeFromBatch, STRANGERS } from '../project.js'
import { featuresOf, fitted, subject, taught, threshold, type Answer } from './answers.js'
import { lesson, pictureOf, project } from './history.js'
import { keepPictures, revise } from './keeping.js'
import { ready } from './model.js'
import { resource, stable, type Resource } from './resource.js'

/** The pictures to answer for. The strangers are among them, for the plot. */
const seen = stable(() =>
  [...new Set([...project.value.batch, ...examplesOf(lesson.value, STRANGERS.id)])].filter(
    (id) => pictureOf(id).features,
  ),
)

/** A decision, with the id of the class that it names, which outlasts a new name. */
type Verdict = Decision & { readonly classId: string }

interface Answered {
  readonly by: NonNullable<typeof fitted.value>
  readonly manual?: number
  readonly verdicts: ReadonlyMap<string, Verdict>
}

/** Under one classifier, only the pictures that are new are answered. */
const answering: Resource<Answered> = resource(() => {
  const [by, manual, ids] = [taught.value.value, threshold.value, seen.value]
  if (by === undefined) return undefined
  return async () => {
    const last = answering.last.value
    const verdicts = new Map(last?.by === by && last.manual === manual ? last.verdicts : [])
    const fresh = ids.filter((id) => !verdicts.has(id))
    const decisions = await by.classifier.answer(featuresOf(fresh), manual)
    decisions.forEach((decision, at) => {
      const { id: classId } = by.lesson.classes.find(({ name }) => name === decision.label) ?? STRANGERS
      verdicts.set(fresh[at], { ...decision, classId })
    })
    const isWorthNoting = by.loaded === ready.value && by.summary.classes.length > 0
    const firsts = isWorthNoting ? fresh.filter((id) => pictureOf(id).firstAnswer === undefined) : []
    if (firsts.length > 0)
      keepPictures(
        firsts.map((id) => [keyOf(by.loaded.key, id), { ...pictureOf(id), firstAnswer: verdicts.get(id)?.classId }]),
      )
    return { by, manual, verdicts }
  }
})

export const verdictOf = (id: string): Verdict | undefined => {
  const last = answering.last.value
  return last?.by.loaded === ready.value ? last?.verdicts.get(id) : undefined
}

export interface Tried extends Answer {
  readonly id: string
  readonly decision?: Verdict
  /** The class that it has been taught as. */
  readonly taughtAs?: string
}

export const tried = computed(() => {
  const classIds = new Map(lesson.value.examples.map(({ id, classId }) => [id, classId]))
  return project.value.batch.map((id): Tried => ({
    id,
    ...pictureOf(id),
    decision: verdictOf(id),
    taughtAs: classIds.get(id),
  }))
})

// A file that is tried again gives way to its first try, and that is no step to undo.
tried.subscribe((all) => {
  const firsts = new Map(all.toReversed().map((one) => [one.name, one]))
  const again = all.filter((one) => one.thumbnail && firsts.get(one.name) !== one)
  const repeats = again.filter(({ name, thumbnail }) => firsts.get(name)?.thumbnail === thumbnail)
  const shown = repeats.find(({ id }) => id === subject.value)
  if (shown) subject.value = firsts.get(shown.name)?.id
  const prune = removeFromBatch(repeats.map(({ id }) => id))
  if (repeats.length > 0) revise((now) => ({ ...now, projects: now.projects.map(prune) }))
})

/** The pictures that the model has still to see. */
export const unseen = computed(() => tried.value.flatMap(({ id, source }) => (source ? [id] : [])))

/** Grouping compares every pair, so it waits for the last picture. */
const unknown = stable(() =>
  unseen.value.length > 0 ? [] : tried.value.flatMap(({ id, decision }) => (decision?.label === null ? [id] : [])),
)

const gathering = resource(() => {
  const [by, ids] = [fitted.value, unknown.value]
  return by && (async () => (await by.classifier.alike(featuresOf(ids))).map((places) => places.map((at) => ids[at])))
})

export interface Group {
  readonly key: string
  readonly kind: (typeof KINDS)[number]
  readonly label?: string | null
  readonly members: readonly Tried[]
}

const KINDS = ['named', 'alike', 'unknown', 'unreadable'] as const

const confidenceOf = ({ decision }: Tried): number => decision?.confidence ?? 0

/** Within each kind of group, and within each group, the least confident come first. */
export const groups = computed(() => {
  const alike = new Map(gathering.last.value?.flatMap((ids) => ids.map((id) => [id, ids[0]] as const)))
  const placeOf = ({ id, decision, lack }: Tried): Pick<Group, 'kind' | 'key'> => {
    if (decision?.label != null) return { kind: 'named', key: decision.classId }
    const kind = lack === 'unreadable' || lack === 'hidden' ? 'unreadable' : alike.has(id) ? 'alike' : 'unknown'
    return { kind, key: alike.get(id) ?? kind }
  }
  const answered = tried.value.filter(({ decision, lack }) => decision ?? lack)
  const sorted = answered.sort((a, b) => confidenceOf(a) - confidenceOf(b))
  return [...new Set(sorted.map((one) => placeOf(one).key))]
    .map((key): Group => {
      const members = sorted.filter((one) => placeOf(one).key === key)
      return { ...placeOf(members[0]), label: members[0].decision?.label, members }
    })
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
})

/** The pictures that are selected. Once anything has been taught, none is. */
export const marked = signal<readonly string[]>([])
lesson.subscribe(() => (marked.value = []))

// A picture that leaves the batch leaves the stage too.
project.subscribe(({ batch }) => {
  if (typeof subject.value === 'string' && !batch.includes(subject.value)) subject.value = undefined
})
