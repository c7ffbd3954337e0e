// The score of a model's trained head.
import { mapNamed, quantilesOf, type Named } from '../../core/collections.js'
import { headParameters, parsedHead } from '../../core/method.js'
import type { ValidationRecord } from '../../core/model.js'
import type { Ops } from '../../core/ops.js'
import type { Watch } from '../../core/progress.js'
import { spreadOver, stack } from '../../core/rows.js'
import { rowOf, toRows, type Floats, type Tensor } from '../../core/tensor.js'
import { inChunks } from '../../core/work.js'
import { headOf, type Encoded, type Head } from '../../met/head.js'
import { BACKGROUND, PRACTICAL_SETTINGS, prepared } from '../../met/practical.js'
import { cosines } from '../../met/prototype-scores.js'
import { meansOf, readScores, rowsIn, type Fitted, type Scorer, type Setup, type Support } from './scorer.js'

const withHead = <R>({ model, runtime }: Setup, compute: <T>(ops: Ops<T>, head: Head<T>) => R): R =>
  runtime.backend.run((ops) => compute(ops, headOf(ops, headParameters(ops, model))))

/** A row belongs to one classifier and its edits, which share a model, so it is encoded once. */
const encodings = new WeakMap<Floats, Named<Floats>>()

/** Eq. (4) on each part that the head encodes, with the projections of Eq. (6). */
const prototypesOf = async (setup: Setup, support: Support, watch: Watch): Promise<Named<Tensor>> => {
  const rows = rowsIn(support.classes.flat())
  const fresh = rows.filter((row) => !encodings.has(row))
  await inChunks(fresh.length, 64, watch, (from, to) => {
    const some = fresh.slice(from, to)
    const parts = withHead(setup, (ops, head) => mapNamed(head.encode(ops.constant(stack(some))), ops.read))
    const rowAt = (at: number): Named<Floats> => mapNamed(parts, (part) => rowOf(part, at))
    some.forEach((row, at) => encodings.set(row, rowAt(at)))
  })
  const encoded = (row: Floats): Named<Floats> => encodings.get(row) ?? {}
  const P: Record<string, Tensor> = {}
  for (const part in encoded(rows[0])) P[part] = await meansOf(support, watch, (row) => encoded(row)[part])
  return withHead(setup, <T>(ops: Ops<T>, head: Head<T>) =>
    head.altersSets ? P : mapNamed(head.project(mapNamed(P, ops.constant) as Encoded<T>), ops.read),
  )
}

/** The most numbers in the altered sets of Eq. (8) at one time. */
const LARGEST_SETS = 2 ** 20

const fit = async (setup: Setup, support: Support, watch: Watch): Promise<Fitted> => {
  const [P, r] = [await prototypesOf(setup, support, watch), setup.tuning.ratio ?? 1]
  const [N, d] = P.rows.shape
  const { scoreName: name, altersSets } = withHead(setup, (_, { scoreName, altersSets }) => ({ scoreName, altersSets }))
  const see = <T>(ops: Ops<T>, head: Head<T>, queries: Tensor): ReturnType<ReturnType<Head<T>['task']>> =>
    head.task(mapNamed(P, ops.constant) as Encoded<T>)(head.encode(ops.constant(queries)))
  return {
    name,
    queriesAtOnce: altersSets ? Math.ceil(LARGEST_SETS / (N * (N + d))) : undefined,
    score: (queries) =>
      withHead(setup, (ops, head) => {
        const seen = see(ops, head, queries)
        return readScores(ops, { ...seen, score: seen.score(r) })
      }),
    attention: (query) =>
      withHead(setup, <T>(ops: Ops<T>, head: Head<T>) =>
        mapNamed(see(ops, head, query).attention(r), (A: T) => toRows(ops.read(ops.reshape(A, [N, N])))),
      ),
  }
}

/** The model's scores on its validation classes, for no more shots than any class has. They hold at their own EVR alone. */
const recordOf = ({ model }: Setup, { classes }: Support): ValidationRecord | undefined =>
  model.validation?.findLast(({ shots }) => classes.every(({ length }) => length >= shots))

/** With fewer left-out examples than this, the record's scores are needed more than an EVR of their own. */
const FEWEST_FOR_EVR = 19

/** Whether Eq. (14) plays a part in the score. */
export const usesRatio = (setup: Setup): boolean =>
  setup.metric === undefined && withHead(setup, (_, head) => head.altersSets && !head.scoreName.endsWith('snatcher'))

/** The cosine above which an example is a background row, which a file may have rounded to 16 bits. */
const SAME_ROW = 0.9999

/** That a `practical` head was trained on the examples shows in its background. */
const hasSeen = ({ model, runtime }: Setup, { classes }: Support): boolean =>
  BACKGROUND in model.weights &&
  runtime.backend.run((ops) => {
    const head = parsedHead(PRACTICAL_SETTINGS, headParameters(ops, model))
    const sought = prepared(ops, head, ops.constant(stack(spreadOver(rowsIn(classes.flat()), 256))))
    return ops.read(ops.max(cosines(ops, sought, head.weights[BACKGROUND]), -1)).data.some((c: number) => c > SAME_ROW)
  })

export const head: Scorer = {
  fit,
  hasSeen,
  // Eq. (13) averages over a task's queries. The left-out examples take their place, so that no query depends on another.
  tune: async (setup, support, leftOut) => {
    if (!usesRatio(setup)) return {}
    const [record, evidence] = [recordOf(setup, support), support.classes.length > 1 ? await leftOut() : []]
    return withHead(setup, (ops, head) => {
      const isOwn = evidence.length >= (record ? FEWEST_FOR_EVR : 1)
      const evr = isOwn ? ops.read(head.evr(ops.constant(stack(evidence)))).data[0] : record?.evr
      return evr === undefined ? { ratio: 1 } : { evr, ratio: ops.read(head.ratio(evr)).data[0] }
    })
  },
  usual: (setup, support) => {
    const record = recordOf(setup, support)
    return record && record.evr === (setup.tuning.evr ?? record.evr) ? { known: quantilesOf(record.scores) } : {}
  },
}
