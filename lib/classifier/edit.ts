// Each edit gives the classifier that enrolling the result would give. None needs the backbone.
import { fail } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import type { Classifier, Edited, Example } from './classifier.js'
import { isLabel, listLabels, relabelled } from './examples.js'
import { refit } from './fit.js'
import { describe } from './inputs.js'

type Ids = string | readonly string[]

/** Every example, class by class, and then the counter-examples. The features are to read, and not to change. */
export const listExamples = (classifier: Classifier<never>): Example[] => [...classifier.examples]

export const checkEnrolled = (of: Classifier<never>, labels: readonly (string | null)[], field: string): void => {
  const enrolled = new Set<string | null>(of.classes)
  const strangers = [...new Set(labels)].filter((label) => !enrolled.has(label))
  if (strangers.length > 0) fail('NoSuchClass', `the classifier has no class ${listLabels(strangers)}`, { field })
}

/** Whether an example has one of some ids, each of which some example must have. */
const having = ({ examples }: Classifier<never>, id: Ids): ((example: Example) => boolean) => {
  const [wanted, found] = [new Set([id].flat()), new Set(examples.map((example) => example.id))]
  const missing = [...wanted].filter((own) => !found.has(own))
  if (missing.length > 0) fail('NoSuchExample', `the classifier has no example ${listLabels(missing)}`, { field: 'id' })
  return (example) => wanted.has(example.id)
}

export const removeClass = async <I>(before: Classifier<I>, label: string, watch: Watch = {}): Edited<I> => {
  checkEnrolled(before, [label], 'label')
  return refit(before, { examples: before.examples.filter((example) => example.label !== label) }, watch)
}

export const removeExample = async <I>(before: Classifier<I>, id: Ids, watch: Watch = {}): Edited<I> => {
  const isChosen = having(before, id)
  return refit(before, { examples: before.examples.filter((example) => !isChosen(example)) }, watch)
}

export const moveExample = async <I>(
  before: Classifier<I>,
  id: Ids,
  to: string | null,
  watch: Watch = {},
): Edited<I> =>
  isLabel(to)
    ? refit(before, { examples: relabelled(before.examples, having(before, id), to) }, watch)
    : fail('BadExamples', `label is ${describe(to)}, not a string`, { field: 'label' })

export const renameClass = async <I>(before: Classifier<I>, from: string, to: string, watch: Watch = {}): Edited<I> => {
  checkEnrolled(before, [from], 'from')
  if (typeof to !== 'string') fail('BadExamples', `to is ${describe(to)}, not a string`, { field: 'to' })
  const taken = `there is a class ${listLabels([to])} already: to merge the two, move the examples`
  if (to !== from && before.classes.includes(to)) fail('SameClass', taken, { field: 'to' })
  const renamed = (all: readonly Example[]): Example[] => relabelled(all, ({ label }) => label === from, to)
  return refit(before, { examples: renamed(before.examples), heldOut: renamed(before.heldOut) }, watch)
}
