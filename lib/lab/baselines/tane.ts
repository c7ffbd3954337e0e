import { chunksOf, range, type Named } from '../../core/collections.js'
import { partitionQueries, UNKNOWN, type Episode } from '../../core/episode.js'
import { crossEntropy, dropout, linear } from '../../core/layers.js'
import type { Ops } from '../../core/ops.js'
import { split, type Key } from '../../core/random.js'
import { oneHot, tensor } from '../../core/tensor.js'
import { parseSettings } from '../../core/settings.js'
import { withLayout, withWeights, type WeightLayout } from '../../core/weights.js'
import { itemsByClass } from '../../data/catalogue.js'
import { classMeans } from '../../data/means.js'
import { defineMethod, type HeadParameters, type Method } from '../../core/method.js'
import { argmax, cosines, softplus, spaceOf, type Space } from '../../met/prototype-scores.js'
import { prefixed } from '../prefixed.js'
import { deviationOf, SCALE_SETTINGS, withStatistics, type Scaled } from './statistics.js'
import { checkLayout } from './weights.js'

const MEMORY = 'tane.memory'
const BLOCKS = ['tane.calibrator', 'tane.generator']

const layoutOf = (d: number, hasMemory: boolean): WeightLayout => {
  const square = { shape: [d, d] }
  const block = { ...(hasMemory && { query: square, key: square }), value: square, out: { ...square, gain: 0.01 } }
  return Object.assign(
    { 'tane.scale': { shape: [1], value: 10 } },
    ...BLOCKS.map((name) => prefixed(`${name}.`, block)),
  )
}

/** B(x; M) = x + W_o Σ_j a_j W_v m_j. With no memory each row attends to itself alone, as in the released ATT. */
const blockOf = <T>(ops: Ops<T>, weights: Named<T>, name: string, memory?: T): ((x: T, noise?: Key) => T) => {
  const project = (x: T, part: string): T => linear(ops, x, weights[`${name}.${part}`])
  const finish = (x: T, attended: T, noise?: Key): T =>
    ops.add(x, dropout(ops, project(attended, 'out'), 0.1, noise && split(noise, name, 'out')))
  if (memory === undefined) return (x, noise) => finish(x, project(x, 'value'), noise)
  const [keys, values] = [project(memory, 'key'), project(memory, 'value')]
  return (x, noise) => {
    const a = ops.softmax(ops.div(linear(ops, project(x, 'query'), keys), Math.sqrt(ops.shape(x)[1])))
    return finish(x, ops.matmul(dropout(ops, a, 0.1, noise && split(noise, name)), values), noise)
  }
}

interface Task<T> {
  readonly space: Space<T>
  /** t · cos to each calibrated prototype [Q, N], to the negative prototype [Q, 1], and to each class's negative [Q, N]. */
  readonly known: T
  readonly negative: T
  readonly classNegatives: () => T
}

const tasksOf = <T>(
  ops: Ops<T>,
  head: HeadParameters<T, Scaled>,
  features: T,
  memory?: T,
): ((episode: Episode, noise?: Key) => Task<T>) => {
  // Cosines ignore this factor; it only puts the attention's logits on one scale for every backbone.
  const rows = ops.div(features, deviationOf(head.settings, ops.shape(features)[1]))
  const [calibrate, generate] = BLOCKS.map((name) => blockOf(ops, head.weights, name, memory))
  return (episode, noise) => {
    const { queries, prototypes } = spaceOf(ops, rows, episode)
    const calibrated = calibrate(prototypes, noise)
    const negatives = generate(calibrated, noise)
    const logitsTo = (targets: T): T => ops.mul(cosines(ops, queries, targets), head.weights['tane.scale'])
    return {
      space: { queries, prototypes: calibrated },
      known: logitsTo(calibrated),
      negative: logitsTo(ops.mean(negatives, 0, true)),
      classNegatives: () => logitsTo(negatives),
    }
  }
}

/** Cross-entropy over N + 1 classes, plus a binary loss that moves each class's negative away from that class alone. */
const taskLoss = <T>(ops: Ops<T>, { known, negative, classNegatives }: Task<T>, { ways, queryLabels }: Episode): T => {
  const { add, concat, constant, mean, mul, permute, sub } = ops
  const logits = permute(concat([known, negative].map((part) => permute(part, [1, 0]))), [1, 0])
  const labels = queryLabels.map((label) => (label === UNKNOWN ? ways : label))
  const x = sub(1, classNegatives())
  const binary = sub(softplus(ops, x), mul(x, constant(oneHot(queryLabels, ways))))
  return add(crossEntropy(ops, logits, labels), mean(mean(binary, -1), 0))
}

