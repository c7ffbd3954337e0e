// A project as plain data, and the edits to it. Each edit gives a new project, which is all that undo needs.
// An edit may be replayed after another tab's, so it makes no ids of its own and takes nothing for granted.
import type { Calibration, Flaw } from 'meta-evidential-transformer'
import type { Stroke } from '../glyphs/shapes.js'

export type Kind = 'drawings' | 'photos' | 'webcam'

export type Source = Blob | ImageBitmap | readonly Stroke[]

/** A picture keeps its `source` until the model has seen it. Then it has `features`, or a `lack` that says why not. */
export interface Picture {
  readonly name?: string
  readonly source?: Source
  readonly features?: Float32Array
  readonly lack?: 'blank' | 'unreadable' | 'hidden'
  readonly flaw?: Flaw
  /** A data URL. An example from a classifier's file has none. */
  readonly thumbnail?: string
  /** The class that it was given when it was first tried. */
  readonly firstAnswer?: string
}

/** A picture, by its id, in a class. */
export interface Example {
  readonly id: string
  readonly classId: string
}

export interface Class {
  readonly id: string
  readonly name: string
  /** The pictures that a classifier's file kept back to set its threshold by. */
  readonly heldOut?: readonly string[]
}

/** Stands for the class of pictures that belong to none. */
export const STRANGERS: Class = { id: 'strangers', name: 'Strangers' }

export type Aims = Omit<Calibration, 'known' | 'unknown'>

/** All that a classifier is fitted from. */
export interface Lesson {
  readonly classes: readonly Class[]
  readonly examples: readonly Example[]
  readonly aims: Aims
  /** Whether this is still just what an opened file holds, so that it decides as the file does. */
  readonly isAsSaved?: boolean
}

export interface Project {
  readonly id: string
  readonly name: string
  readonly kind: Kind
  readonly isFile?: boolean
  /** Where the browser keeps the model that made the pictures' features. */
  readonly modelKey: string
  readonly lesson: Lesson
  /** The pictures that have been tried. */
  readonly batch: readonly string[]
  /** Set by hand, in the place of the fitted one. */
  readonly threshold?: number
}

export type Edit = (project: Project) => Project

export const newId = (): string => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)

export const emptyProject = (kind: Kind, name: string, modelKey: string = kind): Project => ({
  id: kind,
  name,
  kind,
  modelKey,
  lesson: { classes: [], examples: [], aims: {} },
  batch: [],
})

/** Features fit only the model that made them, so a picture is kept under both. */
export const keyOf = (modelKey: string, id: string): string => `${modelKey} ${id}`

export const picturesIn = ({ lesson, batch }: Pick<Project, 'lesson' | 'batch'>): string[] => [
  ...lesson.examples.map(({ id }) => id),
  ...lesson.classes.flatMap(({ heldOut = [] }) => heldOut),
  ...batch,
]

/** Names that look the same are the same. */
export const tidyName = (text: string): string => text.normalize().replace(/\s+/g, ' ').trim()

/** The class of this name. Two names are set aside for strangers. */
export const classNamed = ({ classes }: Lesson, name: string): Class | undefined =>
  classes.find((other) => tidyName(other.name) === name) ??
  (/^(unknown|strangers)$/i.test(name) ? STRANGERS : undefined)

export const examplesOf = ({ examples }: Lesson, classId: string): string[] =>
  examples.flatMap((example) => (example.classId === classId ? [example.id] : []))

const inLesson =
  (change: (lesson: Lesson) => Partial<Lesson>): Edit =>
  (project) => ({ ...project, lesson: { ...project.lesson, ...change(project.lesson), isAsSaved: false } })

/** Puts pictures into a class, and out of any other. */
export const addExamples = (ids: readonly string[], classId: string): Edit =>
  inLesson(({ classes, examples }) =>
    [...classes, STRANGERS].some(({ id }) => id === classId)
      ? { examples: [...examples.filter(({ id }) => !ids.includes(id)), ...ids.map((id) => ({ id, classId }))] }
      : {},
  )

/** Adds a class with these examples, or adds them to the class that has its name. */
export const addClass =
  (added: Class, ids: readonly string[] = []): Edit =>
  (project) => {
    const found = classNamed(project.lesson, added.name)
    const withClass = found ? project : inLesson(({ classes }) => ({ classes: [...classes, added] }))(project)
    return addExamples(ids, (found ?? added).id)(withClass)
  }

export const renameClass = (id: string, name: string): Edit =>
  inLesson(({ classes }) => ({ classes: classes.map((other) => (other.id === id ? { ...other, name } : other)) }))

export const removeClass = (id: string): Edit =>
  inLesson(({ classes, examples }) => ({
    classes: classes.filter((other) => other.id !== id),
    examples: examples.filter(({ classId }) => classId !== id),
  }))

export const removeExamples = (ids: readonly string[]): Edit =>
  inLesson(({ examples }) => ({ examples: examples.filter(({ id }) => !ids.includes(id)) }))

export const addToBatch =
  (ids: readonly string[]): Edit =>
  (project) => ({ ...project, batch: [...project.batch, ...ids] })

export const removeFromBatch =
  (ids: readonly string[]): Edit =>
  (project) => ({ ...project, batch: project.batch.filter((id) => !ids.includes(id)) })

export const setThreshold =
  (threshold: number): Edit =>
  (project) => ({ ...project, threshold })

/** Gives up any threshold that was set by hand, for one that is fitted to these aims. */
export const fitThreshold =
  (aims: Aims): Edit =>
  (project) => ({
    ...inLesson((lesson) => ({ aims: { metric: lesson.aims.metric, ...aims } }))(project),
    threshold: undefined,
  })
