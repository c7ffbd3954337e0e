// The project that is on show, and the way back from every change.
import { batch, computed, signal } from '@preact/signals'
import { keyOf, newId, type Edit, type Picture, type Project } from '../project.js'
import { history, pictures, revise } from './keeping.js'
import { dismiss, say } from './notice.js'
import { stable } from './resource.js'

const shownId = signal(location.hash.slice(1))
addEventListener('hashchange', () => (shownId.value = location.hash.slice(1)))

export const showProject = (id: string): void => {
  location.hash = shownId.value = id
  dismiss()
}

export const project = stable(() => {
  const { projects } = history.value
  return projects.find(({ id }) => id === shownId.value) ?? projects[0]
})
export const projectId = computed(() => project.value.id)
export const modelKey = computed(() => project.value.modelKey)
export const kind = computed(() => project.value.kind)

export const pictureOf = (id: string): Picture =>
  pictures.value.get(keyOf(modelKey.value, id)) ?? { lack: 'unreadable' }

/** The project's lesson, without the pictures that turned out to be of no use. */
export const lesson = stable(() => {
  const { examples, ...rest } = project.value.lesson
  return { ...rest, examples: examples.filter(({ id }) => !pictureOf(id).lack) }
})

const MOST_STEPS = 100

/**
 * Gives the id of the change's step.
 * @param what - The change, in words that follow "Undo".
 * @param id - Changes in a row with one id, such as the frames of a recording, are undone together.
 */
export const change = (what: string, next: (projects: readonly Project[]) => Project[], id = newId()): string => {
  const step = { id, what, projectId: projectId.value }
  dismiss()
  revise(({ past, projects, ...rest }) => ({
    ...rest,
    past: past.at(-1)?.id === id ? past : [...past, { ...step, projects }].slice(-MOST_STEPS),
    projects: next(projects),
    future: [],
  }))
  return id
}

export const edit = (what: string, next: Edit, id?: string): string => {
  const edited = projectId.value
  return change(what, (projects) => projects.map((one) => (one.id === edited ? next(one) : one)), id)
}

export type Side = 'past' | 'future'

export const otherSide = (side: Side): Side => (side === 'past' ? 'future' : 'past')

/** The id of the step that Undo would take back. */
export const lastStep = computed(() => history.value.past.at(-1)?.id)

/** Undoes a step of the past, or redoes one of the future. */
export const travel = (from: Side): void => {
  const [step, to] = [history.value[from].at(-1), otherSide(from)]
  if (step === undefined) return
  batch(() => {
    revise((now) => {
      const same = now[from].at(-1)
      // Another tab has come between.
      if (same?.id !== step.id) return now
      const back = { ...same, projects: now.projects }
      return { ...now, projects: same.projects, [from]: now[from].slice(0, -1), [to]: [...now[to], back] }
    })
    showProject(step.projectId)
  })
  say(`${from === 'past' ? 'Undid' : 'Redid'} ${step.what}.`)
}
