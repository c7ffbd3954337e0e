import type { Preprocessing } from './model.js'
import type { Watch } from './progress.js'
import type { Tensor } from './tensor.js'

/** Items in classes. Item i is called `names[i]` (a path, or a file and row) and is of class `classes[labels[i]]`. */
export interface Catalogue {
  readonly classes: readonly string[]
  readonly labels: readonly number[]
  readonly names: readonly string[]
  /** The split folder, such as `train`, that each item's class folder is in. */
  readonly splitFolders?: readonly string[]
}

/** The one class of queries. */
export const UNLABELLED = ''

export interface FeatureSet extends Catalogue {
  readonly kind: 'features'
  /** [items, d] */
  readonly features: Tensor
  /** The features' names, where they come from a table. */
  readonly columns?: readonly string[]
  /** The backbone that made the features, where the file says. */
  readonly madeBy?: string
}

/** The file that a set was read from. Its items are named `file[row]`. */
export const fileOf = ({ names }: FeatureSet): string => names[0].replace(/\[\d+\]$/, '')

/** Pictures that are read on demand, so that memory follows the batch and not the data set. */
export interface ImageSet extends Catalogue {
  readonly kind: 'images'
  /**
   * The chosen items, resized and cropped, as bytes [items, size, size, channels].
   * Rejects with a `MetError` that names any file that cannot be read.
   */
  readonly pixels: (items: readonly number[], preprocessing: Preprocessing) => Promise<Uint8Array>
}

export type Dataset = FeatureSet | ImageSet

export const PARTS = ['train', 'val', 'test'] as const
export type Part = (typeof PARTS)[number]

/** One row of a split file. An `open` training class is an opponent; with no role, a class may play either. */
export interface SplitEntry {
  readonly name: string
  readonly part: Part
  readonly role?: 'closed' | 'open'
  readonly group?: string
}

export type Split = readonly SplitEntry[]

/** What a folder says of its classes besides their pictures, by class name. `met split` starts from this. */
export interface Annotations {
  /** The division into parts that comes with miniImageNet and tieredImageNet. It has no roles. */
  readonly split?: Split
  readonly groups?: ReadonlyMap<string, string>
  /** Which columns or arrays became the label and the features, as a sentence. */
  readonly reading?: string
}

/** How to read data whose file or folder leaves a doubt. */
export interface DataOptions extends Pick<Watch, 'onWarning'> {
  /** The column, or the array of an `.npz`, that names each item's class. */
  readonly labelColumn?: string
  /** Columns or arrays that are not features. Giving a list, even an empty one, makes doubtful columns features. */
  readonly ignoreColumns?: readonly string[]
  /** Leaves out pictures that cannot be decoded, with a warning for each, instead of refusing them. */
  readonly skipBad?: boolean
}

/** The features that are expected, where a classifier or a model knows them. They settle what a few rows cannot. */
export interface Expected {
  readonly columns?: readonly string[]
  readonly width?: number
}
