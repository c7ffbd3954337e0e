// How often the proof's assumptions, Eq. (16) and (17), their conclusion and Theorem 1 hold on real episodes.
// Usage: npx tsx bench/assumptions.ts DATA --model MODEL [--split S.csv] [--shots 1,5] [--episodes N] [--json]
import { Command } from 'commander'
import { wasm } from '../lib/compute/wasm/index.js'
import { count, listOf, wholeNumber } from '../lib/cli/arguments.js'
import { datasetFrom } from '../lib/cli/data-options.js'
import { modelFrom, withModelOptions, type ModelOptions } from '../lib/cli/options.js'
import { formatTable, printJson } from '../lib/cli/terminal.js'
import { meanOf, range, type Named } from '../lib/core/collections.js'
import { unwrap } from '../lib/core/failure.js'
import type { Model } from '../lib/core/model.js'
import type { Ops } from '../lib/core/ops.js'
import { keyOf, sample, split, type Key } from '../lib/core/random.js'
import { takeRows, toRows, type Tensor } from '../lib/core/tensor.js'
import { itemsByClass } from '../lib/data/catalogue.js'
import { classMeans } from '../lib/data/means.js'
import { classPool, poolClasses } from '../lib/data/pool.js'
import { embedDataset } from '../lib/node/pictures/embed.js'
import { loadSplit } from '../lib/node/data/split.js'
import { encodedPrototypes } from '../lib/met/encoded.js'
import { headOf } from '../lib/met/head.js'
import type { Observation } from '../lib/met/variant.js'
import { met } from '../lib/met/met.js'
import { headParameters } from '../lib/core/method.js'

const [WAYS, QUERIES, CANDIDATES] = [5, 15, 15]
const RATIOS = [1.05, 1.5, 20]

/** One support set with three kinds of query, as rows of the features. */
type Task = Readonly<Record<'support' | 'known' | 'hard' | 'easy', readonly number[]>>

/** Of 15 other classes, the 5 whose mean feature lies nearest to a known class's are hard, and the farthest 5 easy. */
const taskAt = (key: Key, rows: readonly number[][], gaps: readonly number[][], shots: number): Task => {
  const classes = sample(key, range(rows.length), WAYS + CANDIDATES)
  const known = classes.slice(0, WAYS)
  const gapTo = (label: number): number => Math.min(...known.map((other) => gaps[label][other]))
  const unknown = classes.slice(WAYS).sort((a, b) => gapTo(a) - gapTo(b))
  const drawn = (label: number): number[] => sample(split(key, label), rows[label], QUERIES + shots)
  const queriesOf = (labels: number[]): number[] => labels.flatMap((label) => drawn(label).slice(0, QUERIES))
  return {
    support: known.flatMap((label) => drawn(label).slice(QUERIES)),
    known: queriesOf(known),
    hard: queriesOf(unknown.slice(0, WAYS)),
    easy: queriesOf(unknown.slice(-WAYS)),
  }
}

const percentOf = (claims: readonly boolean[]): number => 100 * meanOf(claims.map(Number))
const pairsAbove = (high: number[], low: number[]): number => percentOf(high.flatMap((a) => low.map((b) => a > b)))

