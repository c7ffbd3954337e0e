// The scores of known queries and of strangers that a threshold is set by, from held-out examples or from stand-ins.
import { largest } from '../core/collections.js'
import type { ValidationRecord } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { concatRows, rowOf, type Floats, type Tensor } from '../core/tensor.js'
import type { Enrolment } from './classifier.js'
import { oddShots } from './odd.js'
import { quantile, samplesNeeded } from './quantiles.js'
import { rowsOf, stretched } from './rows.js'
import { areSingleBursts, supportOf, without, type Shot, type Support } from './shots.js'
import { classFolds, shotFolds, spacingProbes, type Fold, type StandIn } from './stand-ins.js'
import { measure, observe, taskOf, wholeTask, withHead, type Measure, type Task } from './task.js'
import { inChunks, stage } from '../core/work.js'

/** A known example's measure, with the place of its own class. */
export interface KnownMeasure extends Measure {
  readonly n: number
}

/** All that was measured to set a threshold. */
export interface Rehearsal {
  readonly classes: readonly Support[]
  readonly odd: readonly Shot[]
  readonly evr?: number
  readonly ratio: number
  /** How the threshold for `keep` can be found, and the model's record if that is the way. */
  readonly source: 'held-out' | 'leave-one-out' | 'model' | 'margin' | 'spacing'
  readonly record?: ValidationRecord
  readonly known: readonly KnownMeasure[]
  /** The odd shots among the left-out examples. They count in a rate, and not in a threshold. */
  readonly outliers: readonly Measure[]
  /** With too few known examples, points that show how far known queries are taken to reach. */
  readonly probes: readonly Measure[]
  /** The unknown examples that were given. */
  readonly unknown: readonly Measure[]
  /** The classes' own shots as strangers, unless there are enough unknown examples. */
  readonly opponents: readonly Measure[]
}

/** With n left-out examples, `margin` accepts what lies up to this many times as far from its prototype as they did. */
const marginFor = (n: number): number => 1 + 1 / n

/** `spacing` accepts what lies within this share of the usual distance between neighbouring prototypes. */
export const SPACING_SHARE = 0.9

/** The most stand-ins of one kind. Each costs as much as a query. */
const standInLimit = ({ examples }: Enrolment<never>, share = 0.5): number =>
  Math.max(examples.length > 100 ? 200 : 1000, samplesNeeded(share))

/**
 * A query lies √(1 + 1/K) spreads from the mean of K shots, so a stand-in, which meets the mean of fewer, is drawn in by
 * the ratio. Two shots give the same distance twice; there the excess makes up for a sample that is half its size.
 */
const unbiased = (K: number, left: number): number => (left < 2 ? 1 : Math.sqrt((1 + 1 / K) / (1 + 1 / left)))

/**
 * A few classes show less of how near a stranger can come than all others would. So the nearer half of their scores is
 * stretched downwards, the more the fewer they are, by a rule that was fitted on validation classes.
 */
const widened = (opponents: readonly Measure[], N: number): Measure[] => {
  const middle = quantile(
    opponents.map(({ score }) => score),
    0.5,
  )
  const excess = Math.min(14 / (N - 1) ** 2, 2.5)
  return opponents.map((found) => ({ ...found, score: found.score - excess * Math.max(middle - found.score, 0) }))
}

type FittedFold = Fold & { readonly task: Task }

/** What `work` gives for each of some items, with the progress shared among them. */
const overEach = async <A, B>(
  items: readonly A[],
  watch: Watch,
  work: (item: A, watch: Watch) => Promise<B | B[]>,
): Promise<B[]> => {
  const part = (at: number): Watch => stage(watch, 100 * at, 100 * (at + 1), 100 * items.length)
  return (await inChunks(items.length, 1, { signal: watch.signal }, (at) => work(items[at], part(at)))).flat() as B[]
}

const firstRows = (standIns: readonly StandIn[]): Floats[] => standIns.map(({ shot }) => shot.rows[0])

/** Eq. (13) with the left-out examples as the task's queries. */
const leftOutEvr = async (enrolment: Enrolment<never>, folds: readonly FittedFold[], watch: Watch): Promise<number> => {
  const evidence = await overEach<FittedFold, Tensor>(folds, watch, ({ task, standIns }, part) =>
    observe(enrolment, task, firstRows(standIns), part, (ops, seen) => [ops.read(seen.evidence)]),
  )
  return withHead(enrolment, (ops, head) => ops.read(head.evr(ops.constant(concatRows(evidence)))).data[0])
}

/** The model's scores on its validation classes, for the fewest shots of any class. They hold for its own head alone. */
const recordOf = ({ model, metric }: Enrolment<never>, classes: readonly Support[]): ValidationRecord | undefined => {
  const fewest = -largest(classes.map(({ shots }) => -shots.length))
  return metric === undefined ? model.validation?.find(({ shots }) => shots === fewest) : undefined
}