/**
 * The same items with known and unknown swapped. Each unknown class gives its first queries as support, so there is
 * no such task unless some are left. Unknown queries must come class by class, as the sampler draws them.
 */
export const conjugateOf = (episode: Episode): Episode | undefined => {
  const { known, unknown } = partitionQueries(episode.queryLabels)
  const [ways, shots] = [episode.unknownClasses.length, Math.round(episode.support.length / episode.ways)]
  if (ways === 0 || unknown.length / ways <= shots) return undefined
  const rowsAt = (positions: readonly number[]): number[] => positions.map((at) => episode.queries[at])
  const classes = chunksOf(rowsAt(unknown), unknown.length / ways)
  const [support, queries] = [classes.map((rows) => rows.slice(0, shots)), classes.map((rows) => rows.slice(shots))]
  const labelsOf = (groups: number[][]): number[] => groups.flatMap((rows, label) => rows.map(() => label))
  return {
    ways,
    support: support.flat(),
    supportLabels: labelsOf(support),
    queries: [...queries.flat(), ...rowsAt(known)],
    queryLabels: [...labelsOf(queries), ...known.map(() => UNKNOWN)],
    knownClasses: episode.unknownClasses,
    unknownClasses: episode.knownClasses,
  }
}

/** The memory without the episode's own classes, which it will not hold at test; all of it if nothing would be left. */
const memoryBeside = <T>(ops: Ops<T>, memory: T, { knownClasses, unknownClasses }: Episode): T => {
  const others = range(ops.shape(memory)[0]).filter((row) => ![...knownClasses, ...unknownClasses].includes(row))
  return others.length > 0 ? ops.gather(memory, others) : memory
}

const taneVariant = (name: string, hasMemory: boolean): Method<Scaled> => ({
  name,
  transductive: false,
  adaptation: () => (hasMemory ? "the training classes' means stand in for the base classifier's weights" : undefined),
  check: (model, d) => {
    const memory = hasMemory && { [MEMORY]: { shape: [model.weights[MEMORY]?.shape[0], d] } }
    return checkLayout(name, model, { ...layoutOf(d, hasMemory), ...memory })
  },
  bind: (ops, head, { features }) => {
    const taskOf = tasksOf(ops, head, features, hasMemory ? head.weights[MEMORY] : undefined)
    return (episode) => {
      const { space, known, negative } = taskOf(episode)
      // The log-odds of the negative prototype's probability.
      return { nearest: argmax(ops, known), score: ops.sub(ops.sum(negative, -1), ops.logSumExp(known)), space }
    }
  },
  training: {
    opponents: true,
    defaults: () => ({ headRate: hasMemory ? 1e-2 : 3e-3, opponents: 'fresh' }),
    // Adam moves every entry of a d × d matrix by the rate, so its output by d times that. Unscaled, d = 256 diverges.
    rateFactor: (d) => Math.min(1, 64 / d),
    init: (_, key, model, data) => {
      const d = data.features.shape[1]
      const started = withLayout(key, withStatistics(model, data), layoutOf(d, hasMemory))
      if (!hasMemory || started.weights[MEMORY]?.shape[0] === data.classes) return started
      const deviation = deviationOf(parseSettings(SCALE_SETTINGS, started.settings), d)
      const { shape, data: means } = classMeans(data.features, itemsByClass(data))
      const memory = Float32Array.from(means, (x) => x / deviation)
      return withWeights(started, { [MEMORY]: tensor(shape, memory) })
    },
    loss: (ops, head, { features }, episode, key) => {
      const memory = hasMemory ? memoryBeside(ops, head.weights[MEMORY], episode) : undefined
      const taskOf = tasksOf(ops, head, features, memory)
      const [loss, conjugate] = [taskLoss(ops, taskOf(episode, key), episode), conjugateOf(episode)]
      return { loss: conjugate ? ops.add(loss, taskLoss(ops, taskOf(conjugate, split(key, 1)), conjugate)) : loss }
    },
  },
})

/** TANE (Huang et al. 2022) with ATT-G: prototypes attend to the training classes to make a negative prototype. */
export const tane = defineMethod(SCALE_SETTINGS, taneVariant('tane', true))

/** TANE with ATT, which has no memory. */
export const taneAtt = defineMethod(SCALE_SETTINGS, taneVariant('tane-att', false))
