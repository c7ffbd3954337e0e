import * as v from 'valibot'
import type { Named } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import type { Tensor } from '../../core/tensor.js'
import type { Progress } from './loop.js'
import type { Checkpoint } from './train.js'
import { CHECKSUM, decodeSafetensors, encodeSafetensors } from '../../models/safetensors.js'
import { conformJson, Finite, Natural } from '../../core/schema.js'

const CHECKPOINT_FORMAT = '1'

const TrainingStage = v.picklist(['pretraining', 'episodes'])
const Epoch = v.object({
  stage: TrainingStage,
  epoch: Natural,
  terms: v.record(v.string(), Finite),
  accuracy: Finite,
  auroc: Finite,
  merit: Finite,
  collapsed: v.boolean(),
})
const Stages = v.record(TrainingStage, v.object({ steps: Natural, history: v.array(Epoch) }))

const prefixed = (prefix: string, tensors: Named<Tensor>): [string, Tensor][] =>
  Object.entries(tensors).map(([name, value]) => [prefix + name, value])

const under = (prefix: string, tensors: Named<Tensor>): Named<Tensor> =>
  Object.fromEntries(
    Object.entries(tensors).flatMap(([name, value]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    ),
  )

/** @param run - Names the data and settings, so that no other run takes the checkpoint for its own. */
export const checkpointToBytes = (checkpoint: Checkpoint, run: string): Uint8Array => {
  const stages = Object.entries(checkpoint)
  const tensors = stages.flatMap(([stage, { weights, best, state }]) => [
    ...prefixed(`${stage}/weights/`, weights),
    ...prefixed(`${stage}/best/`, best),
    ...prefixed(`${stage}/averages/`, state.averages),
  ])
  const positions = stages.map(([stage, { state, history }]) => [stage, { steps: state.steps, history }])
  return encodeSafetensors({
    tensors: Object.fromEntries(tensors),
    metadata: {
      [CHECKSUM]: '',
      met_checkpoint: CHECKPOINT_FORMAT,
      run,
      stages: JSON.stringify(Object.fromEntries(positions)),
    },
  })
}

export const checkpointFromBytes = (bytes: Uint8Array, run: string): Checkpoint => {
  const { tensors, metadata } = decodeSafetensors(bytes)
  if (metadata.met_checkpoint !== CHECKPOINT_FORMAT || metadata.run !== run) {
    fail('OtherRun', 'it is the checkpoint of a run with other data or settings')
  }
  const stages = Object.entries(conformJson('BadCheckpoint', 'the stages', Stages, metadata.stages))
  return Object.fromEntries(
    stages.map(([stage, { steps, history }]): [string, Progress] => {
      const [weights, best, averages] = ['weights', 'best', 'averages'].map((part) =>
        under(`${stage}/${part}/`, tensors),
      )
      return [stage, { weights, best, history, state: { steps, averages } }]
    }),
  )
}
