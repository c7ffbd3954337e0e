// Training steps by the trainer's own loop, on a loss that any library can state: the mean square of the features.
import type { Objective } from '../../lib/compute/autodiff/index.js'
import { poolMaps, trainMaps } from '../../lib/vision/backbones/forward.js'
import { wasm } from '../../lib/compute/wasm/index.js'
import type { InSession } from '../../lib/core/backend.js'
import { differentiated, measure } from '../../lib/lab/training/gradients.js'
import { stepsOnDevice } from '../../lib/lab/training/on-device.js'
import { FRESH_STATE, sgd } from '../../lib/lab/training/optimisers.js'
import { stepsOnHost, type DeviceStage, type TrainingStage } from '../../lib/lab/training/stage.js'
import type { Tensor } from '../../lib/core/tensor.js'
import type { TrainableEncoder } from '../../lib/vision/backbones/embed.js'

export const [RATE, MOMENTUM, STEPS] = [0.01, 0.9, 4]

/** Each run starts from the same weights, and gives the loss of each step. */
export const trainingOn = (
  session: InSession | undefined,
  { backbone, model }: TrainableEncoder,
  images: Tensor,
): (() => Promise<number[]>) => {
  const objective: Objective = (ops, weights) => {
    const { maps, statistics } = trainMaps(ops, backbone, weights, ops.constant(images))
    return { ...statistics, loss: ops.mean(ops.mean(ops.square(poolMaps(ops, backbone, {}, maps)), 0), 0) }
  }
  const stage: TrainingStage = {
    ...{ name: 'pretraining', epochs: 1, stepsPerEpoch: STEPS, optimiser: sgd(MOMENTUM, 0), clip: 0 },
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
    await steps({ weights: model.weights, state: FRESH_STATE }, STEPS, async (step, run) => {
      losses[step] = (await run()).loss
    })
    return losses
  }
}
