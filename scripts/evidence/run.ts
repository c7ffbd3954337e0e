// npm run evidence -- train|judge|designs --data FOLDER --cache FOLDER [--release CHECKOUT] [--tasks 40] [--validation]
// `train` remakes the shipped weights. `judge` and `designs` print the figures of docs/evidence.md, in percent.
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { mapNamed, range, type Named } from '../../lib/core/collections.js'
import type * as NodeEntry from '../../lib/entries/node.js'
import { inventedEpisodes, sourceEpisodes, type Episode } from './episodes.js'
import type { Library } from './judging.js'
import { nuisancesOf } from './nuisances.js'
import { ship } from './shipping.js'
import { openSource, SOURCES, type Folders, type Source } from './sources.js'
import { cellsRow, designsRow, evidenceRow, faultsRow, rankingRow, rivalsRow, shippedRow } from './tables.js'
import { trainNetwork } from './training.js'

/** The sets and backbones that a network is trained without, and the sources that it is then judged on. */
const FOLDS: [without: string[], judged: string[]][] = [
  [['caltech101'], ['caltech101.dinov2-small']],
  [['groceries'], ['groceries.dinov2-small']],
  [['clinc150'], ['clinc150.minilm']],
  [['hwu64'], ['hwu64.minilm']],
  [['quickdraw'], ['quickdraw.drawings']],
  [
    ['cars', 'omniglot', 'siglip2-base', 'multilingual'],
    ['cars.dinov2-small', 'omniglot.drawings', 'groceries.siglip2-base', 'hwu64.multilingual'],
  ],
]

/** The designs are compared on each half's training classes, after training without it. */
const HALVES = [
  ['caltech101', 'clinc150', 'quickdraw'],
  ['groceries', 'hwu64', 'omniglot'],
]

const SEEDS = 3

const text = { type: 'string' } as const
const { values, positionals } = parseArgs({
  options: {
    data: text,
    cache: text,
    release: text,
    tasks: { ...text, default: '40' },
    validation: { type: 'boolean' },
  },
  allowPositionals: true,
})
const { data, cache } = values

const isOf = (names: readonly string[], { origins }: Episode): boolean => origins.some((name) => names.includes(name))

const print = (rows: Named<Named<number>>): void =>
  console.table(mapNamed(rows, (row) => mapNamed(row, (share) => Math.round(1000 * share) / 10)))

const judge = async (sources: readonly Source[], episodes: readonly Episode[]): Promise<void> => {
  const entry = <A>(name: string): Promise<A> | undefined =>
    values.release ? import(pathToFileURL(resolve(values.release, `dist/entries/${name}.js`)).href) : undefined
  const [release, ofNode] = [await entry<Library>('index'), await entry<typeof NodeEntry>('node')]
  const drawings = ofNode && release?.unwrap(await ofNode.loadModel('drawings'))
  const tables: Record<string, Named<number>>[] = [{}, {}, {}, {}]
  for (const [without, judged] of FOLDS) {
    const network = trainNetwork(episodes.filter((episode) => !isOf(without, episode)))
    for (const name of judged) {
      const { set, backbone, test, training } = sources[Object.keys(SOURCES).indexOf(name)]
      const peers = sources.filter((other) => other.backbone === backbone && other.set !== set)
      const sitting = { pool: values.validation ? training : test, peers, network, tasks: Number(values.tasks) }
      const right = {
        ...(await rivalsRow(sitting, release, backbone === 'drawings' ? drawings : undefined)),
        ...evidenceRow(sitting),
        ...shippedRow(sitting),
      }
      const rows = [right, cellsRow(sitting), await rankingRow(sitting), faultsRow(sitting)]
      rows.forEach((row, at) => (tables[at][name] = row))
    }
  }
  tables.forEach(print)
}

type Command = (sources: readonly Source[], episodes: readonly Episode[], folders: Folders) => Promise<void>

const COMMANDS: Record<string, Command> = {
  train: async (sources, episodes, folders) =>
    ship(trainNetwork(episodes), sources, episodes, await nuisancesOf(folders)),
  judge,
  designs: async (_, episodes) => {
    const rowOf = (half: string[], seed: number): Named<number> =>
      designsRow(
        episodes.filter((episode) => !isOf(half, episode)),
        episodes.filter((episode) => isOf(half, episode) && episode.isPlain),
        seed,
      )
    print(
      Object.fromEntries(
        HALVES.flatMap((half) => range(SEEDS).map((seed) => [`${half.join(' ')}, seed ${seed}`, rowOf(half, seed)])),
      ),
    )
  },
}

if (!Object.hasOwn(COMMANDS, positionals[0]) || data === undefined || cache === undefined)
  throw new Error('usage: npm run evidence -- train|judge|designs --data FOLDER --cache FOLDER')
const sources: Source[] = []
for (const name of Object.keys(SOURCES)) sources.push(await openSource({ data, cache }, name))
const episodes = [...sources.flatMap((source) => sourceEpisodes(source, sources)), ...inventedEpisodes()]
await COMMANDS[positionals[0]](sources, episodes, { data, cache })
