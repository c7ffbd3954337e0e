// From a lesson to its classifier, and from a saved classifier back to a lesson.
import { addExamples, calibrate, listExamples, removeExample, withId } from 'meta-evidential-transformer'
import type { Classifier } from 'meta-evidential-transformer'
import { examplesOf, newId, STRANGERS, type Lesson } from '../project.js'
import { plainly } from './plain.js'

export type Features = ReadonlyMap<string, Float32Array>

/** Enrols features, not pictures, so it is quick enough to do afresh after every edit. */
export const classifierOf = async (lesson: Lesson, features: Features, base: Classifier): Promise<Classifier> => {
  if (lesson.isAsSaved) return base
  const featuresOf = (id: string): Float32Array => features.get(id) as Float32Array
  const classes = lesson.classes.filter(({ id }) => examplesOf(lesson, id).length > 0)
  const examples = [...classes, STRANGERS].flatMap(({ id, name }) =>
    examplesOf(lesson, id).map((own) => [id === STRANGERS.id ? null : name, [withId(own, featuresOf(own))]] as const),
  )
  // The base has the project's model, its score and its aims.
  const before = listExamples(base).map(({ id }) => id)
  const empty = before.length > 0 ? plainly(await removeExample(base, before)) : base
  if (classes.length === 0) return empty
  const enrolled = plainly(await addExamples(empty, examples))

  const known = classes.flatMap(({ name, heldOut }) =>
    heldOut?.length ? [[name, heldOut.map(featuresOf)] as const] : [],
  )
  const isFitted = known.length + Object.keys(lesson.aims).length === 0 && enrolled.threshold.source !== 'manual'
  if (isFitted) return enrolled
  const calibrated = await calibrate(enrolled, { ...lesson.aims, ...(known.length > 0 && { known }) })
  // Removing classes can leave too few held-out examples to go by.
  const isShort = calibrated._tag === 'Left' && calibrated.left._tag === 'TooFewExamples'
  return plainly(isShort ? await calibrate(enrolled, lesson.aims) : calibrated)
}

export const lessonOf = (saved: Classifier): { readonly lesson: Lesson; readonly features: Features } => {
  const features = new Map<string, Float32Array>()
  const keep = (row: ArrayLike<number>, id = newId()): string => {
    features.set(id, Float32Array.from(row))
    return id
  }
  const classes = saved.classes.map((name) => {
    const heldOut = saved.heldOut.filter(({ label }) => label === name)
    return { id: newId(), name, heldOut: heldOut.map(({ features }) => keep(features)) }
  })
  const examples = listExamples(saved).map(({ id, label, features }) => ({
    id: keep(features, id),
    classId: (classes.find(({ name }) => name === label) ?? STRANGERS).id,
  }))
  return { lesson: { classes, examples, aims: {}, isAsSaved: true }, features }
}
