import { fail } from '../../core/failure.js'
import { PRESET_NAMES } from '../../core/model.js'
import { BACKBONE_SETTINGS, type Schema } from '../../core/settings.js'
import { adaptive } from '../../classifier/scorers/adaptive.js'
import { feat, featProbability } from './feat.js'
import { glocal } from './glocal.js'
import { knn } from './knn.js'
import { openmax } from './openmax.js'
import { oslo } from './oslo.js'
import { peeler, peelerProbability } from './peeler.js'
import { protonet, protonetNormalised, protonetProbability } from './protonet.js'
import { relationnet } from './relationnet.js'
import { snatcher } from './snatcher.js'
import { tane, taneAtt } from './tane.js'
import { metMethods } from '../../met/met.js'
import type { Method } from '../../core/method.js'

/** The methods that MET is compared with, in the order of the paper's Table 1. */
export const baselines: readonly Method[] = [
  protonet,
  protonetProbability,
  protonetNormalised,
  knn,
  relationnet,
  openmax,
  feat,
  featProbability,
  peeler,
  peelerProbability,
  snatcher,
  taneAtt,
  tane,
  glocal,
  oslo,
]

export const methods: readonly Method[] = [...baselines, adaptive, ...metMethods]

export const methodNamed = (name: string): Method => {
  const method = methods.find((candidate) => candidate.name === name)
  const names = methods.map((candidate) => candidate.name).join(', ')
  return method ? method : fail('UnknownMethod', `there is no method "${name}": choose from ${names}`)
}

/** Every setting that some built-in method reads, under any preset. One run's settings may serve several methods. */
export const builtInSettings = (): Schema =>
  Object.assign(
    {},
    BACKBONE_SETTINGS,
    ...methods.flatMap((method) => PRESET_NAMES.map((preset) => method.settings?.(preset))),
  )
