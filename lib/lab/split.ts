import { range } from '../core/collections.js'
import { PARTS, type Annotations, type Dataset, type Split } from '../core/dataset.js'
import { fail } from '../core/failure.js'
import { quoted, within } from '../core/messages.js'
import { NO_MODEL, type Model } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { keyOf, sample, split as keyFor } from '../core/random.js'
import type { Tensor } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { LIMITS } from '../core/limits.js'
import { defaultCounts, drawParts, withRoles, type PartCounts } from '../data/make-split.js'
import { classMeans } from '../data/means.js'
import { opponentsByHierarchy, opponentsBySimilarity } from '../data/opponents.js'
import { classPool } from '../data/pool.js'
import { decodeNames, decodeParents, lineageOf } from '../data/tables/lists.js'
import { namedAs } from '../data/layouts/split-folders.js'
import { listed } from '../core/wording.js'
import { framedLike } from '../models/provenance.js'
import { embedDataset } from '../node/pictures/embed.js'
import { sharedEngine, type BackendName } from '../node/engine.js'
import { readAs } from '../node/files.js'

export const ROUTES = ['groups', 'hierarchy', 'similarity', 'random', 'fresh'] as const

export interface SplitOptions extends Watch {
  readonly data?: Dataset & Annotations
  /** A split whose parts are kept, and its roles too unless others are asked for. */
  readonly from?: Split
  /** The classes in each part; by default the data's own parts, or 60%, 20% and 20%. */
  readonly classes?: PartCounts
  /** How many of them are open; by default a third of the training classes. */
  readonly open?: PartCounts
  /** How the open classes are chosen; by default the best way that the other options allow. */
  readonly opponents?: (typeof ROUTES)[number]
  /** Files: the open classes, one on each line; a CSV of class and group; a CSV of class and parent. */
  readonly list?: string
  readonly groups?: string
  readonly hierarchy?: string
  /** Embeds pictures, to choose by similarity. */
  readonly model?: Model
  readonly seed?: number
  readonly backend?: BackendName
  readonly threads?: number
}

/** A split, and why each open class was chosen. */
export interface ExplainedSplit {
  readonly split: Split
  readonly reasons: ReadonlyMap<string, string>
}

type Lineages = (name: string) => readonly string[]

/** Each class's ancestors: by the user's file, or else the starting split's groups, the data's own, or its folders. */
const lineagesOf = async ({ groups, hierarchy, from, data }: SplitOptions): Promise<Lineages> => {
  const path = hierarchy ?? groups
  const stated = new Map(from?.flatMap(({ name, group }) => (group === undefined ? [] : [[name, group] as const])))
  const parents =
    path !== undefined ? await readAs(path, decodeParents, LIMITS.textBytes) : stated.size > 0 ? stated : data?.groups
  if (parents === undefined) return (name) => name.split('/').slice(0, -1)
  if (hierarchy !== undefined) return (name) => within(hierarchy, () => lineageOf(parents, name))
  return (name) => (parents.has(name) ? [parents.get(name) as string] : [])
}

const partsOf = ({ data, classes: counts, seed = 0, onWarning }: SplitOptions, lineages: Lineages): Split => {
  const { classes, split: own } =
    data ?? fail('BadOptions', 'give data to make a split, or a split to start from', { field: 'from' })
  if (counts === undefined && own !== undefined) return own
  const split = drawParts(keyOf(seed), classes, lineages, counts ?? defaultCounts(classes.length))
  const message = `the counts leave out ${classes.length - split.length} of the ${classes.length} classes`
  if (split.length < classes.length) onWarning?.({ _tag: 'UnusedClasses', message })
  return split.length > 0 ? split : fail('TooLittleData', 'the counts leave no class in the split')
}

/** The route that was asked for, or else the best that the inputs allow. None keeps a starting split's roles. */
const routeOf = (options: SplitOptions, related: boolean): SplitOptions['opponents'] => {
  const { opponents, groups, hierarchy, model, from, open, data } = options
  if ((opponents === 'groups' || opponents === 'hierarchy') && !related)
    fail('BadOptions', `the classes have no families: give a file of their ${opponents}`, { field: 'opponents' })
  if (opponents !== undefined) return opponents
  if (model !== undefined) return 'similarity'
  if ((groups ?? hierarchy) !== undefined) return 'hierarchy'
  if (from !== undefined && open === undefined) return undefined
  if (related) return 'hierarchy'
  if (data?.kind === 'features') return 'similarity'
  return open ? fail('BadOptions', 'nothing says which classes are alike', { field: 'opponents' }) : 'fresh'
}

