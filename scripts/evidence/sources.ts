// The features that the evidence is trained and judged on: public sets under several backbones.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Papa from 'papaparse'
import { range } from '../../lib/core/collections.js'
import type { FeatureSet } from '../../lib/core/dataset.js'
import { rowOf, type Floats } from '../../lib/core/tensor.js'
import { itemsByClass } from '../../lib/data/catalogue.js'
import { encodeNpz } from '../../lib/data/tables/features.js'
import { unwrap, wasm } from '../../lib/entries/index.js'
import { embedDataset, loadModel, loadSplit, openDataset } from '../../lib/entries/node.js'
import { writeAtomically } from '../../lib/node/files.js'
import { embedSentences, TEXT_MODELS } from './sentences.js'

/** A class's features. Without `queries` of its own, it is asked the items that are not enrolled. */
export interface Class {
  readonly items: readonly Floats[]
  readonly queries?: readonly Floats[]
}

export interface Source {
  readonly set: string
  readonly backbone: string
  /** The set's test classes, and the others. */
  readonly test: readonly Class[]
  readonly training: readonly Class[]
}

/** The folder of the public sets, and that in which their features are kept. */
export type Folders = Readonly<Record<'data' | 'cache', string>>

/** For each SET.BACKBONE, the most items of a class that are used, and its share of the training. */
export const SOURCES: Record<string, readonly [items: number, share: number]> = {
  'caltech101.dinov2-small': [12, 1.3],
  'groceries.dinov2-small': [20, 1.3],
  'cars.dinov2-small': [12, 0.8],

  'caltech101.siglip2-base': [7, 0.6],
  'groceries.siglip2-base': [6, 0.7],
  'cars.siglip2-base': [12, 0.6],
  'clinc150.minilm': [30, 1.3],
  'hwu64.minilm': [30, 1.3],
  'clinc150.multilingual': [10, 0.5],
  'hwu64.multilingual': [10, 0.5],
  'clinc150.e5-small': [10, 0.4],
  'hwu64.e5-small': [10, 0.4],

  'quickdraw.drawings': [40, 1],
  'omniglot.drawings': [20, 0.8],
  'omniglot.characters': [20, 0.4],
  'cifar100.conv4': [300, 0.25],
  'miniimagenet.conv4': [300, 0.25],
}

/** The sources whose features come with the data. */
const GIVEN = ['groceries.dinov2-small', 'clinc150.minilm', 'cifar100.conv4', 'miniimagenet.conv4']

/** The most classes of a part that are used. */
const MOST_CLASSES = 100

const sentencesIn = (data: string, set: string): Record<'label' | 'text', string>[] => {
  const text = readFileSync(join(data, `${set}-sentences.csv`), 'utf8')
  return Papa.parse<Record<'label' | 'text', string>>(text, { header: true, skipEmptyLines: true }).data
}

const sentenceFeatures = async (
  all: ReturnType<typeof sentencesIn>,
  backbone: string,
  most: number,
): Promise<FeatureSet> => {
  const classes = [...new Set(all.map(({ label }) => label))]
  const rows = classes.flatMap((own) => all.filter(({ label }) => label === own).slice(0, most))
  const [names, labels] = [rows.map(({ text }) => text), rows.map(({ label }) => classes.indexOf(label))]
  return { kind: 'features', classes, labels, names, features: await embedSentences(backbone, names) }
}

const pictureFeatures = async (
  folder: string,
  backbone: string,
  wanted: readonly string[],
  most: number,
): Promise<FeatureSet> => {
  const dataset = unwrap(await openDataset(folder))
  const isWanted = (n: number): boolean => wanted.includes(dataset.classes[n].replace(/^(examples|queries)\//, ''))
  const items = itemsByClass(dataset).flatMap((own, n) => (isWanted(n) ? own.slice(0, most) : []))
  const { features } = unwrap(await embedDataset(dataset, items, unwrap(await loadModel(backbone)), { engine: wasm }))
  const [labels, names] = [items.map((item) => dataset.labels[item]), items.map((item) => dataset.names[item])]
  return { kind: 'features', classes: dataset.classes, labels, names, features }
}

/** The folder of a set's pictures, which is unpacked if the cache lacks it. */
export const folderOf = ({ data, cache }: Folders, set: string): string => {
  mkdirSync(cache, { recursive: true })
  if (!existsSync(join(cache, set))) execFileSync('tar', ['-xzf', join(data, `${set}.tar.gz`), '-C', cache])
  return join(cache, set)
}

/** The features of up to `most` items of each wanted class, which are made if the cache lacks them. */
export const featuresOf = async (
  folders: Folders,
  source: string,
  wanted: readonly string[],
  most: number,
): Promise<FeatureSet> => {
  const [{ data, cache }, [set, backbone]] = [folders, source.split('.')]
  const file = GIVEN.includes(source) ? join(data, `${set}-features.npz`) : join(cache, `${source}.npz`)
  if (!existsSync(file)) {
    console.error(`embedding ${set} with ${backbone}`)
    mkdirSync(cache, { recursive: true })
    const features = await (backbone in TEXT_MODELS
      ? sentenceFeatures(sentencesIn(data, set), backbone, most)
      : pictureFeatures(folderOf(folders, set), backbone, wanted, most))
    await writeAtomically(file, encodeNpz(features))
  }
  return unwrap(await openDataset(file)) as FeatureSet
}

/** The names of a set's test classes, and of the others. */
export const partsOf = async (data: string, set: string, backbone: string): Promise<string[][]> => {
  // HWU64 comes with no split, so every second intent is a test class.
  if (set === 'hwu64') {
    const intents = [...new Set(sentencesIn(data, set).map(({ label }) => label))].sort()
    return [1, 0].map((odd) => intents.filter((_, n) => n % 2 === odd))
  }
  const split = unwrap(await loadSplit(join(data, `${set}-split.csv`)))
  // A backbone that was trained on the set's training classes would be flattered by them.
  return [['test'], /drawings|characters|conv4/.test(backbone) ? ['val'] : ['train', 'val']].map((parts) => {
    const names = split.filter(({ part }) => parts.includes(part)).map(({ name }) => name)
    return range(Math.min(names.length, MOST_CLASSES)).map(
      (at, _, { length }) => names[Math.floor((at * names.length) / length)],
    )
  })
}

/** Opens `SET.BACKBONE`. */
export const openSource = async (folders: Folders, source: string): Promise<Source> => {
  const [set, backbone] = source.split('.')
  const parts = await partsOf(folders.data, set, backbone)
  const dataset = await featuresOf(folders, source, parts.flat(), SOURCES[source][0])
  const byClass = itemsByClass(dataset)
  const rowsOf = (name: string): Floats[] | undefined =>
    byClass[dataset.classes.indexOf(name)]?.slice(0, SOURCES[source][0]).map((item) => rowOf(dataset.features, item))
  const [test, training] = parts.map((names) =>
    names
      .map((name) => ({ items: rowsOf(name) ?? rowsOf(`examples/${name}`) ?? [], queries: rowsOf(`queries/${name}`) }))
      .filter(({ items }) => items.length > 0),
  )
  return { set, backbone, test, training }
}
