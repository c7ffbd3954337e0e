// Each edit gives the classifier that enrolling the result would give. None needs the backbone.
import { fail } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import type { Classifier, Example } from './classifier.js'
import { isLabel, listLabels } from './examples.js'
import { refit } from './fit.js'
import { describe } from './inputs.js'

/** Every example, class by class, and then the counter-examples. The features are to read, and not to change. */
export const listExamples = (classifier: Classifier<never>): Example[] => [...classifier.examples]

export const checkEnrolled = (
  { classes }: Classifier<never>,
  labels: readonly (string | null)[],
  field: string,
): void => {
  const enrolled = new Set<string | null>(classes)
  const strangers = [...new Set(labels)].filter((label) => !enrolled.has(label))
  if (strangers.length > 0) fail('NoSuchClass', `the classifier has no class ${listLabels(strangers)}`, { field })
}

const refuseLabel = (label: unknown, field: string): never =>
  fail('BadExamples', `${field} is ${describe(label)}, not a string`, { field })

/** Whether an example has one of some ids, each of which some example must have. */
const having = ({ examples }: Classifier<never>, id: string | readonly string[]): ((example: Example) => boolean) => {
  const [wanted, found] = [new Set([id].flat()), new Set(examples.map((example) => example.id))]
  const missing = [...wanted].filter((own) => !found.has(own))
  if (missing.length > 0) fail('NoSuchExample', `the classifier has no example ${listLabels(missing)}`, { field: 'id' })
  return (example) => wanted.has(example.id)
}

const relabelled = (
  all: readonly Example[],
  isChosen: (example: Example) => boolean,
  label: string | null,
): Example[] => all.map((example) => (isChosen(example) ? { ...example, label } : example))

export const removeClass = async <I>(
  classifier: Classifier<I>,
  label: string,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  checkEnrolled(classifier, [label], 'label')
  return refit(classifier, { examples: classifier.examples.filter((example) => example.label !== label) }, watch)
}

export const removeExample = async <I>(
  classifier: Classifier<I>,
  id: string | readonly string[],
  watch: Watch = {},
): Promise<Classifier<I>> => {
  const isChosen = having(classifier, id)
  return refit(classifier, { examples: classifier.examples.filter((example) => !isChosen(example)) }, watch)
}

export const moveExample = async <I>(
  classifier: Classifier<I>,
  id: string | readonly string[],
  label: string | null,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  if (!isLabel(label)) refuseLabel(label, 'label')
  return refit(classifier, { examples: relabelled(classifier.examples, having(classifier, id), label) }, watch)
}

export const renameClass = async <I>(
  classifier: Classifier<I>,
  from: string,
  to: string,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  checkEnrolled(classifier, [from], 'from')
  if (typeof to !== 'string') refuseLabel(to, 'to')
  const taken = `there is a class ${listLabels([to])} already: to merge the two, move the examples`
  if (to !== from && classifier.classes.includes(to)) fail('SameClass', taken, { field: 'to' })
  const renamed = (all: readonly Example[]): Example[] => relabelled(all, ({ label }) => label === from, to)
  return refit(classifier, { examples: renamed(classifier.examples), heldOut: renamed(classifier.heldOut) }, watch)
}
