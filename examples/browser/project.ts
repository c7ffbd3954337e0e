// A project as plain data, and the edits to it. Each edit gives a new project, which is all that undo needs.
import type { Aims } from 'meta-evidential-transformer'

export type Kind = 'drawings' | 'photos' | 'webcam'

/** What is kept of a picture. The backbone has made its features once, and never has to see it again. */
export interface Look {
  readonly features: Float32Array
  /** A data URL. An example from a classifier's file has none. */
  readonly thumbnail?: string
}

export interface Example extends Look {
  readonly id: string
  readonly classId: string
}

export interface Class {
  readonly id: string
  readonly name: string
  /** The features that a classifier's file kept back to set its threshold by. */
  readonly heldOut?: readonly Float32Array[]
}

/** The `classId` of examples that belong to no class. */
export const STRANGERS = 'strangers'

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
  /** Where the browser keeps the model that made the examples' features. */
  readonly modelKey: string
  readonly lesson: Lesson
  /** Set by hand, in the place of the fitted one. */
  readonly threshold?: number
}

export type Edit = (project: Project) => Project

export const newId = (): string => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)

export const emptyProject = (kind: Kind, name: string): Project => ({
  id: kind,
  name,
  kind,
  modelKey: newId(),
  lesson: { classes: [], examples: [], aims: {} },
})

/** Names that look the same are the same. */
export const tidyName = (text: string): string => text.normalize().replace(/\s+/g, ' ').trim()

export const examplesOf = ({ examples }: Lesson, classId: string): Example[] =>
  examples.filter((example) => example.classId === classId)

const inLesson =
  (change: (lesson: Lesson) => Partial<Lesson>): Edit =>
  (project) => ({ ...project, lesson: { ...project.lesson, ...change(project.lesson), isAsSaved: false } })

export const addClass = (added: Class): Edit => inLesson(({ classes }) => ({ classes: [...classes, added] }))

export const renameClass = (id: string, name: string): Edit =>
  inLesson(({ classes }) => ({ classes: classes.map((other) => (other.id === id ? { ...other, name } : other)) }))

export const removeClass = (id: string): Edit =>
  inLesson(({ classes, examples }) => ({
    classes: classes.filter((other) => other.id !== id),
    examples: examples.filter(({ classId }) => classId !== id),
  }))

/** Adds nothing to a class that has been removed while the picture was being read. */
export const addExample = (classId: string, { features, thumbnail }: Look): Edit =>
  inLesson(({ classes, examples }) =>
    classId === STRANGERS || classes.some(({ id }) => id === classId)
      ? { examples: [...examples, { id: newId(), classId, features, thumbnail }] }
      : {},
  )

export const removeExamples = (ids: readonly string[]): Edit =>
  inLesson(({ examples }) => ({ examples: examples.filter(({ id }) => !ids.includes(id)) }))

export const moveExamples = (ids: readonly string[], classId: string): Edit =>
  inLesson(({ examples }) => ({
    examples: examples.map((example) => (ids.includes(example.id) ? { ...example, classId } : example)),
  }))

export const setThreshold =
  (threshold: number): Edit =>
  (project) => ({ ...project, threshold })

/** Gives up any threshold that was set by hand, for one that is fitted to these aims. */
export const fitThreshold =
  (aims: Aims): Edit =>
  (project) => ({ ...inLesson(() => ({ aims }))(project), threshold: undefined })
