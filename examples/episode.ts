// One tiny episode, from prototypes to score, by the formulas as printed: `npx tsx examples/episode.ts`.
import {
  alteredPrototypes,
  attentionRatio,
  crossAttention,
  evidence,
  evidenceToVarianceRatio,
  opinion,
  PAPER_EPSILON,
  paperLosses,
  paperTransform,
  prototypes,
  setDistance,
  tensor,
  trainingLoss,
  transformSet,
  UNKNOWN,
  type Ops,
} from 'meta-evidential-transformer/equations'
import { reference } from 'meta-evidential-transformer/reference'

const walk = <T>(ops: Ops<T>): void => {
  const matrix = (...rows: number[][]): T => ops.constant(tensor([rows.length, rows[0].length], rows.flat()))

  /** Prints a value, a line for each row, and hands it on. */
  const show = (title: string, x: T): T => {
    const { shape, data } = ops.read(x)
    const cells = Array.from(data, (value) => value.toFixed(4).padStart(10))
    console.log(`\n${title}`)
    while (cells.length > 0) console.log(cells.splice(0, shape.at(-1) ?? 1).join(''))
    return x
  }

  const support = show('Support: two cats, two dogs', matrix([1, 0, -1], [1.4, 0, -1], [-1, 1, 0], [-1, 1.4, 0]))
  const queries = show('Queries: a cat, a dog, a stranger', matrix([1, 0.2, -1], [-1, 1, -0.2], [0.5, -2, 2]))
  const identity = matrix([1, 0, 0], [0, 1, 0], [0, 0, 1])
  const transform = paperTransform(ops, { query: identity, key: identity, value: identity })

  const P = show('Eq. 4, 5: prototypes P', prototypes(ops, support, [0, 0, 1, 1], 2))
  const set = transformSet(ops, transform, transform.project(P))
  show('Eq. 6: attention A', set.attention)
  show('Eq. 6: transformed prototypes P′', set.transformed)

  const squaredDistances = ops.squaredDistances(queries, set.transformed)
  const e = show('Eq. 7, 12: evidence of each query for cat and dog', evidence(ops, squaredDistances))
  const { belief, vacuity } = opinion(ops, e)
  show('Eq. 2: belief', belief)
  show('Eq. 2: vacuity', vacuity)
  const { closedLoss, openLoss, loss } = trainingLoss(ops, paperLosses, e, [0, 1, UNKNOWN], 1)
  show('Eq. 3: closed-set loss', closedLoss)
  show('Eq. 11: open-set loss', openLoss)
  show('Eq. 10: training loss', loss)

  const nearest = ops.argmin(squaredDistances)
  const Pa = show(
    `Eq. 8: each query in place of class ${nearest.join(', ')}`,
    alteredPrototypes(ops, P, queries, nearest),
  )
  const altered = transformSet(ops, transform, transform.project(Pa))
  show("Eq. 9: SnaTCHer's score", setDistance(ops, altered.transformed, set.transformed))

  const evr = show('Eq. 13: EVR', evidenceToVarianceRatio(ops, e))
  const r = show('Eq. 14: r = ε / EVR', attentionRatio(ops, PAPER_EPSILON, evr))
  const crossed = show(
    'Eq. 14: cross-attention of each altered set',
    crossAttention(ops, altered.attention, nearest, r),
  )
  show(
    'Algorithm 2: the score, high for unknown',
    setDistance(ops, set.transformed, transform.mix(altered.projected, crossed)),
  )
}

reference.run(walk)
