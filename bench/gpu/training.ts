// Training steps by the trainer's own loop, on a loss that any library can state: the mean square of the features.
import type { Objective } from '../../lib/compute/autodiff/index.js'
import { poolMaps, trainMaps } from '../../lib/vision/backbones/forward.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import type { InSession } from '../../lib/core/backend.js'
import { differentiated, measure } from '../../lib/lab/training/gradients.js'
import { stepsOnDevice } from '../../lib/lab/training/on-device.js'
import { FRESH_STATE, sgd } from '../../lib/lab/training/optimisers.js'
import { stepsOnHost, type DeviceStage, type TrainingStage } from '../../lib/lab/training/stage.js'
import type { Workload } from './contest.js'

export const [RATE, MOMENTUM] = [0.01, 0.9]

export const trainingOn = (
  session: InSession | undefined,
  { encoder, images }: Workload,
  count: number,
): (() => Promise<number[]>) => {
  const { backbone, model } = encoder
  const objective: Objective = (ops, weights) => {
    const { maps, statistics } = trainMaps(ops, backbone, weights, ops.constant(images))
    return { ...statistics, loss: ops.mean(ops.mean(ops.square(poolMaps(ops, backbone, {}, maps)), 0), 0) }
  }
  const stage: TrainingStage = {
    ...{ name: 'pretraining', epochs: 1, stepsPerEpoch: count, optimiser: sgd(MOMENTUM, 0), clip: 0 },
    rate: () => RATE,
    measure: async (weights) => measure(wasm, weights, objective),
    validate: () => Promise.reject(new Error('steps alone are not validated')),
  }
  const onDevice: DeviceStage = {
    holds: () => true,
    measure: async ({ ops, held }) => ({ held: differentiated(ops, held, objective) }),
  }
  const steps = session ? stepsOnDevice(session, stage, onDevice) : stepsOnHost(stage)
  return async () => {
    const losses: number[] = []
    await steps({ weights: model.weights, state: FRESH_STATE }, count, async (step, run) => {
      losses[step] = (await run()).loss
    })
    return losses
  }
}
