// What a user could mend.
import { meanOf, quantilesOf } from '../core/collections.js'
import type { Warning } from '../core/progress.js'
import { dot, lengthOf, spreadOver } from '../core/rows.js'
import { SQUARED_DISTANCE_FLOOR } from '../equations/floors.js'
import { describeFlaw, flawWarnings, isEmpty } from '../vision/pictures/flaws.js'
import type { Aims, Classifier, Enrolment, Example, Rates } from './classifier.js'
import { classesOf, groupedBy, listLabels } from './examples.js'
import type { Embedded } from './features.js'
import type { Rehearsal, Trial, Trials } from './rehearsal.js'
import { DEFAULT_KEEP, samplesNeeded } from './threshold.js'

const brief = (value: number): string => String(Number(value.toPrecision(3)))

export const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`

const when = (condition: boolean, _tag: string, message: string, about?: Pick<Warning, 'ids' | 'labels'>): Warning[] =>
  condition ? [{ _tag, message, ...about }] : []

/** Right examples are often a little odd, so only those that lie this many times as far out as is usual are named. */
const ODD_ENOUGH = 2.15

/** Two classes are confused when at least this many of their known examples, and this share, are taken for the other. */
const CONFUSION = { count: 2, share: 0.25, mostPairs: 5 }

const confusions = (classes: readonly string[], trials: readonly Trial[]): Warning[] => {
  const tried = groupedBy(trials, ({ label }) => label)
  const mistakes = trials.filter(({ label, nearest }) => label !== classes[nearest])
  const pairs = groupedBy(mistakes, ({ label, nearest }) => JSON.stringify([label, classes[nearest]].sort()))
  const tallies = Array.from(pairs, ([pair, { length: count }]) => {
    const labels = JSON.parse(pair) as string[]
    return { labels, count, of: labels.flatMap((label) => tried.get(label) ?? []).length }
  })
  return tallies
    .filter(({ count, of }) => count >= CONFUSION.count && count >= CONFUSION.share * of)
    .sort((a, b) => b.count / b.of - a.count / a.of)
    .slice(0, CONFUSION.mostPairs)
    .map(({ labels, count, of }) => {
      const pair = labels.map((label) => JSON.stringify(label)).join(' and ')
      const message = `${pair} are confused: ${count} of their ${of} examples are taken for the other`
      return { _tag: 'ConfusedClasses', message, labels }
    })
}

/** The warnings that a threshold set by hand puts an end to. */
export const AIM_TAGS = ['AimNotMet', 'FewKept', 'TooFewUnknown', 'SharedThreshold', 'ClassMismatch', 'TooFewHeldOut']

export const exampleWarnings = ({ examples, metric }: Enrolment<never>, rehearsal: Rehearsal): Warning[] => {
  const { known, reach, isSeen } = rehearsal
  const odd = [...rehearsal.odd].flatMap(([shot, excess]) => (excess > ODD_ENOUGH ? shot : []))
  const [ids, labels] = [odd.map(({ id }) => id), classesOf(odd)]
  const taught = examples.some(({ flaw }) => flaw) ? examples.filter(({ label }) => label !== null) : []
  const unlike = `${ids.length} ${ids.length > 1 ? 'examples are' : 'example is'} unlike the rest of ${listLabels(labels)}`
  const isTiny = metric === 'euclidean' && reach ** 2 < 100 * SQUARED_DISTANCE_FLOOR.float32
  const tiny = `the examples lie within ${brief(reach)}, too near for float32: scale the features up`
  const seen = 'the model was trained on these examples, so they cannot measure it: give held-out examples'
  const [flaws, names] = [taught.map(({ flaw }) => flaw), taught.map(({ id }) => `the example ${JSON.stringify(id)}`)]
  return [
    ...when(isSeen, 'SeenInTraining', seen),
    ...flawWarnings(flaws, names),
    ...when(ids.length > 0, 'OddExample', `${unlike}: check ${listLabels(ids)}`, { ids, labels }),
    ...confusions(classesOf(examples), known.trials),
    ...when(isTiny, 'TinyScale', tiny),
  ]
}

/** Features this many times longer or shorter than those enrolled were probably made in another way. */
const SCALE_TOLERANCE = 2

const lengthsOf = (examples: readonly Example[]): number[] => examples.map(({ features }) => lengthOf(features))

/** Every reason to doubt that the held-out examples stand for the queries to come. */
export const heldOutDoubts = ({ examples, heldOut, aims }: Enrolment<never>, { source, trials }: Trials): Warning[] => {
  const tooFew = `fewer than ${samplesNeeded(aims.keep ?? DEFAULT_KEEP)} held-out examples are left that are not enrolled`
  if (source !== 'held-out') return when(heldOut.length > 0, 'TooFewHeldOut', `${tooFew}, so they are not used`)
  const covered = new Set<string | null>(classesOf(trials))
  const labels = classesOf(examples).filter((label) => !covered.has(label))
  const enrolled = groupedBy(examples, ({ label }) => label)
  const [held, usual] = [groupedBy(trials, ({ label }) => label), enrolled].map((groups) =>
    meanOf([...covered].map((label) => meanOf(lengthsOf(groups.get(label) ?? [])))),
  )
  const scale = held / usual
  const lacking = `there are no held-out examples of ${listLabels(labels)}: calibrate again with every class`
  const unlike = `the held-out features are ${brief(scale)} times as long as the enrolled ones: were both made alike?`
  return [
    ...when(labels.length > 0, 'ClassMismatch', lacking, { labels }),
    ...when(scale > SCALE_TOLERANCE || scale < 1 / SCALE_TOLERANCE, 'ScaleMismatch', unlike),
  ]
}

/** `shared` are the classes that were to have a threshold of their own, and have none. */
type Result = Readonly<{ isMet: boolean; shared: readonly string[]; rates: Rates }>

export const aimWarnings = ({ keep, reject }: Aims, { strangers, support }: Rehearsal, result: Result): Warning[] => {
  const [{ isMet, shared, rates }, given] = [result, support.opponents.flat().length]
  const [needed, kept] = [samplesNeeded(reject ?? 0), rates.kept ?? 1]
  const unmet =
    keep !== undefined && reject !== undefined && strangers.trials.length > 0
      ? `no threshold both keeps ${percent(keep)} and rejects ${percent(reject)}, so this one is set for rejecting`
      : 'so few classes cannot show how near strangers come: give counter-examples'
  const few = `a guarantee for rejecting needs ${needed} counter-examples, but there are ${given}`
  const own = `a threshold of its own needs ${samplesNeeded(keep ?? DEFAULT_KEEP)} held-out examples nearest to a class`
  const costly = `rejecting so many strangers keeps only ${Math.round(100 * kept)}% of known queries`
  return [
    ...when(!isMet, 'AimNotMet', unmet),
    ...when(given > 0 && given < needed, 'TooFewUnknown', few),
    ...when(shared.length > 0, 'SharedThreshold', `${own}: ${listLabels(shared)} lack them`, { labels: shared }),
    ...when(reject !== undefined && kept < 0.5, 'FewKept', costly),
  ]
}

const lengthsIn = new WeakMap<readonly Example[], (share: number) => number>()

/** Warns of a flawed picture, or of a query that is much longer or shorter than all examples, but points as one does. */
export const queryWarnings = ({ examples, reach }: Classifier<never>, query: Embedded, distance: number): Warning[] => {
  const { features: q, flaw } = query
  if (flaw) return when(true, isEmpty(flaw) ? 'BlankPicture' : 'UnlikePictures', `the picture ${describeFlaw(flaw)}`)
  if (distance <= reach) return []
  const lengths = lengthsIn.get(examples) ?? quantilesOf(lengthsOf(examples))
  lengthsIn.set(examples, lengths)
  const [shortest, longest, length] = [lengths(0), lengths(1), lengthOf(q)]
  if (length <= longest * SCALE_TOLERANCE && length >= shortest / SCALE_TOLERANCE) return []
  // At an example's own length, the query would lie √(2 (x·x − ‖x‖ x·q / ‖q‖)) from it.
  const isAlong = ({ features: x }: Example): boolean =>
    2 * (dot(x, x) - (lengthOf(x) * dot(x, q)) / length) <= reach ** 2
  const message = `the query's features have length ${brief(length)}, but the enrolled ones ${brief(shortest)} to ${brief(longest)}`
  return when(spreadOver(examples, 256).some(isAlong), 'ScaleMismatch', message)
}
