import { InvalidArgumentError, Option, type Command } from 'commander'
import type { Annotations, Dataset, Split } from '../../core/dataset.js'
import { fail, unwrap } from '../../core/failure.js'
import { keyOf, type Key } from '../../core/random.js'
import {
  defaultCounts,
  drawParts,
  partCounts,
  PARTS,
  TABLE_5,
  withRoles,
  type PartCounts,
} from '../../data/make-split.js'
import { classPool } from '../../data/pool.js'
import { quoted, within } from '../../core/messages.js'
import { decodeNames, decodeParents, lineageOf } from '../../formats/lists.js'
import { readAs, writeAtomically } from '../../node/files.js'
import { loadSplit } from '../../node/split.js'
import { encodeSplit } from '../../formats/split.js'
import { listOf, wholeNumber, type Parser } from '../arguments.js'
import {
  datasetFrom,
  withBackendOptions,
  withModelOptions,
  type BackendOptions,
  type ModelOptions,
} from '../options.js'
import { checkOutputs } from '../outputs.js'
import { chooseOpen, ROUTES, type Evidence, type Route } from '../split-routes.js'
import { explainSplit } from '../split-summary.js'
import { warn } from '../terminal.js'

interface Options extends ModelOptions, BackendOptions {
  readonly out?: string
  readonly from?: string
  readonly counts?: (typeof TABLE_5)[keyof typeof TABLE_5]
  readonly classes?: PartCounts
  readonly open?: PartCounts
  readonly opponents?: Route
  readonly list?: string
  readonly groups?: string
  readonly hierarchy?: string
  readonly seed: number
}

type Data = Dataset & Annotations
type Lineages = Evidence['lineageOf']

const perPart: Parser<PartCounts> = (text) => {
  const [train, val = 0, test = 0, ...rest] = listOf(wholeNumber)(text)
  if (rest.length > 0) throw new InvalidArgumentError('Expected counts for train,val,test.')
  return partCounts(train, val, test)
}

const table5: Parser<Options['counts']> = (text) => {
  const row = Object.entries(TABLE_5).find(([name]) => name === text.toLowerCase().replace(/[-_ ]/g, ''))
  if (row === undefined) throw new InvalidArgumentError(`Expected one of ${Object.keys(TABLE_5).join(', ')}.`)
  return row[1]
}

/** Each class's ancestors: by the user's file, or else the starting split's groups, the data's own, or its folders. */
const lineagesFrom = async ({ groups, hierarchy }: Options, start?: Split, data?: Data): Promise<Lineages> => {
  const path = hierarchy ?? groups
  const stated = new Map(start?.flatMap(({ name, group }) => (group === undefined ? [] : [[name, group] as const])))
  const parents =
    path !== undefined ? unwrap(await readAs(path, decodeParents)) : stated.size > 0 ? stated : data?.groups
  if (parents === undefined) return (name) => name.split('/').slice(0, -1)
  if (hierarchy !== undefined) return (name) => unwrap(within(hierarchy, lineageOf(parents, name)))
  return (name) => (parents.has(name) ? [parents.get(name) as string] : [])
}

const partsOf = (key: Key, { classes, split: own }: Data, lineages: Lineages, options: Options): Split => {
  const { counts } = options
  const [train, val, test] = PARTS.map((part) => (counts ? counts.closed[part] + counts.open[part] : 0))
  const asked = counts ? partCounts(train, val, test) : options.classes
  if (asked === undefined && own !== undefined) return own
  const split = unwrap(drawParts(key, classes, lineages, asked ?? defaultCounts(classes.length)))
  if (split.length < classes.length)
    warn(`the counts leave out ${classes.length - split.length} of the ${classes.length} classes`)
  return split.length > 0 ? split : fail('TooFewClasses', 'the counts leave no class in the split')
}

/** The route that was asked for, or else the best that the inputs allow. None keeps a starting split's roles. */
const routeOf = (options: Options, related: boolean, data?: Data): Route | undefined => {
  const { opponents, groups, hierarchy, model, from, counts, open } = options
  const sized = (counts ?? open) !== undefined
  if ((opponents === 'groups' || opponents === 'hierarchy') && !related)
    fail('NoRoute', `the classes have no families: give --${opponents} FILE`)
  if (opponents !== undefined) return opponents
  if (model !== undefined) return 'similarity'
  if ((groups ?? hierarchy) !== undefined) return 'hierarchy'
  if (from !== undefined && !sized) return undefined
  if (related) return 'hierarchy'
  if (data?.kind === 'features') return 'similarity'
  const remedy = 'give --model, --groups or --hierarchy, or ask for --opponents random'
  return sized ? fail('NoRoute', `nothing says which classes are alike: ${remedy}`) : 'fresh'
}

