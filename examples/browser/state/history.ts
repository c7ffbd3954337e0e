// The projects, and the way back from every change to them.
import { batch, computed, signal } from '@preact/signals'
import { emptyProject, type Edit, type Project } from '../project.js'
import { notice, say } from './notice.js'

/** The projects on the other side of a change. */
interface Step {
  readonly what: string
  readonly projectId: string
  readonly projects: readonly Project[]
}

export interface History {
  readonly past: readonly Step[]
  readonly projects: readonly Project[]
  readonly future: readonly Step[]
}

const MOST_STEPS = 100

export const history = signal<History>({
  past: [],
  projects: [
    emptyProject('drawings', 'Drawings'),
    emptyProject('photos', 'Photographs'),
    emptyProject('webcam', 'Webcam'),
  ],
  future: [],
})

const shownId = signal(location.hash.slice(1))
addEventListener('hashchange', () => (shownId.value = location.hash.slice(1)))

export const showProject = (id: string): void => void (location.hash = shownId.value = id)

export const project = computed(() => {
  const { projects } = history.value
  return projects.find(({ id }) => id === shownId.value) ?? projects[0]
})
export const projectId = computed(() => project.value.id)
export const kind = computed(() => project.value.kind)
export const lesson = computed(() => project.value.lesson)

/** The projects as they are, and as undo and redo can make them. */
export const everyProject = (): Project[] =>
  [history.value, ...history.value.past, ...history.value.future].flatMap(({ projects }) => projects)

export interface ChangeOptions {
  readonly projectId?: string
  /** Changes in a row with the same gesture, such as the frames of one recording, are undone together. */
  readonly gesture?: unknown
}

let lastGesture: unknown

/** @param what - The change, in words that follow "Undo". */
export const change = (
  what: string,
  next: (projects: readonly Project[]) => readonly Project[],
  { projectId: id = projectId.value, gesture = Symbol() }: ChangeOptions = {},
): void => {
  const { past, projects } = history.value
  const isNewStep = gesture !== lastGesture
  lastGesture = gesture
  // An Undo button would now undo something else, and a refusal has been heeded.
  if (notice.value?.tone === 'undoable' || notice.value?.tone === 'refusal') notice.value = undefined
  history.value = {
    past: isNewStep ? [...past, { what, projectId: id, projects }].slice(-MOST_STEPS) : past,
    projects: next(projects),
    future: [],
  }
}

export const edit = (what: string, next: Edit, options: ChangeOptions = {}): void => {
  const { projectId: id = projectId.value } = options
  change(what, (projects) => projects.map((other) => (other.id === id ? next(other) : other)), options)
}

const travel = (from: 'past' | 'future', to: 'past' | 'future', verb: string) => (): void => {
  const now = history.value
  const step = now[from].at(-1)
  if (step === undefined) return
  lastGesture = undefined
  batch(() => {
    const back = { ...step, projects: now.projects }
    history.value = { ...now, projects: step.projects, [from]: now[from].slice(0, -1), [to]: [...now[to], back] }
    showProject(step.projectId)
    say(`${verb} ${step.what}.`)
  })
}

export const undo = travel('past', 'future', 'Undid')
export const redo = travel('future', 'past', 'Redid')
