import type { DataOptions, Expected } from '../../core/dataset.js'
import type { Tensor } from '../../core/tensor.js'

/** What a feature file holds: rows [items, d], and each row's class where labels were asked for. */
export interface FeatureRows {
  readonly features: Tensor
  readonly labels?: readonly string[]
  readonly columns?: readonly string[]
  readonly warnings?: readonly string[]
  readonly reading?: string
  readonly madeBy?: string
  readonly splitFolders?: readonly string[]
}

/** Queries need no labels, and any that their file has are not read. */
export interface FeatureOptions extends DataOptions, Expected {
  readonly labelled: boolean
}

/** Squared distances between features up to this size stay within float32. */
export const LARGEST_FEATURE = 1e15
