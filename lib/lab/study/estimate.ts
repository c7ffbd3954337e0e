// A rough time for each job, from its arithmetic and a moment's measurement of this machine.
import { initBackbone } from '../../vision/backbones/backbone.js'
import { inferMaps } from '../../vision/backbones/forward.js'
import { wasm } from '../../compute/wasm/index.js'
import { flopsOf } from '../../bench/flops.js'
import { secondsPerCall } from '../../bench/timing.js'
import { mapNamed } from '../../core/collections.js'
import { keyOf } from '../../core/random.js'
import { filled } from '../../core/tensor.js'
import { widthsOf } from '../training/settings.js'
import type { Job } from './jobs.js'
import type { BackboneRecipe } from './profiles.js'

const SIDE = 256

/** Floating-point operations a second, on one core. */
const measureSpeed = async (): Promise<number> => {
  const matrix = filled([SIDE, SIDE], 1)
  const multiply = (): unknown => wasm.run((ops) => ops.read(ops.matmul(ops.constant(matrix), ops.constant(matrix))))
  await secondsPerCall(multiply, 0.1)
  return (2 * SIDE ** 3) / (await secondsPerCall(multiply, 0.2))
}

const flopsPerPicture = (recipe: BackboneRecipe): number => {
  const backbone = { name: recipe.backbone, channels: 3, widths: widthsOf({ ...recipe, ...recipe.settings }) }
  const [weights, picture] = [initBackbone(keyOf(0), backbone), filled([1, recipe.size, recipe.size, 3], 0)]
  return flopsOf((ops) => [inferMaps(ops, backbone, mapNamed(weights, ops.constant), ops.constant(picture))])
}

/** Measured costs, as the arithmetic that takes as long: starting a job, decoding a picture, an episode's upkeep. */
const [START, PICTURE, EPISODE] = [4e10, 1e7, 2e7]
const PICTURES_PER_EPISODE = 165
/** A training step, against the inference of the same items. */
const TRAINING_FACTOR = 3.5
/** Each training episode brings this many validation episodes, and each epoch embeds pictures for them. */
const [VALIDATION_EPISODES, VALIDATION_PICTURES] = [4, 30]

/** The seconds that these jobs would take on one core of this machine. */
export const coreSeconds = async (jobs: readonly Job[], width: number, testPictures: number): Promise<number> => {
  const recipes = new Set(jobs.flatMap(({ work }) => work.backbone ?? []))
  const costs = new Map([...recipes].map((recipe) => [recipe, flopsPerPicture(recipe)]))
  const episode = EPISODE + 8 * PICTURES_PER_EPISODE * width ** 2
  const flops = jobs.map(({ stage, work: { count, backbone } }) => {
    const picture = (backbone && costs.get(backbone)) ?? 0
    const step = TRAINING_FACTOR * (PICTURES_PER_EPISODE * picture + episode)
    return {
      backbones: count * (TRAINING_FACTOR * picture + PICTURE),
      features: count * (picture + PICTURE),
      models: count * (step + VALIDATION_EPISODES * episode + VALIDATION_PICTURES * picture),
      evaluations: count * episode + testPictures * picture,
    }[stage]
  })
  return flops.reduce((total, job) => total + START + job, 0) / (await measureSpeed())
}

const UNITS = Object.entries({ days: 86_400, hours: 3600, minutes: 60 })

export const formatDuration = (seconds: number): string => {
  const [unit, length] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ['seconds', 1]
  return `${Math.round(seconds / length)} ${unit}`
}
