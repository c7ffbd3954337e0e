import { createHash } from 'node:crypto'
import { range } from '../core/collections.js'
import type { Annotations, DataOptions, Dataset, Expected, FeatureSet, ImageSet } from '../core/dataset.js'
import { attemptAsync, fail, type Outcome } from '../core/failure.js'
import { rowOf } from '../core/tensor.js'
import { catalogueOf } from '../data/catalogue.js'
import { benchmarkLayout } from './benchmark-layouts.js'
import { openFeatures, UNLABELLED } from './feature-files.js'
import { contentsOf, isPictureName, statOf, walk } from './folders.js'
import { imageSetOf, sourceBytes, sourcesOf } from './image-set.js'
import { classFolders, type Listing } from './layout.js'

const imageSetFrom = (items: Listing['items'], cacheBytes?: number): ImageSet =>
  imageSetOf(
    catalogueOf(
      items.map(({ name, path }) => name ?? path),
      items.map(({ label }) => label),
    ),
    items,
    cacheBytes,
  )

/**
 * Opens labelled data: a folder of class folders, one of the paper's data sets as downloaded, or a feature file.
 * Pictures are only listed here. `cacheBytes` bounds those that are kept prepared (512 MiB unless given).
 */
export const openDataset = (
  path: string,
  { cacheBytes, ...options }: DataOptions & Expected & { readonly cacheBytes?: number } = {},
): Promise<Outcome<Dataset & Annotations>> =>
  attemptAsync(async () => {
    if (statOf(path).isDirectory()) {
      const { items, ...annotations } = (await benchmarkLayout(path, contentsOf(path))) ?? classFolders(path)
      return { ...imageSetFrom(items, cacheBytes), ...annotations }
    }
    if (isPictureName(path))
      fail('NoPictures', `${path} is one picture, but labelled data are a folder of class folders`)
    return openFeatures(path, { ...options, labelled: true })
  })

const picturesAt = (path: string): string[] | undefined => {
  if (!statOf(path).isDirectory()) return isPictureName(path) ? [path] : undefined
  const pictures = walk(path).flatMap((folder) => folder.pictures)
  return pictures.length > 0 ? pictures : fail('NoPictures', `${path} has 0 pictures, but needs at least 1`)
}

/** Opens picture files, folders of them and feature files, in order. Pictures that follow each other form one set. */
export const openQueries = (
  paths: readonly string[],
  options: DataOptions & Expected = {},
): Promise<Outcome<readonly (Dataset & Annotations)[]>> =>
  attemptAsync(async () => {
    const runs: (FeatureSet | string[][])[] = []
    for (const path of paths) {
      const [pictures, last] = [picturesAt(path), runs.at(-1)]
      if (pictures === undefined) runs.push(await openFeatures(path, { ...options, labelled: false }))
      else if (Array.isArray(last)) last.push(pictures)
      else runs.push([pictures])
    }
    return runs.map((run) =>
      Array.isArray(run) ? imageSetFrom(run.flat().map((path) => ({ path, label: UNLABELLED }))) : run,
    )
  })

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
        : sources
          ? sourceBytes(sources[item])
          : await dataset.pixels([item], THUMBNAIL)
    hash.update(JSON.stringify([dataset.classes[dataset.labels[item]], content.length])).update(content)
  }
  return hash.digest('hex')
}
