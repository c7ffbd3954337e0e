import { range } from '../core/collections.js'
import type { Dataset, Part } from '../core/dataset.js'
import { fail, unwrap } from '../core/failure.js'
import { sample, split as keyFor, type Key } from '../core/random.js'
import type { Tensor } from '../core/tensor.js'
import { itemsByClass } from '../data/catalogue.js'
import { classMeans } from '../data/means.js'
import { opponentsByHierarchy, opponentsBySimilarity } from '../data/opponents.js'
import { within } from '../core/messages.js'
import { embedDataset } from '../node/embed.js'
import { openEngine } from '../node/engine.js'
import { modelFrom, type BackendOptions, type ModelOptions } from './options.js'
import { withProgress } from './terminal.js'

export const ROUTES = ['groups', 'hierarchy', 'similarity', 'random', 'fresh'] as const
export type Route = (typeof ROUTES)[number]

/** What a route may consult. */
export interface Evidence {
  readonly key: Key
  readonly dataset?: Dataset
  readonly lineageOf: (name: string) => readonly string[]
  readonly options: ModelOptions & BackendOptions
}

/** Enough for a class's mean, whatever its size. */
const ITEMS_FOR_A_MEAN = 100

const meansOf = async (names: readonly string[], { key, dataset: given, options }: Evidence): Promise<Tensor> => {
  const dataset = given ?? fail('NoData', 'choosing by similarity needs the data: met split DATA …')
  const all = itemsByClass(dataset)
  const chosen = names.map((name) => {
    const items = all[dataset.classes.indexOf(name)]
    return dataset.kind === 'features'
      ? items
      : sample(keyFor(key, name), items, Math.min(items.length, ITEMS_FOR_A_MEAN))
  })
  const model = await modelFrom(options)
  const { engine } = unwrap(await openEngine(options.backend))
  const { features } = unwrap(
    await withProgress('embedding', (watch) =>
      embedDataset(dataset, chosen.flat(), model, { engine, threads: options.threads, ...watch }),
    ),
  )
  let next = 0
  const rows = chosen.map(({ length }) => range(length, (next += length) - length))
  return classMeans(features, rows)
}

/** Chooses `count` of one part's classes to be open, and says why for each. */
export const chooseOpen = async (
  route: Route,
  part: Part,
  names: readonly string[],
  count: number,
  evidence: Evidence,
): Promise<ReadonlyMap<string, string>> => {
  if (count >= names.length) {
    fail('TooManyOpponents', `${part} has ${names.length} classes, so ${count} open ones would leave none closed`)
  }
  const key = keyFor(evidence.key, part)
  if (route === 'random' || route === 'fresh')
    return new Map(sample(key, names, count).map((name) => [name, 'at random']))
  const opponents =
    route === 'similarity'
      ? opponentsBySimilarity(await meansOf(names, evidence), count)
      : opponentsByHierarchy(key, names.map(evidence.lineageOf), count)
  return new Map(
    unwrap(within(part, opponents)).map(({ open, resembles, reason }) => [
      names[open],
      `like ${names[resembles]}: ${reason}`,
    ]),
  )
}
