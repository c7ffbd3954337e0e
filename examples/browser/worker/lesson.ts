// From a lesson to its classifier, and from a saved classifier back to a lesson.
import { calibrate, enrol, listExamples, toRows, unwrap, withId } from 'meta-evidential-transformer'
import type { Aims, Classifier, Tensor } from 'meta-evidential-transformer'
import { examplesOf, newId, STRANGERS, type Lesson } from '../project.js'

/** Enrols features, not pictures, so it is quick enough to do afresh after every edit. */
export const classifierOf = async (lesson: Lesson, base: Classifier): Promise<Classifier> => {
  if (lesson.isAsSaved) return base
  const classes = lesson.classes.filter(({ id }) => examplesOf(lesson, id).length > 0)
  const examples = classes.map(
    ({ id, name }) => [name, examplesOf(lesson, id).map(({ id, features }) => withId(id, features))] as const,
  )
  const enrolled = unwrap(await enrol(examples, { model: base.model, metric: base.metric, ...lesson.aims }))

  const known = classes.flatMap(({ name, heldOut }) => (heldOut?.length ? [[name, heldOut] as const] : []))
  const unknown = examplesOf(lesson, STRANGERS).map(({ features }) => features)
  if (classes.length === 0 || known.length + unknown.length === 0) return enrolled
  const perClass = base.perClass && enrolled.aim === undefined
  const calibrated = await calibrate(enrolled, { unknown, ...(known.length > 0 && { known, perClass }) })
  // Removing classes can leave too few held-out examples to go by.
  const isShort = calibrated._tag === 'Left' && calibrated.left._tag === 'TooFewExamples'
  return unwrap(isShort ? await calibrate(enrolled, { unknown }) : calibrated)
}

const aimsOf = ({ aim = 'keep', keep, reject }: Classifier): Aims =>
  ({ keep: { keep }, reject: { reject }, both: { keep, reject }, balanced: { balanced: true } })[aim]

const rowsOf = (matrix?: Tensor): Float32Array[] => (matrix ? toRows(matrix) : []).map((row) => Float32Array.from(row))

export const lessonOf = (saved: Classifier): Lesson => {
  const classIds = new Map(saved.classes.map((name) => [name, newId()]))
  const heldOut = new Map(saved.heldOut?.known.map(({ label, features }) => [label, features]))
  return {
    classes: Array.from(classIds, ([name, id]) => ({ id, name, heldOut: rowsOf(heldOut.get(name)) })),
    examples: [
      ...listExamples(saved).map(({ id, label, features }) => ({
        id,
        classId: classIds.get(label) as string,
        features: Float32Array.from(features),
      })),
      ...rowsOf(saved.heldOut?.unknown).map((features) => ({ id: newId(), classId: STRANGERS, features })),
    ],
    aims: aimsOf(saved),
    isAsSaved: true,
  }
}
