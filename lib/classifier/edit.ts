// Each edit gives the classifier that enrolling the result would give. None needs the backbone.
import { fail } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import { sliceRows } from '../core/tensor.js'
import type { Classifier, Group } from './classifier.js'
import { fit, refit } from './fit.js'
import { countOf, identified, listLabels, membersOf, withMembers, type Member } from './groups.js'
import { describe } from './inputs.js'

export const checkEnrolled = ({ classes }: Classifier<never>, labels: readonly string[], field: string): void => {
  const enrolled = new Set(classes)
  const strangers = [...new Set(labels)].filter((label) => !enrolled.has(label))
  if (strangers.length > 0) fail('NoSuchClass', `the classifier has no class ${listLabels(strangers)}`, { field })
}

const checkLabel = (label: string, field: string): string =>
  typeof label === 'string' ? label : fail('BadExamples', `${field} is ${describe(label)}, not a string`, { field })

/** The classifier of these groups. A class that is gone takes its held-out examples with it. */
const withGroups = <I>(classifier: Classifier<I>, examples: readonly Group[], watch: Watch): Promise<Classifier<I>> => {
  const { heldOut } = classifier
  const labels = new Set(examples.map(({ label }) => label))
  // The label stays, with no rows, to show that the calibration was made for other classes.
  const known = heldOut?.known.map((group) =>
    labels.has(group.label) ? group : { ...group, features: sliceRows(group.features, 0, 0) },
  )
  return refit(
    classifier,
    { examples, heldOut: known && examples.length > 0 ? { ...heldOut, known } : undefined },
    watch,
  )
}

/** A classifier without one class and its examples, held-out ones included. The threshold is fitted again. */
export const removeClass = async <I>(
  classifier: Classifier<I>,
  label: string,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  checkEnrolled(classifier, [label], 'label')
  return withGroups(
    classifier,
    classifier.examples.filter((group) => group.label !== label),
    watch,
  )
}

/** The examples with some ids, and the groups without them. */
const takenOut = (
  { examples }: Classifier<never>,
  id: string | readonly string[],
): { taken: Member[]; rest: readonly Group[] } => {
  const [groups, wanted] = [identified(examples), new Set<string | undefined>([id].flat())]
  const touched = new Set(groups.filter(({ ids }) => ids?.some((own) => wanted.has(own))))
  const members = [...touched].flatMap(membersOf)
  const found = new Set(members.map((member) => member.id))
  const missing = [id].flat().filter((own) => !found.has(own))
  if (missing.length > 0) fail('NoSuchExample', `the classifier has no example ${listLabels(missing)}`, { field: 'id' })
  return {
    taken: members.filter((member) => wanted.has(member.id)),
    rest: withMembers(
      groups.filter((group) => !touched.has(group)),
      members.filter((member) => !wanted.has(member.id)),
    ),
  }
}

/** A classifier without the example that has this id, or without several. A class goes with its last example. */
export const removeExample = async <I>(
  classifier: Classifier<I>,
  id: string | readonly string[],
  watch: Watch = {},
): Promise<Classifier<I>> => withGroups(classifier, takenOut(classifier, id).rest, watch)

const relabelled = (members: readonly Member[], label: string): Member[] =>
  members.map((member) => ({ ...member, label }))

/** A classifier in which an example, or several, belongs to another class, old or new. */
export const moveExample = async <I>(
  classifier: Classifier<I>,
  id: string | readonly string[],
  label: string,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  const { taken, rest } = takenOut(classifier, id)
  return withGroups(classifier, withMembers(rest, relabelled(taken, checkLabel(label, 'label'))), watch)
}

/** A classifier in which a class has a name that no other has. A threshold that was set by hand stays. */
export const renameClass = async <I>(
  classifier: Classifier<I>,
  from: string,
  to: string,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  const { classes, examples, heldOut, threshold } = classifier
  checkEnrolled(classifier, [from], 'from')
  if (checkLabel(to, 'to') !== from && classes.includes(to)) {
    fail('SameClass', `there is a class ${listLabels([to])} already: to merge the two, move the examples`, {
      field: 'to',
    })
  }
  const renamed = (groups: readonly Group[]): readonly Group[] =>
    withMembers(
      groups.filter((group) => group.label !== from || countOf(group) === 0),
      relabelled(groups.filter(({ label }) => label === from).flatMap(membersOf), to),
    )
  const enrolment = {
    ...classifier,
    examples: renamed(examples),
    heldOut: heldOut && { ...heldOut, known: renamed(heldOut.known) },
  }
  return fit(enrolment, watch, threshold.source === 'manual' ? threshold.value : undefined)
}
