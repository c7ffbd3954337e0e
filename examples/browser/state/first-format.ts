// Reads what the first release stored: one value, in which each example held its own features and thumbnail.
import { keyOf, type Class, type Example, type Lesson, type Picture, type Project } from '../project.js'
import type { History, Step } from './keeping.js'

interface OldProject extends Omit<Project, 'lesson' | 'batch'> {
  readonly lesson: Omit<Lesson, 'classes' | 'examples'> & {
    readonly classes: readonly (Omit<Class, 'heldOut'> & { readonly heldOut?: readonly Float32Array[] })[]
    readonly examples: readonly (Example & Picture)[]
  }
}

type OldStep = Omit<Step, 'id' | 'projects'> & { readonly projects: readonly OldProject[] }

export type OldHistory = Record<'past' | 'future', readonly OldStep[]> & Pick<OldStep, 'projects'>

export const fromFirstFormat = (old: OldHistory): { history: History; pictures: Map<string, Picture> } => {
  const pictures = new Map<string, Picture>()
  const projectOf = ({ lesson, ...project }: OldProject): Project => {
    const keep = (id: string, picture: Picture): string => {
      pictures.set(keyOf(project.modelKey, id), picture)
      return id
    }
    const examples = lesson.examples.map(({ id, classId, ...picture }) => ({ id: keep(id, picture), classId }))
    const classes = lesson.classes.map(({ id, name, heldOut }) => ({
      id,
      name,
      heldOut: heldOut?.map((features, at) => keep(`${id}-${at}`, { features })),
    }))
    return { ...project, lesson: { ...lesson, classes, examples }, batch: [] }
  }
  const [past, future] = (['past', 'future'] as const).map((side) =>
    old[side].map((step, at) => ({ ...step, id: side + at, projects: step.projects.map(projectOf) })),
  )
  return { history: { past, future, projects: old.projects.map(projectOf), models: {}, saves: 0 }, pictures }
}
