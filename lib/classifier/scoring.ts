// From a fitted score to what decides each query.
import { squaredDistancesOn } from '../compute/pairs.js'
import type { Watch } from '../core/progress.js'
import { stack } from '../core/rows.js'
import { rowOf, type Floats } from '../core/tensor.js'
import { inChunks } from '../core/work.js'
import type { Classifier, Decision } from './classifier.js'
import { nearestAmong } from './neighbours.js'
import { adaptiveScorer as adaptive } from './scorers/adaptive.js'
import { cosine } from './scorers/cosine.js'
import { euclidean } from './scorers/euclidean.js'
import { evidential } from './scorers/evidential.js'
import { head } from './scorers/head.js'
import { meansOf, type Fitted, type Scorer, type Setup, type Support } from './scorers/scorer.js'

const SCORERS = { evidential, adaptive, cosine, euclidean, head }

export const scorerOf = ({ metric }: Pick<Classifier, 'metric'>): Scorer => SCORERS[metric ?? 'head']

export const isCalibrated = (setup: Pick<Classifier, 'metric'>): boolean => scorerOf(setup).likeliest !== undefined

export interface Measure {
  readonly score: number
  readonly nearest: number
  readonly evidence: Floats
  /** From the raw features to the nearest raw prototype. */
  readonly distance: number
  /** Whether a counter-example is nearer than every example, if the score has not weighed that itself. */
  readonly isOpposed: boolean
}

export interface Judge extends Pick<Fitted, 'name' | 'attention'> {
  readonly measure: (rows: readonly Floats[], watch: Watch) => Promise<Measure[]>
}

/** So few keep memory level and the event loop turning, whatever the count of queries. */
const QUERIES_AT_ONCE = 128

/** Fits the score to a support, and to nothing else. */
export const judgeOf = async (setup: Setup, support: Support, { signal }: Watch): Promise<Judge> => {
  const { score, queriesAtOnce = Infinity, ...fitted } = await scorerOf(setup).fit(setup, support, { signal })
  const P = await meansOf(support, { signal })
  const opponents = isCalibrated(setup) ? [] : support.opponents.flat()
  const nearestTo = opponents.length > 0 && nearestAmong(setup, [...opponents, ...support.classes.flat(2)])
  const measureSome = async (rows: readonly Floats[]): Promise<Measure[]> => {
    const queries = stack(rows)
    const squares = await squaredDistancesOn(setup.runtime, queries, P)
    const [seen, nearby] = [await score(queries, squares), nearestTo && (await nearestTo(rows, 1, { signal }))]
    const least = setup.runtime.backend.run(({ constant, min, read }) => read(min(constant(squares), -1)))
    return rows.map((_, j) => ({
      score: seen.score.data[j],
      nearest: seen.nearest[j],
      evidence: rowOf(seen.evidence, j),
      distance: Math.sqrt(Math.abs(least.data[j])),
      isOpposed: nearby && nearby[j][0].label === null,
    }))
  }
  const together = Math.min(queriesAtOnce, QUERIES_AT_ONCE)
  const measure: Judge['measure'] = async (rows, watch) =>
    (await inChunks(rows.length, together, watch, (from, to) => measureSome(rows.slice(from, to)))).flat()
  return { ...fitted, measure }
}

/** A query is far when it lies this many times farther from every prototype than any known example did. */
const FAR_FACTOR = 2

/** Why a query is unknown at any threshold, if it is. Normalising hides a huge multiple of an example from most scores. */
export const vetoOf = (setup: Pick<Classifier, 'metric' | 'reach'>, found: Measure): Decision['rejection'] =>
  found.isOpposed ? 'counter-example' : found.distance > FAR_FACTOR * setup.reach && !isCalibrated(setup) ? 'far' : null
