// The adaptive score of docs/classifier.md. It is this project's own, and its constants were chosen on validation classes.
import { mapNamed } from '../../core/collections.js'
import type { Ops } from '../../core/ops.js'
import { meanRow, spreadOver, stack } from '../../core/rows.js'
import { oneHot, tensor } from '../../core/tensor.js'
import { inChunks } from '../../core/work.js'
import { evidence } from '../../equations/evidence.js'
import { flooredSquare } from '../../equations/floors.js'
import { prototypes } from '../../equations/prototypes.js'
import { adaptedCosines, whiten, type Whitening } from '../../met/evidence/whitening.js'
import { argmax, unit } from '../../met/prototype-scores.js'
import { readScores, rowsIn, type Scorer, type Scores } from './scorer.js'

/** A class's spread is drawn towards the common one as if by this many more examples. */
const SPREAD_PRIOR = 2
const SPREAD_POWER = 0.25

/** What likeness to the second-nearest class adds to the score: a stranger often lies between two classes. */
const RUNNER_UP_WEIGHT = 0.15

/** The most shots of a class that are used, which bounds the memory. */
const MOST_SHOTS = 100

/** With what each class's distances are divided by, [N]. */
type Adaptation<T> = Whitening<T> & { readonly spreads: T }

/** Each class's variance over the common one, to a small power, from the examples' squared offsets [S]. */
const spreadsOf = <T>(ops: Ops<T>, squares: T, labels: readonly number[], N: number): T => {
  const { add, constant, div, exp, log, mul, scatter, total } = ops
  const freedom = new Float64Array(N).fill(SPREAD_PRIOR - 1)
  for (const label of labels) freedom[label] += 1
  const common = flooredSquare(ops, div(total(squares), Math.max(labels.length - N, 1)))
  const relative = div(add(div(scatter(squares, labels, N), common), SPREAD_PRIOR), constant(tensor([N], freedom)))
  return exp(mul(log(relative), SPREAD_POWER))
}

export const adapt = <T>(ops: Ops<T>, examples: T, labels: readonly number[], N: number): Adaptation<T> => {
  const X = unit(ops, examples)
  const P = prototypes(ops, X, labels, N)
  const within = ops.sub(X, ops.gather(P, labels))
  return { ...whiten(ops, P, within), spreads: spreadsOf(ops, ops.sum(ops.square(within), -1), labels, N) }
}

export const scoresUnder = <T>(ops: Ops<T>, adaptation: Adaptation<T>, queries: T): Scores<T> => {
  const { add, constant, div, gather, max, mul, shape, sub } = ops
  const cosines = adaptedCosines(ops, adaptation, unit(ops, queries))
  const [nearest, [, N]] = [argmax(ops, cosines), shape(cosines)]
  const distance = div(sub(1, max(cosines, -1)), gather(adaptation.spreads, nearest))
  // No cosine is under −1, so taking 3 off the largest leaves the runner-up on top.
  const runnerUp = N > 1 ? mul(max(sub(cosines, mul(constant(oneHot(nearest, N)), 3)), -1), RUNNER_UP_WEIGHT) : 0
  return { evidence: evidence(ops, sub(2, mul(cosines, 2))), score: add(distance, runnerUp), nearest }
}

export const adaptiveScorer: Scorer = {
  fit: async ({ runtime: { backend } }, { classes }, watch) => {
    const shots = await inChunks(classes.length, 1, watch, (n) =>
      spreadOver(classes[n], MOST_SHOTS).map((shot) => (shot.length > 1 ? meanRow(rowsIn([shot])) : shot[0].features)),
    )
    const [examples, labels] = [stack(shots.flat()), shots.flatMap((own, n) => own.map(() => n))]
    const fitted = backend.run((ops) => mapNamed(adapt(ops, ops.constant(examples), labels, shots.length), ops.read))
    return {
      name: 'adaptive',
      score: (queries) =>
        backend.run(<T>(ops: Ops<T>) =>
          readScores(ops, scoresUnder(ops, mapNamed(fitted, ops.constant) as Adaptation<T>, ops.constant(queries))),
        ),
    }
  },
}