/** Enough for a class's mean, whatever its size. */
const ITEMS_FOR_A_MEAN = 100

const meansOf = async (names: readonly string[], options: SplitOptions): Promise<Tensor> => {
  const { data = fail('BadOptions', 'choosing by similarity needs the data'), model = NO_MODEL, seed = 0 } = options
  const all = itemsByClass(data)
  const chosen = names.map((name) => {
    const items = all[data.classes.indexOf(name)]
    const count = Math.min(items.length, ITEMS_FOR_A_MEAN)
    return data.kind === 'features' ? items : sample(keyFor(keyOf(seed), name), items, count)
  })
  const { engine } = await sharedEngine(options.backend)
  const { features } = await embedDataset(data, chosen.flat(), framedLike(model, data), { ...options, engine })
  let next = 0
  const rows = chosen.map(({ length }) => range(length, (next += length) - length))
  return classMeans(features, rows)
}

const byList = async (start: Split, path: string): Promise<ExplainedSplit> => {
  const names = await readAs(path, decodeNames, LIMITS.textBytes)
  if (names.length === 0) fail('BadData', `${path} names no class`)
  const absent = (name: string): never => fail('BadData', `${path}: there is no class ${quoted(name)}`)
  const parts = names.map((name) => start.find((entry) => entry.name === name)?.part ?? absent(name))
  const split = [...new Set(parts)].reduce((before, part) => withRoles(before, part, names), start)
  return { split, reasons: new Map(names.map((name) => [name, 'listed'])) }
}

const byRoute = async (start: Split, lineages: Lineages, options: SplitOptions): Promise<ExplainedSplit> => {
  const related = start.some(({ group }) => group !== undefined)
  const route = routeOf(options, related)
  const reasons = new Map<string, string>()
  let split = start
  for (const part of route ? PARTS : []) {
    const names = start.filter((entry) => entry.part === part).map(({ name }) => name)
    const count = options.open?.[part] ?? (part === 'train' ? Math.floor(names.length / 3) : 0)
    if (route === 'fresh' && part === 'train') split = withRoles(split, part, undefined)
    else if (count > 0) {
      if (count >= names.length)
        fail('TooLittleData', `${part} has ${names.length} classes, so ${count} open ones would leave none closed`)
      const key = keyFor(keyOf(options.seed ?? 0), part)
      if (route === 'random' || route === 'fresh')
        for (const name of sample(key, names, count)) reasons.set(name, 'at random')
      else {
        const opponents =
          route === 'similarity'
            ? await within(part, async () => opponentsBySimilarity(await meansOf(names, options), count))
            : within(part, () => opponentsByHierarchy(key, names.map(lineages), count))
        for (const { open, resembles, reason } of opponents)
          reasons.set(names[open], `like ${names[resembles]}: ${reason}`)
      }
      split = withRoles(split, part, [...reasons.keys()])
    }
  }
  return { split, reasons }
}

/** A name that is spelt otherwise in the file of families would leave its class without one, unnoticed. */
const checkFamilies = (split: Split, { groups, hierarchy, onWarning }: SplitOptions): void => {
  const path = hierarchy ?? groups
  const alone = split.filter(({ group }) => group === undefined).map(({ name }) => name)
  if (path === undefined || alone.length === 0) return
  if (alone.length === split.length) fail('BadData', `${path} names none of the classes, such as ${quoted(alone[0])}`)
  const message = `${path} does not name ${alone.length} of the ${split.length} classes: ${listed(alone)}`
  onWarning?.({ _tag: 'UnusedClasses', message })
}

export const makeSplit = async (given: SplitOptions): Promise<ExplainedSplit> => {
  const options = { ...given, data: given.data && namedAs(given.data, given.from) }
  const { data, from, list } = options
  if (from && data) for (const part of new Set(from.map((entry) => entry.part))) classPool(data, from, part)
  const lineages = await lineagesOf(options)
  const parts = from ?? partsOf(options, lineages)
  const grouped = parts.map((entry) => ({ ...entry, group: lineages(entry.name).at(-1) }))
  checkFamilies(grouped, options)
  return list === undefined ? byRoute(grouped, lineages, options) : byList(grouped, list)
}
