import type { Warning } from '../core/progress.js'
import { meanOf } from '../core/collections.js'
import type { Floats } from '../core/tensor.js'
import { SQUARED_DISTANCE_FLOOR } from '../equations/floors.js'
import { describeFlaw, isEmpty } from '../vision/pictures/flaws.js'
import type { Classifier, Enrolment, Group, ThresholdSource } from './classifier.js'
import type { Embedded } from './features.js'
import { listLabels, totalOf } from './groups.js'
import { samplesNeeded } from './quantiles.js'
import { compareRows, lengthOf, rowsOf } from './rows.js'
import type { Support } from './shots.js'

/** Features this many times longer or shorter than those enrolled were probably made in another way. */
const SCALE_TOLERANCE = 2

const lengthsOf = (groups: readonly Group[]): number[] =>
  groups.flatMap(({ features }) => rowsOf(features).map(lengthOf))

export const brief = (value: number): string => String(Number(value.toPrecision(3)))

export const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`

export const when = (
  condition: boolean,
  _tag: string,
  message: string,
  about?: Pick<Warning, 'ids' | 'labels'>,
): Warning[] => (condition ? [{ _tag, message, ...about }] : [])

/** How many rows of `b` are also in `a`. Both are sorted. */
const sharedRows = (a: readonly Floats[], b: readonly Floats[]): number => {
  let at = 0
  return b.filter((row) => {
    while (at < a.length && compareRows(a[at], row) < 0) at++
    return at < a.length && compareRows(a[at], row) === 0
  }).length
}

/** Every reason to doubt that the held-out examples stand for the queries to come. */
export const heldOutWarnings = ({ examples, heldOut, keep }: Enrolment<never>): Warning[] => {
  if (heldOut === undefined || heldOut.known.length === 0) return []
  const held = new Map(heldOut.known.map(({ label, features }) => [label, rowsOf(features)]))
  const enrolled = new Set(examples.map(({ label }) => label))
  const covered = examples.filter(({ label }) => held.get(label)?.length)
  const uncovered = [...enrolled].filter((label) => !held.get(label)?.length)
  const removed = [...held.keys()].filter((label) => !enrolled.has(label))
  const repeats = covered.map(({ label, features }) => sharedRows(rowsOf(features), held.get(label) ?? []))
  const repeated = repeats.reduce((total, count) => total + count, 0)
  const lengths = lengthsOf(heldOut.known)
  const scale = meanOf(lengths) / meanOf(lengthsOf(covered))
  return [
    ...when(
      uncovered.length > 0,
      'ClassMismatch',
      `the calibration has no held-out examples of ${listLabels(uncovered)}: calibrate again with every class`,
    ),
    ...when(
      removed.length > 0,
      'ClassMismatch',
      `the calibration was made with ${listLabels(removed)}, since removed: calibrate again`,
    ),
    ...when(
      lengths.length < samplesNeeded(keep),
      'TooFewHeldOut',
      `${lengths.length} held-out examples are left, but ${samplesNeeded(keep)} are needed, so they are not used`,
    ),
    ...when(repeated > 0, 'NotHeldOut', `${repeated} held-out examples are also enrolled, which lowers the threshold`),
    ...when(
      scale > SCALE_TOLERANCE || scale < 1 / SCALE_TOLERANCE,
      'ScaleMismatch',
      `the held-out features are ${brief(scale)} times as long as the enrolled ones: were both made in the same way?`,
    ),
  ]
}

const FALLBACKS: Partial<Record<ThresholdSource, string>> = {
  model: 'the one that the model measured on its own validation classes',
  margin: 'a margin over the largest leave-one-out score',
  spacing: 'only a share of the distance between prototypes: add a second example of each class',
}

export const thresholdWarnings = (
  { examples, keep }: Enrolment<never>,
  classes: readonly Support[],
  source: ThresholdSource,
  reach: number,
): Warning[] => {
  const labels = classes.filter(({ shots }) => shots.length === 1).map(({ n }) => examples[n].label)
  const [count, shots] = [totalOf(examples), classes.flatMap((support) => support.shots).length]
  return [
    ...when(
      shots <= count / 2,
      'NearCopies',
      `the ${count} examples are copies or near-copies of ${shots}, and count as so many: more varied ones would help`,
    ),
    ...when(
      source in FALLBACKS,
      'FallbackThreshold',
      `keeping ${percent(keep)} needs ${samplesNeeded(keep)} different examples in classes of two or more, ` +
        `so the threshold is ${FALLBACKS[source]}`,
    ),
    ...when(
      labels.length > 0 && (source === 'leave-one-out' || source === 'margin'),
      'SingleExample',
      `only one distinct example of ${listLabels(labels)}: the threshold comes from the other classes and may be too strict`,
      { labels },
    ),
    ...when(
      reach ** 2 < 100 * SQUARED_DISTANCE_FLOOR.float32,
      'TinyScale',
      `the examples lie within ${brief(reach)} of each other, too near for float32 to tell apart: scale the features up`,
    ),
  ]
}

const lengthRanges = new WeakMap<readonly Group[], readonly [number, number]>()

const lengthRange = (examples: readonly Group[]): readonly [number, number] => {
  const range =
    lengthRanges.get(examples) ??
    lengthsOf(examples).reduce<[number, number]>(
      ([low, high], x) => [Math.min(low, x), Math.max(high, x)],
      [Infinity, 0],
    )
  lengthRanges.set(examples, range)
  return range
}

/** Warns of a flawed picture, or of a query that lies beyond every known example and is much longer or shorter than all. */
export const queryWarnings = (
  { examples, reach }: Classifier<never>,
  { features, flaw }: Embedded,
  distance: number,
): Warning[] => {
  if (flaw)
    return [{ _tag: isEmpty(flaw) ? 'BlankPicture' : 'UnlikePictures', message: `the picture ${describeFlaw(flaw)}` }]
  if (distance <= reach) return []
  const [[shortest, longest], length] = [lengthRange(examples), lengthOf(features)]
  return when(
    length > longest * SCALE_TOLERANCE || length < shortest / SCALE_TOLERANCE,
    'ScaleMismatch',
    `the query's features have length ${brief(length)}, but the enrolled ones ${brief(shortest)} to ${brief(longest)}`,
  )
}