interface Explained {
  readonly split: Split
  readonly reasons: ReadonlyMap<string, string>
}

const byList = async (start: Split, path: string): Promise<Explained> => {
  const names = unwrap(await readAs(path, decodeNames))
  if (names.length === 0) fail('BadList', `${path} names no class`)
  const parts = names.map(
    (name) =>
      start.find((entry) => entry.name === name)?.part ??
      fail('AbsentClass', `${path}: there is no class ${quoted(name)}`),
  )
  const split = [...new Set(parts)].reduce((before, part) => withRoles(before, part, names), start)
  return { split, reasons: new Map(names.map((name) => [name, 'listed'])) }
}

const byRoute = async (
  start: Split,
  route: Route,
  asked: PartCounts | undefined,
  evidence: Evidence,
): Promise<Explained> => {
  let [split, reasons] = [start, new Map<string, string>()]
  for (const part of PARTS) {
    const names = start.filter((entry) => entry.part === part).map(({ name }) => name)
    const count = asked?.[part] ?? (part === 'train' ? Math.floor(names.length / 3) : 0)
    if (route === 'fresh' && part === 'train') split = withRoles(split, part, undefined)
    else if (count > 0) {
      const chosen = await chooseOpen(route, part, names, count, evidence)
      split = withRoles(split, part, [...chosen.keys()])
      reasons = new Map([...reasons, ...chosen])
    }
  }
  return { split, reasons }
}

const run = async (path: string | undefined, options: Options): Promise<void> => {
  const { out, from, list } = options
  await checkOutputs([out], [path, from, list, options.groups, options.hierarchy, options.model])
  const start = from === undefined ? undefined : unwrap(await loadSplit(from))
  const data = path === undefined ? undefined : await datasetFrom(path)
  if (start && data) for (const part of new Set(start.map((entry) => entry.part))) unwrap(classPool(data, start, part))
  const key = keyOf(options.seed)
  const lineages = await lineagesFrom(options, start, data)
  const dealt =
    start ??
    partsOf(key, data ?? fail('NoData', 'give DATA to make a split, or --from FILE to explain one'), lineages, options)
  const grouped = dealt.map((entry) => ({ ...entry, group: lineages(entry.name).at(-1) }))
  const related = grouped.some(({ group }) => group !== undefined)
  const route = list === undefined ? routeOf(options, related, data) : undefined
  const evidence = { key, dataset: data, lineageOf: lineages, options }
  const { split, reasons } = route
    ? await byRoute(grouped, route, options.counts?.open ?? options.open, evidence)
    : list === undefined
      ? { split: grouped, reasons: new Map<string, string>() }
      : await byList(grouped, list)
  if (out !== undefined) unwrap(await writeAtomically(out, encodeSplit(split, reasons)))
  console.log(explainSplit(split, reasons))
}

export const register = (program: Command): void => {
  const command = program
    .command('split')
    .description('divide classes into train, val and test, choose the open ones, and explain the result')
    .argument('[data]', 'a folder of class folders, or a feature file')
    .option('--out <file>', 'the split file to write; without it the split is only explained')
    .addOption(new Option('--from <file>', 'start from this split file').conflicts(['counts', 'classes']))
    .addOption(
      new Option('--counts <name>', `the paper's Table 5 for ${Object.keys(TABLE_5).join(', ')}`)
        .argParser(table5)
        .conflicts(['classes', 'open']),
    )
    .option(
      '--classes <train,val,test>',
      "classes in each part (default: the data's own parts, or 60%, 20%, 20%)",
      perPart,
    )
    .option('--open <train,val,test>', 'how many of them are open (default: a third of train)', perPart)
    .addOption(
      new Option('--opponents <route>', 'how open classes are chosen (default: by what is given)').choices(ROUTES),
    )
    .addOption(
      new Option('--list <file>', 'the open classes, one on each line').conflicts([
        'opponents',
        'open',
        'counts',
        'model',
      ]),
    )
    .addOption(new Option('--groups <file>', 'a CSV of class,group').conflicts('hierarchy'))
    .option('--hierarchy <file>', 'a CSV of class,parent, in which parents may have parents')
    .option('--seed <number>', 'for every random choice', wholeNumber, 0)
  withBackendOptions(withModelOptions(command)).action(run)
}
