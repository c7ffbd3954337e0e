import { largest } from '../core/collections.js'
import type { ValidationRecord } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { concatRows, rowOf, type Floats, type Tensor } from '../core/tensor.js'
import type { Classifier, Enrolment, Fit, Threshold, ThresholdSource } from './classifier.js'
import { countOf, rowsOf } from './groups.js'
import { conformalQuantile, quantile, samplesNeeded } from './quantiles.js'
import { foldsOf, prototypesWithout, spacingProbes, stretched, type Fold } from './stand-ins.js'
import { measure, observe, prototypesOf, withHead, type Measure, type Scorer, type WithRaw } from './task.js'
import { heldOutWarnings, thresholdWarnings } from './warnings.js'
import { inChunks, stage, stopIfAborted } from './work.js'

/** With n left-out examples, `margin` accepts what lies up to this many times as far from its prototype as they did. */
const marginFor = (n: number): number => 1 + 1 / n

/** `spacing` accepts what lies within this share of the usual distance between neighbouring prototypes. */
const SPACING_SHARE = 0.9

/** A query is far when it lies this many times farther from every prototype than any known example did. */
const FAR_FACTOR = 2

/** The most examples to leave out. Each costs as much as a query, which for a trained head grows as N². */
const standInLimit = ({ examples, keep }: Enrolment<never>): number =>
  Math.max(examples.length > 100 ? 200 : 1000, samplesNeeded(keep))

type Visit<A> = (P: WithRaw<Tensor>, rows: readonly Floats[], fold: Fold, watch: Watch) => Promise<A[]>

/** Visits each fold's examples with the prototypes that were made without them. */
const overFolds = async <A>(
  scorer: Scorer,
  P: WithRaw<Tensor>,
  folds: readonly Fold[],
  watch: Watch,
  visit: Visit<A>,
): Promise<A[]> => {
  const results = await inChunks(folds.length, 1, { signal: watch.signal }, (at) => {
    const rows = folds[at].map(({ row }) => row)
    const part = stage(watch, 100 * at, 100 * (at + 1), 100 * folds.length)
    return visit(prototypesWithout(scorer, P, folds[at]), rows, folds[at], part)
  })
  return results.flat()
}

/** Eq. (13) with the left-out examples as the task's queries. */
const leftOutEvr = async (
  scorer: Scorer,
  P: WithRaw<Tensor>,
  folds: readonly Fold[],
  watch: Watch,
): Promise<number> => {
  const evidence = await overFolds(scorer, P, folds, watch, (without, rows, _, part) =>
    observe(scorer, without, rows, part, (ops, sight) => [ops.read(sight.evidence)]),
  )
  return withHead(scorer, (ops, head) => ops.read(head.evr(ops.constant(concatRows(evidence)))).data[0])
}

const validationRecord = ({ model, examples }: Scorer): ValidationRecord | undefined => {
  const fewest = -largest(examples.map((group) => -countOf(group)))
  return model.validation?.find(({ shots }) => shots === fewest)
}

const scoresOf = (measures: readonly Measure[]): number[] => measures.map(({ score }) => score)

/** A threshold's value, with the known examples behind it and the points that show how far known queries reach. */
interface Basis {
  readonly source: ThresholdSource
  readonly value: number
  readonly known: readonly Measure[]
  readonly reached: readonly Measure[]
}

const NOTHING_FITTED: Fit = {
  threshold: { value: 0, source: 'none', guaranteed: false, samples: 0 },
  ratio: 1,
  reach: 0,
  farLimit: 0,
  warnings: [],
}

