// The rows of the tables in docs/evidence.md.  A sitting's network was trained without the judged set.
import { largest, meanOf, range, type Named } from '../../lib/core/collections.js'
import type { Model } from '../../lib/core/model.js'
import { keyOf } from '../../lib/core/random.js'
import { tensor, type Tensor } from '../../lib/core/tensor.js'
import * as current from '../../lib/entries/index.js'
import { evidenceWeightsFor } from '../../lib/met/evidence/index.js'
import { DESIGNS } from './designs.js'
import { nearCopy, STRANGER, type Episode, type Task } from './episodes.js'
import {
  byCosine,
  byEvidence,
  byLibrary,
  CELLS,
  figuresOf,
  isRight,
  shareOf,
  trialsOf,
  tunedThreshold,
} from './judging.js'
import type { Answer, Library, Trial } from './judging.js'
import { diceOf, profileOf } from './pools.js'
import type { Class, Source } from './sources.js'
import { backboneProfile, replayed, trainNetwork } from './training.js'

export interface Sitting {
  readonly pool: readonly Class[]
  /** The other sets under the same backbone. */
  readonly peers: readonly Source[]
  readonly network: Named<Tensor>
  /** For each count of classes and examples. */
  readonly tasks: number
}

type Row = Named<number>

const inTurn = async (tasks: readonly Task[], answer: (task: Task) => Promise<Answer[]>): Promise<Answer[][]> => {
  const answers = []
  for (const task of tasks) answers.push(await answer(task))
  return answers
}

const inAllCells = (pool: readonly Class[], tasks: number): Trial[] =>
  CELLS.flatMap((cell) => trialsOf(pool, cell, tasks))

/** The share of right answers over all cells under the default of another build, and under a cosine threshold. */
export const rivalsRow = async (
  { pool, peers, tasks }: Omit<Sitting, 'network'>,
  release?: Library,
  model?: Model,
): Promise<Row> => {
  const trials = inAllCells(pool, tasks)
  const threshold = tunedThreshold(peers.flatMap(({ training }) => inAllCells(training, 10).flatMap(byCosine)))
  return {
    ...(release && { release: figuresOf(await inTurn(trials, byLibrary(release))).right }),
    ...(release && model && { 'with its head': figuresOf(await inTurn(trials, byLibrary(release, { model }))).right }),
    cosine: shareOf(trials.flatMap(byCosine), (answer) => isRight(answer, threshold)),
  }
}

/** The same under the evidence, for bare vectors and with the profile that the other sets give the backbone. */
export const evidenceRow = ({ pool, peers, network, tasks }: Sitting): Row => {
  const profile = tensor([2], backboneProfile(peers, peers[0].backbone))
  const trials = inAllCells(pool, tasks)
  const [bare, named] = [network, { ...network, profile }].map((weights) => figuresOf(trials.map(byEvidence(weights))))
  return { bare: bare.right, named: named.right, 'bare error': bare.calibration, 'named error': named.calibration }
}

/** The same under the shipped weights, which were trained on the set's other classes. */
export const shippedRow = ({ pool, tasks }: Pick<Sitting, 'pool' | 'tasks'>): Row => {
  const { right, calibration } = figuresOf(inAllCells(pool, tasks).map(byEvidence(evidenceWeightsFor())))
  return { shipped: right, 'shipped error': calibration }
}

export const cellsRow = ({ pool, network, tasks }: Sitting): Row =>
  Object.fromEntries(
    [
      [1, 1],
      [2, 2],
      [5, 2],
      [10, 5],
    ].flatMap((cell) => {
      const { kept, rejected } = figuresOf(trialsOf(pool, cell, 2 * tasks).map(byEvidence(network)))
      return [
        [`${cell.join('×')} kept`, kept],
        [`${cell.join('×')} rejected`, rejected],
      ]
    }),
  )

export const rankingRow = async ({ pool, network, tasks }: Sitting): Promise<Row> => {
  const trials = trialsOf(pool, [10, 5], 2 * tasks)
  const ours = figuresOf(trials.map(byEvidence(network)))
  const adaptive = figuresOf(await inTurn(trials, byLibrary(current, { metric: 'adaptive' })))
  return {
    accuracy: ours.accuracy,
    'adaptive accuracy': adaptive.accuracy,
    AUROC: ours.auroc,
    'adaptive AUROC': adaptive.auroc,
  }
}

/** What one wrong example, bursts of seven frames and three counter-examples of one class do to tasks of 5 × 5. */
export const faultsRow = ({ pool, network, tasks }: Sitting): Row => {
  const [trials, answer, dice] = [trialsOf(pool, [5, 5], 2 * tasks), byEvidence(network), diceOf(keyOf(2))]
  const under = (change: (trial: Trial) => Partial<Task>): ReturnType<typeof figuresOf> =>
    figuresOf(trials.map((trial) => answer({ ...trial, ...change(trial) })))
  const frameGap = 0.15 ** 2 * Math.exp(profileOf(pool)[0])
  const clean = under(() => ({}))
  const wrong = under(({ classes: [own, ...others], strangers }) => ({
    classes: [[strangers[0].shots[0], ...own.slice(1)], ...others],
  }))
  const bursts = under(({ classes }) => ({
    classes: classes.map((shots) => shots.flatMap((x) => range(7).map(() => nearCopy(dice, x, frameGap / 2)))),
  }))
  const mostMistaken = (trial: Trial): number => {
    const scores = answer({ ...trial, queries: trial.strangers.flatMap(({ shots }) => shots) })
    const likeness = trial.strangers.map((_, n) => -meanOf(scores.slice(3 * n, 3 * n + 3).map(({ score }) => score)))
    return likeness.indexOf(largest(likeness))
  }
  const [any, worst] = [() => 0, mostMistaken].map((choose) =>
    under((trial) => {
      const { shots, rest } = trial.strangers[choose(trial)]
      const queries = trial.queries.map((query, j) => (trial.truths[j] === STRANGER ? rest[j % rest.length] : query))
      return { queries, opponents: shots }
    }),
  )
  return {
    'wrong: rejection lost': clean.rejected - wrong.rejected,
    'bursts: right lost': clean.right - bursts.right,
    'taught: rejected': any.rejected,
    'taught: known lost': clean.kept - any.kept,
    'worst taught: rejected': worst.rejected,
    'worst taught: known lost': clean.kept - worst.kept,
  }
}

/** The share of right answers in some episodes under each design, trained on others. */
export const designsRow = (training: readonly Episode[], judged: readonly Episode[], seed = 0): Row =>
  Object.fromEntries(
    Object.entries(DESIGNS).map(([name, design]) => {
      const answers = replayed(trainNetwork(training, design, seed), judged, design)
      return [name, shareOf(answers, ([odds, label]) => odds.indexOf(largest(odds)) === label)]
    }),
  )
