import type { Classifier } from '../classifier/classifier.js'
import { widthOf } from '../classifier/features.js'
import { openWith } from '../classifier/fetch.js'
import { classifierToBytes, type OpenOptions, type SaveOptions } from '../classifier/file.js'
import type { Input } from '../classifier/inputs.js'
import type { DataOptions, Dataset, Expected } from '../core/dataset.js'
import { within } from '../core/messages.js'
import type { Watch } from '../core/progress.js'
import type { HubOptions } from '../models/hub/requests.js'
import { openQueries } from './data/dataset.js'
import { readChecked } from './data/heads.js'
import { writeAtomically } from './files.js'
import { diskCache } from './hub-cache.js'
import { withEnvironment } from './hub-settings.js'

export interface FileOptions extends Watch, DataOptions {
  /** The most worker threads that embed pictures; one for each core unless given. */
  readonly threads?: number
  /** `false` neither reads nor keeps pictures' features in the user's cache. */
  readonly cache?: boolean
}

/** Writes a classifier. The path holds the old file or the new one, never a part. */
export const saveClassifier = async <I>(
  path: string,
  classifier: Classifier<I>,
  options?: SaveOptions,
): Promise<void> => writeAtomically(path, classifierToBytes(classifier, options))

/**
 * Reads a classifier's file, and fetches any backbone from the hub that it names, unless that is given as `model`.
 * Give your own `backbone` again if it had one.
 */
export const loadClassifier = async <I = Input>(
  path: string,
  options: OpenOptions<I> & HubOptions = {},
): Promise<Classifier<I>> =>
  within(path, async () => openWith(diskCache, await readChecked(path), withEnvironment(options)))

/** What a classifier knows of its features, which settles how a doubtful table is read. */
export const expectedBy = <I>(classifier: Classifier<I>): Expected => ({
  columns: classifier.model.columns,
  width: widthOf(classifier),
})

/** Unlabelled data: paths to pictures, folders of them and feature files, or data sets that are already open. */
export type Queries = readonly string[] | readonly Dataset[]

const arePaths = (queries: Queries): queries is readonly string[] => queries.every((path) => typeof path === 'string')

export const openedQueries = async (
  queries: string | Queries,
  options: DataOptions & Expected,
): Promise<readonly Dataset[]> => {
  const all = typeof queries === 'string' ? [queries] : queries
  return arePaths(all) ? openQueries(all, options) : all
}