const fitClasses = async (enrolment: Enrolment<never>, watch: Watch, manual?: number): Promise<Fit> => {
  const { examples, heldOut, keep } = enrolment
  const P = await prototypesOf(enrolment, stage(watch, 0, 20))
  const folds = foldsOf(enrolment, standInLimit(enrolment))
  const heldOutRows = heldOut?.known.flatMap(({ features }) => rowsOf(features)) ?? []
  const enough = (count: number): boolean => count >= samplesNeeded(keep)
  const conformal = enough(heldOutRows.length) || enough(folds.flat().length)

  // A record's scores hold only at its own EVR, and one class has no variance to take an EVR from.
  const record = validationRecord(enrolment)
  const ownEvr = folds.length > 0 && examples.length > 1 && (conformal || record === undefined)
  const evr = ownEvr ? await leftOutEvr(enrolment, P, folds, stage(watch, 20, 35)) : record?.evr
  const ratio = evr === undefined ? 1 : withHead(enrolment, (ops, head) => ops.read(head.ratio(evr)).data[0])

  const measureLeftOut = (factor: number, part: Watch): Promise<Measure[]> =>
    overFolds(enrolment, P, folds, part, (without, rows, fold, inner) => {
      const points = factor === 1 ? rows : fold.map(({ n, row }) => stretched(rowOf(without.raw, n), row, factor))
      return measure(enrolment, without, points, ratio, inner)
    })

  const basis = async (): Promise<Basis> => {
    const isHeldOut = enough(heldOutRows.length)
    const known = await (isHeldOut
      ? measure(enrolment, P, heldOutRows, ratio, stage(watch, 35, 80))
      : measureLeftOut(1, stage(watch, 35, 80)))
    if (conformal) {
      const value = conformalQuantile(scoresOf(known), keep)
      return { source: isHeldOut ? 'held-out' : 'leave-one-out', value, known, reached: known }
    }
    // The fallbacks place points among the features and ask the head for their scores, so any sign or scale will do.
    const part = stage(watch, 80, 90)
    const probes = await (known.length > 0
      ? measureLeftOut(marginFor(known.length), part)
      : measure(enrolment, P, await spacingProbes(enrolment, P, SPACING_SHARE, { signal: watch.signal }), ratio, part))
    const reached = [...known, ...probes]
    if (record !== undefined) return { source: 'model', value: quantile(record.scores, keep), known, reached }
    return known.length > 0
      ? { source: 'margin', value: largest(scoresOf(reached)), known, reached }
      : { source: 'spacing', value: quantile(scoresOf(reached), 0.5), known, reached }
  }

  const { known, reached, ...fitted } = await basis()
  const { source, value } = manual === undefined ? fitted : { source: 'manual' as const, value: manual }
  const reach = largest(reached.map(({ distance }) => distance))
  const farLimit = FAR_FACTOR * reach
  const accepted = (measures: readonly Measure[]): number =>
    measures.filter(({ score, distance }) => score <= value && distance <= farLimit).length / measures.length
  const unknown =
    heldOut?.unknown && (await measure(enrolment, P, rowsOf(heldOut.unknown), ratio, stage(watch, 90, 100)))
  const doubts = heldOutWarnings(enrolment)
  const threshold: Threshold = {
    value,
    source,
    guaranteed: source === 'held-out' && doubts.length === 0,
    samples: known.length,
    ...(known.length > 0 && { knownKept: accepted(known) }),
    ...(unknown && { unknownSamples: unknown.length, unknownAccepted: accepted(unknown) }),
  }
  const warnings = [...doubts, ...thresholdWarnings(enrolment, source, reach)]
  return { threshold, ...(evr !== undefined && { evr }), ratio, reach, farLimit, warnings }
}

/** The classifier of an enrolment. It depends on that and on any `manual` threshold, not on the calls that led to it. */
export const fit = async <I>(
  { model, keep, examples, heldOut, runtime }: Enrolment<I>,
  watch: Watch,
  manual?: number,
): Promise<Classifier<I>> => {
  stopIfAborted(watch)
  const enrolment = { model, keep, examples, ...(heldOut && { heldOut }), runtime }
  const fitted = examples.length === 0 ? NOTHING_FITTED : await fitClasses(enrolment, watch, manual)
  watch.onProgress?.(100, 100)
  return { ...enrolment, ...fitted, classes: examples.map(({ label }) => label) }
}
