import type { Backend, InSession } from '../../core/backend.js'
import type { Dataset } from '../../core/dataset.js'
import type { Model } from '../../core/model.js'
import type { Tensor } from '../../core/tensor.js'
import type { Table } from '../../core/method.js'
import type { Gradients } from './gradients.js'
import type { Plan } from './plan.js'
import type { TrainingSettings } from './settings.js'
import type { Shard } from './shard.js'

/** Where the work is done. The trainer itself knows nothing of threads or files. */
export interface Workbench {
  readonly backend: Backend
  /** A device that is to hold a backbone while it trains. */
  readonly session?: InSession
  /** Lets the event loop run between steps, so that progress shows and an abort can arrive. */
  readonly pause: () => Promise<void>
  /** The features of some of the data set's items under a model, and their maps if asked. */
  readonly embed: (items: readonly number[], model: Model, maps: boolean) => Promise<Table<Tensor>>
  /** `measureShard` for each shard, on any threads. */
  readonly measureShards: (shards: readonly Shard[]) => Promise<readonly Gradients[]>
}

/** What both stages of a training run share. */
export interface Run {
  readonly dataset: Dataset
  readonly plan: Plan
  readonly settings: TrainingSettings
  readonly workbench: Workbench
}
