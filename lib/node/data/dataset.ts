import { createHash } from 'node:crypto'
import pMap from 'p-map'
import { range } from '../../core/collections.js'
import {
  UNLABELLED,
  type Annotations,
  type DataOptions,
  type Dataset,
  type Expected,
  type FeatureSet,
  type ImageSet,
} from '../../core/dataset.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { rowOf } from '../../core/tensor.js'
import { catalogueOf, warnOfTwins } from '../../data/catalogue.js'
import type { FeatureOptions } from '../../data/tables/feature-table.js'
import { soundPictures } from '../pictures/bad-pictures.js'
import { companionsAmong, identityOf, isPictureName, statOf, survey, type Bounds } from './folders.js'
import { imageSetOf, sourcesOf } from '../pictures/image-set.js'
import type { Listing } from './layout.js'
import { isPicture } from '../pictures/picture.js'
import { sourceBytes } from '../pictures/sources.js'

const imageSetFrom = async (
  { items: all, warnings: leftOut = [], ...annotations }: Listing,
  options: DataOptions & Bounds & { readonly cacheBytes?: number },
): Promise<ImageSet & Annotations> => {
  const items = options.onUnreadable ? all : await soundPictures(all, options)
  for (const message of leftOut) options.onWarning?.({ _tag: 'LeftOut', message })
  const catalogue = catalogueOf(
    items.map(({ name, path }) => name ?? path),
    items.map(({ label }) => label),
  )
  const splitFolders = items.flatMap(({ splitFolder }) => splitFolder ?? [])
  return {
    ...imageSetOf(catalogue, items, options.cacheBytes),
    ...(splitFolders.length > 0 && { splitFolders }),
    ...annotations,
  }
}

const isFeatureName = (name: string): boolean => /\.(np[yz]|[ct]sv|txt|jsonl?|ndjson|parquet)$/i.test(name)

const isPictureFile = async (path: string): Promise<boolean> =>
  isPictureName(path) || (!isFeatureName(path) && statOf(path).isFile() && isPicture(path))

/** The readers of features and of layouts are loaded when they are needed, so that one picture is answered sooner. */
const openFeatures = async (path: string, options: FeatureOptions): Promise<FeatureSet & Annotations> =>
  (await import('./feature-files.js')).openFeatures(path, options)

const listingAt = async (path: string, options: DataOptions): Promise<Listing | undefined> =>
  (await import('./benchmark-layouts.js')).listingAt(path, options)

/**
 * Opens labelled data: a folder of pictures, one of the paper's data sets as downloaded, or a feature file.
 * Pictures are listed and checked here, not kept. `cacheBytes` bounds those kept prepared (512 MiB unless given).
 */
export const openDataset = async (
  path: string,
  options: DataOptions & Expected & { readonly cacheBytes?: number } = {},
): Promise<Dataset & Annotations> => {
  const listing = await listingAt(path, options)
  if (listing === undefined && (await isPictureFile(path))) {
    fail('TooLittleData', `${path} is one picture, but labelled data are a folder of class folders`)
  }
  const dataset = await (listing ? imageSetFrom(listing, options) : openFeatures(path, { ...options, labelled: true }))
  warnOfTwins(dataset.classes, options)
  return dataset
}

const picturesAt = async (path: string, bounds: Bounds): Promise<Listing | undefined> => {
  const unlabelled = (path: string): Listing['items'][number] => ({ path, label: UNLABELLED })
  if (!statOf(path).isDirectory()) return (await isPictureFile(path)) ? { items: [unlabelled(path)] } : undefined
  const { folders, warnings } = await survey(path, undefined, bounds)
  const items = folders.flatMap(({ pictures }) => pictures.map(unlabelled))
  return items.length > 0 ? { items, warnings } : fail('TooLittleData', `${path} has 0 pictures, but needs at least 1`)
}

/** A shell's `*` names pictures' companions too, and the folder that is sorted into. */
const queriesAmong = (paths: readonly string[], { outside }: Bounds): readonly string[] => {
  const companions = new Set([...companionsAmong(paths).values()].flat())
  const queries = paths.filter(
    (path) =>
      (!companions.has(path) || /\.(np[yz]|[ct]sv|parquet)$/i.test(path)) &&
      (outside === undefined || identityOf(path) !== identityOf(outside)),
  )
  return queries.length > 0 || paths.length === 0 ? queries : fail('BadOptions', `cannot sort ${outside} into itself`)
}

/** Opens picture files, folders of them and feature files, in order. Pictures that follow each other form one set. */
export const openQueries = async (
  paths: readonly string[],
  options: DataOptions & Expected & Bounds = {},
): Promise<readonly (Dataset & Annotations)[]> => {
  const runs: (Dataset | Listing[])[] = []
  const open = async (path: string): Promise<void> => {
    const [pictures, last] = [await picturesAt(path, options), runs.at(-1)]
    if (pictures === undefined) runs.push(await openFeatures(path, { ...options, labelled: false }))
    else if (Array.isArray(last)) last.push(pictures)
    else runs.push([pictures])
  }
  for (const path of queriesAmong(paths, options)) {
    const opening = await attemptAsync(() => open(path))
    if (opening._tag === 'Left' && options.onUnreadable) options.onUnreadable({ path, ...opening.left })
    else unwrap(opening)
  }
  const joined = (run: readonly Listing[]): Listing => ({
    items: run.flatMap(({ items }) => items),
    warnings: run.flatMap(({ warnings = [] }) => warnings),
  })
  return pMap(runs, (run) => (Array.isArray(run) ? imageSetFrom(joined(run), options) : run), { concurrency: 1 })
}

/** How pictures that are not in files are hashed. */
const THUMBNAIL = { size: 32, mean: [0, 0, 0], std: [1, 1, 1] }

/**
 * The SHA-256 of each item's class and content, in order: a picture's stored bytes, or a row's values. Paths play no
 * part, so a copy has the same hash. It reads every picture, so on a large set give just the `items` that are used.
 */
export const datasetHash = async (
  dataset: Dataset,
  items: readonly number[] = range(dataset.labels.length),
): Promise<string> => {
  const hash = createHash('sha256')
  const sources = dataset.kind === 'images' ? sourcesOf(dataset) : undefined
  for (const item of items) {
    const content =
      dataset.kind === 'features'
        ? new Float64Array(rowOf(dataset.features, item))
        : sources && !sources[item].bytes
          ? sourceBytes(sources[item])
          : await dataset.pixels([item], THUMBNAIL)
    hash.update(JSON.stringify([dataset.classes[dataset.labels[item]], content.length])).update(content)
  }
  return hash.digest('hex')
}
