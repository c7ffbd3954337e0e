import * as v from 'valibot'
import { mapNamed, type Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { conformJson, Finite, Natural } from '../../core/schema.js'
import type { Tensor } from '../../core/tensor.js'
import { CHECKSUM, decodeSafetensors, encodeSafetensors } from '../../models/safetensors.js'
import { prefixed, under } from '../prefixed.js'
import type { Progress } from './loop.js'
import type { StageName } from './stage.js'

/** How far each stage has come. A run that is given one goes on to the same result as if it had never stopped. */
export type Checkpoint = Readonly<Partial<Record<StageName, Progress>>>

const CHECKPOINT_FORMAT = '2'

const Stage = v.picklist(['pretraining', 'episodes'])
const Figures = { accuracy: Finite, auroc: Finite, merit: Finite, collapsed: v.boolean() }
const Epoch = v.object({ stage: Stage, epoch: Natural, terms: v.record(v.string(), Finite), ...Figures })
const Stages = v.record(Stage, v.object({ steps: Natural, history: v.array(Epoch), unnamed: v.optional(v.boolean()) }))

/** @param run - Names the data and settings, so that no other run takes the checkpoint for its own. */
export const checkpointToBytes = (checkpoint: Checkpoint, run: string): Uint8Array => {
  const parts = Object.entries(checkpoint).flatMap(([stage, { weights, best, state }]) =>
    Object.entries({ weights, best, averages: state.averages }).map(([of, all]) => prefixed(`${stage}/${of}/`, all)),
  )
  const stages = mapNamed(checkpoint, ({ state, history, unnamed }) => ({ steps: state.steps, history, unnamed }))
  const metadata = { [CHECKSUM]: '', met_checkpoint: CHECKPOINT_FORMAT, run, stages: JSON.stringify(stages) }
  return encodeSafetensors({ tensors: Object.assign({}, ...parts), metadata })
}

export const checkpointFromBytes = (bytes: Uint8Array, run: string): Checkpoint => {
  const { tensors, metadata } = decodeSafetensors(bytes)
  // Format 1 named a run by the bytes of a model format that is no longer written.
  const unnamed = metadata.met_checkpoint === '1'
  if (!unnamed && (metadata.met_checkpoint !== CHECKPOINT_FORMAT || metadata.run !== run))
    fail('BadOptions', 'it is the checkpoint of a run with other data or settings')
  return mapNamed(conformJson('BadModel', 'the stages', Stages, metadata.stages), ({ steps, ...rest }, stage) => {
    const part = (name: string): Named<Tensor> => under(`${stage}/${name}/`, tensors)
    const state = { steps, averages: part('averages') }
    return { unnamed, ...rest, weights: part('weights'), best: part('best'), state }
  })
}