/** Measures a classifier with at least one class. Whatever is scored played no part in what it is scored against. */
export const rehearse = async (enrolment: Enrolment<never>, watch: Watch): Promise<Rehearsal> => {
  const { examples, heldOut, keep, reject } = enrolment
  const classes = supportOf(enrolment)
  const odd = oddShots(classes)
  const sound = without(classes, odd)
  const fitted = async (fold: Fold, part: Watch): Promise<FittedFold> => ({
    ...fold,
    task: await taskOf(enrolment, fold.rest, part),
  })
  const folds = await overEach(
    areSingleBursts(classes) ? [] : shotFolds(sound, standInLimit(enrolment, keep)),
    stage(watch, 0, 25),
    fitted,
  )
  const leftOut = folds.reduce((total, { standIns }) => total + standIns.length, 0)
  // Where the shots are sampled, so are the odd ones.
  const oddSample = odd.slice(0, Math.round((odd.length * leftOut) / sound.flatMap(({ shots }) => shots).length))
  const places = new Map(examples.map(({ label }, n) => [label, n]))
  const held = (heldOut?.known ?? []).flatMap(({ label, features }) =>
    rowsOf(features).map((row) => ({ row, n: places.get(label) ?? -1 })),
  )

  const record = recordOf(enrolment, classes)
  const enough = (count: number): boolean => count >= samplesNeeded(keep)
  const fallback = record ? 'model' : leftOut > 0 ? 'margin' : 'spacing'
  const source = enough(held.length) ? 'held-out' : enough(leftOut + oddSample.length) ? 'leave-one-out' : fallback

  // A record's scores hold only at its own EVR, and one class has no variance to take an EVR from.
  const ownEvr = leftOut > 0 && classes.length > 1 && source !== 'model'
  const evr = ownEvr ? await leftOutEvr(enrolment, folds, stage(watch, 25, 35)) : record?.evr
  const ratio = evr === undefined ? 1 : withHead(enrolment, (ops, head) => ops.read(head.ratio(evr)).data[0])

  const measureWhole = async (rows: readonly Floats[], part: Watch): Promise<Measure[]> =>
    rows.length === 0 ? [] : measure(enrolment, await wholeTask(enrolment, { signal: watch.signal }), rows, ratio, part)
  const measureLeftOut = (factor: (K: number, left: number) => number, part: Watch): Promise<KnownMeasure[]> =>
    overEach<FittedFold, KnownMeasure>(folds, part, async ({ task, rest, standIns }, inner) => {
      const points = standIns.map(({ n, shot }) =>
        stretched(rowOf(task.raw, n), shot.rows[0], factor(sound[n].shots.length, rest[n].shots.length)),
      )
      return (await measure(enrolment, task, points, ratio, inner)).map((found, at) => ({
        ...found,
        n: standIns[at].n,
      }))
    })

  const known =
    source === 'held-out'
      ? (
          await measureWhole(
            held.map(({ row }) => row),
            stage(watch, 35, 60),
          )
        ).map((found, at) => ({ ...found, n: held[at].n }))
      : await measureLeftOut(source === 'leave-one-out' ? unbiased : () => 1, stage(watch, 35, 60))

  const oddRows = source === 'held-out' ? [] : oddSample.map(({ rows }) => rows[0])
  const outliers =
    oddRows.length > 0 ? await measure(enrolment, folds[0].task, oddRows, ratio, { signal: watch.signal }) : []

  // The fallbacks place points among the features and ask the head for their scores, so any sign or scale will do.
  const probe = async (part: Watch): Promise<Measure[]> =>
    leftOut > 0
      ? measureLeftOut(() => marginFor(leftOut), part)
      : measureWhole(
          spacingProbes(enrolment, await wholeTask(enrolment, { signal: watch.signal }), SPACING_SHARE),
          part,
        )
  const probes = source === fallback ? await probe(stage(watch, 60, 65)) : []

  const unknown = await measureWhole(heldOut?.unknown ? rowsOf(heldOut.unknown) : [], stage(watch, 65, 75))
  const needsOpponents = unknown.length < samplesNeeded(reject ?? 0.5)
  const opponents = await overEach<Fold, Measure>(
    needsOpponents ? classFolds(sound, standInLimit(enrolment, reject)) : [],
    stage(watch, 75, 100),
    async (fold, part) =>
      measure(enrolment, (await fitted(fold, { signal: watch.signal })).task, firstRows(fold.standIns), ratio, part),
  )
  return {
    classes,
    odd,
    evr,
    ratio,
    source,
    record,
    known,
    outliers,
    probes,
    unknown,
    opponents: widened(opponents, classes.length),
  }
}