/** For one task, the percentage of cases in which each claim holds. */
const claimsOf = <T>(ops: Ops<T>, model: Model, features: Tensor, task: Task): Named<number> => {
  const parameters = headParameters(ops, model)
  const numbers = (x: T): number[] => Array.from(ops.read(x).data)
  const labels = task.support.map((_, at) => Math.floor((at * WAYS) / task.support.length))
  const observer = (score: string): ((rows: readonly number[]) => Observation<T>) => {
    const { encode, task: observe } = headOf(ops, { ...parameters, settings: { ...parameters.settings, score } })
    const encoded = (rows: readonly number[]): ReturnType<typeof encode> =>
      encode(ops.constant(takeRows(features, rows)))
    const P = encodedPrototypes(ops, encoded(task.support), { supportLabels: labels, ways: WAYS })
    return (rows) => observe(P)(encoded(rows))
  }
  const [snatcher, theorem] = ['snatcher', 'theorem'].map(observer)
  const [known, hard, easy] = [task.known, task.hard, task.easy].map((rows) => snatcher(rows).evidence)

  const [knownMaxima, hardMaxima] = [known, hard].map((e) => numbers(ops.max(e, -1)))
  const [hardVariances, easyVariances] = [hard, easy].map((e) => numbers(ops.variance(e, -1)))
  const { evr, ratio } = headOf(ops, parameters)
  const [hardEvr, easyEvr] = [hard, easy].map((e) => numbers(evr(ops.concat([known, e])))[0])
  const [left, right] = [numbers(snatcher(task.hard).score(1)), theorem(task.hard).score]
  const theoremAt = (r: number): number => percentOf(numbers(right(r)).map((score, j) => left[j] <= score))
  const [own] = numbers(ratio(hardEvr))
  return {
    'Eq. 16, pairs of queries': pairsAbove(knownMaxima, hardMaxima),
    'Eq. 16, means of a task': percentOf([meanOf(knownMaxima) > meanOf(hardMaxima)]),
    'Eq. 17, pairs of queries': pairsAbove(hardVariances, easyVariances),
    'Eq. 17, means of a task': percentOf([meanOf(hardVariances) > meanOf(easyVariances)]),
    'The hard task has the lower EVR': percentOf([hardEvr < easyEvr]),
    "The hard task's own r is above 1": percentOf([own > 1]),
    'Theorem 1, its own r': theoremAt(own),
    ...Object.fromEntries(RATIOS.map((r) => [`Theorem 1, r = ${r}`, theoremAt(r)])),
  }
}

interface Options extends ModelOptions {
  readonly split?: string
  readonly shots: readonly number[]
  readonly episodes: number
  readonly seed: number
  readonly json?: boolean
}

const program = withModelOptions(new Command('assumptions').argument('<data>'))
  .option('--split <file>', 'use its test classes, whatever their roles')
  .option('--shots <counts>', 'support examples in each class', listOf(count), [1, 5])
  .option('--episodes <count>', 'tasks for each number of shots', count, 1000)
  .option('--seed <number>', 'of the tasks', wholeNumber, 0)
  .option('--json', 'print JSON')
  .parse()
const options = program.opts<Options>()

const [dataset, model] = [await datasetFrom(program.args[0]), await modelFrom(options)]
const classSplit = options.split === undefined ? undefined : await loadSplit(options.split)
const items = itemsByClass(dataset)
const chosen = poolClasses(classPool(dataset, classSplit, 'test')).map((label) => items[label])
const { features } = await embedDataset(dataset, chosen.flat(), model, { engine: wasm, threads: 1 })
unwrap(met.check(model, features.shape[1]))

const rows = chosen.map(({ length }, label) => range(length, chosen.slice(0, label).flat().length))
const gaps = wasm.run((ops) => {
  const means = ops.constant(classMeans(features, rows))
  return toRows(ops.read(ops.squaredDistances(means, means)))
})

const results = options.shots.map((shots) => {
  const tasks = range(options.episodes).map((index) => {
    const task = taskAt(split(keyOf(options.seed), index), rows, gaps, shots)
    return wasm.run((ops) => claimsOf(ops, model, features, task))
  })
  const names = Object.keys(tasks[0])
  return { shots, holds: Object.fromEntries(names.map((name) => [name, meanOf(tasks.map((task) => task[name]))])) }
})

if (options.json) printJson({ episodes: options.episodes, seed: options.seed, results })
else {
  const lines = Object.keys(results[0].holds).map((name) => [
    name,
    ...results.map(({ holds }) => holds[name].toFixed(1)),
  ])
  console.log(formatTable(['Holds, in percent', ...results.map(({ shots }) => `${shots}-shot`)], lines))
}
