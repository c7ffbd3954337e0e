// How well enrolled classifiers decide, as means over seeded tasks. A task enrols some classes, and up to ten others are
// its strangers, with up to ten queries of each. Items labelled `examples/CLASS` are enrolled and `queries/CLASS` asked, unless --alike.
//   npm run bench:enrolment -- DATA [SPLIT.csv] [--part val] [--model MODEL] [--metric default,cosine,adaptive]
//     [--tasks 10x5,5x5] [--draws 500] [--cases clean,wrong,bursts,counter,keep,reject,balanced] [--same-group] [--alike]
//     [--build OTHER/dist/entries/index.js]
// Without a split every class takes part. With --same-group a task's classes share a group of the split, such as an alphabet.
// --build measures another build on the same tasks, such as an earlier release's.
import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { formatTable } from '../lib/cli/terminal.js'
import { meanOf, range } from '../lib/core/collections.js'
import type { Part, Split, SplitEntry } from '../lib/core/dataset.js'
import { attemptAsync, fail } from '../lib/core/failure.js'
import { NO_MODEL } from '../lib/core/model.js'
import { keyOf, normals, shuffled, split, type Key } from '../lib/core/random.js'
import { squaredDistance } from '../lib/core/rows.js'
import { rowOf, type Floats } from '../lib/core/tensor.js'
import { itemsByClass } from '../lib/data/catalogue.js'
import * as ours from '../lib/entries/index.js'
import { unwrap, wasm } from '../lib/entries/index.js'
import type { EnrolOptions, Metric, Model } from '../lib/entries/index.js'
import { embedDataset, loadModel, loadSplit, openDataset } from '../lib/entries/node.js'
import { listLabels } from '../lib/classifier/examples.js'
import { auroc } from '../lib/lab/evaluation/metrics.js'

/** A class's features. Without `queries` of its own, it is asked the items that are not enrolled. */
interface Class {
  readonly items: readonly Floats[]
  readonly queries?: readonly Floats[]
}

const refuse = (message: string): never => fail('BadOptions', message)

/** Classes that may meet in a task. */
export type Pool = readonly Class[]

/** The data need hold only the part that is measured, but all of that. */
const checkHolds = (data: string, classes: readonly string[], entries: Split, part: Part): void => {
  const isHeld = ({ name }: SplitEntry): boolean =>
    classes.includes(name) || (classes.includes(`examples/${name}`) && classes.includes(`queries/${name}`))
  const lacking = (wanted: Part): SplitEntry[] => entries.filter((entry) => entry.part === wanted && !isHeld(entry))
  const parts = [...new Set(entries.map((entry) => entry.part))]
  if (!parts.includes(part)) refuse(`the split has no ${part} classes, only ${parts.join(', ')}`)
  if (lacking(part).length === 0) return
  const whole = parts.find((other) => lacking(other).length === 0)
  const remedy = whole ? `it holds all the ${whole} classes, so try --part ${whole}` : `it has ${listLabels(classes)}`
  refuse(`${data} lacks the split's ${part} classes ${listLabels(lacking(part).map(({ name }) => name))}; ${remedy}`)
}

