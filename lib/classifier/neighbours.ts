import { unit } from '../met/prototype-scores.js'
import { chunksOf } from '../core/collections.js'
import type { Watch } from '../core/progress.js'
import type { Floats } from '../core/tensor.js'
import type { Classifier, Neighbour } from './classifier.js'
import { listExamples } from './groups.js'
import { rowsOf, stack } from './rows.js'
import { inChunks } from '../core/work.js'

/** The places of the `count` least values, in order, the first of equals first. */
export const leastOf = (values: ArrayLike<number>, count: number): number[] => {
  const bound = Float64Array.from(values).sort()[Math.min(count, values.length) - 1]
  const places: number[] = []
  for (let at = 0; at < values.length; at++) if (values[at] <= bound) places.push(at)
  return places.sort((a, b) => values[a] - values[b]).slice(0, count)
}

const [QUERIES_AT_ONCE, EXAMPLES_AT_ONCE] = [64, 1024]

/** The `count` enrolled examples nearest to each query. */
export const neighboursOf = async (
  classifier: Classifier<never>,
  queries: readonly Floats[],
  count: number,
  watch: Watch,
): Promise<Neighbour[][]> => {
  const examples = listExamples(classifier)
  const blocks = chunksOf(examples, EXAMPLES_AT_ONCE).map((block) => stack(block.map(({ features }) => features)))
  const found = await inChunks(queries.length, QUERIES_AT_ONCE, watch, (from, to) => {
    const asked = stack(queries.slice(from, to))
    const parts = blocks.map((block) =>
      classifier.runtime.backend.run((ops) => {
        const [a, b] = [asked, block]
          .map(ops.constant)
          .map((x) => (classifier.metric === 'euclidean' ? x : unit(ops, x)))
        return rowsOf(ops.read(ops.squaredDistances(a, b)))
      }),
    )
    return parts[0].map((_, j) => {
      const squares = parts.flatMap((part) => Array.from(part[j]))
      return leastOf(squares, count).map((at) => ({
        id: examples[at].id,
        label: examples[at].label,
        distance: Math.sqrt(squares[at]),
      }))
    })
  })
  return found.flat()
}
