import { workerData } from 'piscina'
import { attemptAsync, type Outcome } from '../../core/failure.js'
import type { Encoder } from '../../vision/backbones/embed.js'
import { readPixels, type Prepared } from './image-set.js'
import type { Source } from './sources.js'

/** Decodes and resizes a batch that a device will embed. */
export default (batch: readonly Source[]): Promise<Outcome<Prepared>> =>
  attemptAsync(() => readPixels(batch, workerData as Encoder))