const splitOfAll = (classes: readonly string[], part: Part): Split =>
  [...new Set(classes.map((name) => name.replace(/^(examples|queries)\//, '')))].map((name) => ({ name, part }))

export const poolsOf = async (
  data: string,
  splitFile: string | undefined,
  { part, model, sameGroup, alike }: { part: Part; model: Model; sameGroup?: boolean; alike?: boolean },
): Promise<Pool[]> => {
  const dataset = unwrap(await openDataset(data))
  const entries = splitFile === undefined ? splitOfAll(dataset.classes, part) : unwrap(await loadSplit(splitFile))
  checkHolds(data, dataset.classes, entries, part)
  const byClass = itemsByClass(dataset)
  const featuresOf = async (name: string): Promise<Floats[]> => {
    const items = byClass[dataset.classes.indexOf(name)]
    const { features } = unwrap(await embedDataset(dataset, items, model, { engine: wasm, threads: 1 }))
    return items.map((_, at) => rowOf(features, at))
  }
  const classOf = async (name: string): Promise<Class> => {
    if (dataset.classes.includes(name)) return { items: await featuresOf(name) }
    const [items, queries] = [await featuresOf(`examples/${name}`), await featuresOf(`queries/${name}`)]
    return alike ? { items: [...items, ...queries] } : { items, queries }
  }
  const pools = new Map<string | undefined, Class[]>()
  for (const { name, group } of entries.filter((entry) => entry.part === part)) {
    const key = sameGroup ? group : undefined
    pools.set(key, [...(pools.get(key) ?? []), await classOf(name)])
  }
  return [...pools.values()]
}

interface Task {
  readonly key: Key
  readonly examples: readonly (readonly Floats[])[]
  readonly known: readonly (readonly Floats[])[]
  readonly strangers: readonly (readonly Floats[])[]
  /** Items of the first stranger's class that are not among its queries. */
  readonly opponents: readonly Floats[]
  /** An item of a class that is neither enrolled nor a stranger. */
  readonly outsider: Floats
}

const [STRANGER_CLASSES, MOST_QUERIES] = [10, 10]

const taskOf = (key: Key, pool: Pool, ways: number, shots: number): Task => {
  const [outsider, ...classes] = shuffled(key, pool).map(({ items, queries }, n) => {
    const drawn = shuffled(split(key, n), items)
    return {
      examples: drawn.slice(0, shots),
      queries: shuffled(split(key, n), queries ?? drawn.slice(shots)).slice(0, MOST_QUERIES),
    }
  })
  return {
    key,
    examples: classes.slice(0, ways).map(({ examples }) => examples),
    known: classes.slice(0, ways).map(({ queries }) => queries),
    strangers: classes.slice(ways, ways + STRANGER_CLASSES).map(({ queries }) => queries),
    opponents: classes[ways].examples.slice(0, 3),
    outsider: outsider.examples[0],
  }
}

/** Two frames of a burst lie this share as far apart as two items of a class do. */
const FRAME_DISTANCE = 0.15
const FRAMES = 7

const burstsOf = ({ key, examples, known }: Task): Floats[][] => {
  const usual = Math.sqrt(meanOf(known.map(([a, b]) => squaredDistance(a, b))))
  const frameOf = (shot: Floats, frame: Key): Floats =>
    normals(frame, shot.length).map((z, at) => shot[at] + (z * FRAME_DISTANCE * usual) / Math.sqrt(2 * shot.length))
  return examples.map((shots, n) =>
    shots.flatMap((shot, at) => range(FRAMES).map((frame) => frameOf(shot, split(key, n, at, frame)))),
  )
}

type Lesson = Pick<Task, 'examples'> & EnrolOptions & { readonly unknown?: Task['opponents'] }

/** What each case enrols, and what it asks for. The wrong example takes the place of the first. */
const CASES = {
  clean: ({ examples }) => ({ examples }),
  wrong: ({ examples, outsider }) => ({ examples: examples.with(0, examples[0].with(0, outsider)) }),
  bursts: (task) => ({ examples: burstsOf(task) }),
  counter: ({ examples, opponents }) => ({ examples, unknown: opponents }),
  keep: ({ examples }) => ({ examples, keep: 0.95 }),
  reject: ({ examples }) => ({ examples, reject: 0.9 }),
  balanced: ({ examples }) => ({ examples, balanced: true }),
} satisfies Record<string, (task: Task) => Lesson>

const shareOf = (hits: readonly boolean[]): number => meanOf(hits.map(Number))

const FIGURES = [
  'accuracy',
  'auroc',
  'kept',
  'right',
  'rejected',
  'firstRejected',
  'reportedKept',
  'reportedRejected',
  'firstIsOdd',
  'anyIsOdd',
] as const
type Figures = Record<(typeof FIGURES)[number], number>

type Options = EnrolOptions & { readonly build?: typeof ours }

const figuresOf = async (
  task: Task,
  name: keyof typeof CASES,
  { build = ours, ...options }: Options,
): Promise<Figures> => {
  const { calibrate, classifyMany, enrol, withId } = build
  const { examples, unknown, ...aims }: Lesson = CASES[name](task)
  const labelled = examples.map((rows, n) => [`${n}`, rows.map((row, at) => withId(`${n} ${at}`, row))] as const)
  const enrolled = unwrap(await enrol(labelled, { ...options, ...aims }))
  const classifier = unknown ? unwrap(await calibrate(enrolled, { unknown })) : enrolled
  const truth = task.known.flatMap((rows, n) => rows.map(() => `${n}`))
  const decisions = unwrap(await classifyMany(classifier, [...task.known.flat(), ...task.strangers.flat()]))
  const [known, strangers] = [decisions.slice(0, truth.length), decisions.slice(truth.length)]
  const odd = classifier.warnings.find(({ _tag }) => _tag === 'OddExample')?.ids ?? []
  return {
    accuracy: shareOf(known.map(({ nearest }, at) => nearest === truth[at])),
    auroc: auroc(
      decisions.map(({ score }) => score),
      decisions.map((_, at) => at >= truth.length),
    ),
    kept: shareOf(known.map(({ label }) => label !== null)),
    right: shareOf(known.map(({ label }, at) => label === truth[at])),
    rejected: shareOf(strangers.map(({ label }) => label === null)),
    firstRejected: shareOf(strangers.slice(0, task.strangers[0].length).map(({ label }) => label === null)),
    reportedKept: classifier.rates?.kept ?? NaN,
    reportedRejected: classifier.rates?.rejected ?? NaN,
    firstIsOdd: Number(odd.includes('0 0')),
    anyIsOdd: Number(odd.length > 0),
  }
}

/** Each figure's mean over `draws` tasks, in percent. The tasks depend on nothing but the pools and the sizes. */
export const meanFigures = async (
  pools: readonly Pool[],
  { ways, shots, draws }: Readonly<Record<'ways' | 'shots' | 'draws', number>>,
  name: keyof typeof CASES,
  options: Options,
): Promise<Figures> => {
  if (!(name in CASES)) refuse(`there is no case ${name}, only ${Object.keys(CASES).join(', ')}`)
  if (!pools.every((pool) => pool.length >= ways + 2))
    refuse(`a task of ${ways} classes needs ${ways + 2} to draw from`)
  if (!pools.flat().every(({ items, queries }) => items.length >= shots + (queries ? 0 : 2))) {
    refuse(`some class has too few items for ${shots} examples and its queries`)
  }
  const results: Figures[] = []
  for (const draw of range(draws)) {
    results.push(await figuresOf(taskOf(split(keyOf(0), draw), pools[draw % pools.length], ways, shots), name, options))
  }
  return Object.fromEntries(
    FIGURES.map((figure) => [figure, 100 * meanOf(results.map((result) => result[figure]).filter(Number.isFinite))]),
  ) as Figures
}

const main = async (): Promise<void> => {
  const text = (value: string): { type: 'string'; default: string } => ({ type: 'string', default: value })
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: {
      ...{ part: text('val'), metric: text('default'), tasks: text('10x5'), draws: text('500'), cases: text('clean') },
      ...({ model: { type: 'string' }, build: { type: 'string' } } as const),
      ...({ 'same-group': { type: 'boolean' }, alike: { type: 'boolean' } } as const),
    },
  })
  if (positionals.length < 1 || positionals.length > 2) refuse('give the data, and its split file if it has one')
  const model = values.model === undefined ? NO_MODEL : unwrap(await loadModel(values.model))
  const pools = await poolsOf(positionals[0], positionals[1], {
    ...values,
    part: values.part as Part,
    model,
    sameGroup: values['same-group'],
  })
  const build = values.build === undefined ? ours : await import(pathToFileURL(resolve(values.build)).href)
  const rows: string[][] = []
  for (const task of values.tasks.split(',')) {
    const [ways, shots] = task.split('x').map(Number)
    for (const score of values.metric.split(',')) {
      for (const name of values.cases.split(',') as (keyof typeof CASES)[]) {
        const metric = score === 'default' ? undefined : (score as Metric)
        const figures = await meanFigures(pools, { ways, shots, draws: Number(values.draws) }, name, {
          model,
          metric,
          build,
        })
        rows.push([task, score, name, ...FIGURES.map((figure) => figures[figure].toFixed(2))])
      }
    }
  }
  const kind = positionals.length > 1 ? `${values.part} classes` : 'classes'
  console.log(`${pools.flat().length} ${kind}, ${values.draws} tasks a row; percent`)
  console.log(formatTable(['task', 'score', 'case', ...FIGURES], rows))
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const outcome = await attemptAsync(main)
  if (outcome._tag === 'Left') {
    console.error(outcome.left.message)
    process.exitCode = 2
  }
}
