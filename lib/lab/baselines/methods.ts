import { fail } from '../../core/failure.js'
import { PRESET_NAMES, type Settings } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { BACKBONE_SETTINGS, checkSetting, type Schema } from '../../core/settings.js'
import { evidential } from '../../met/evidence/method.js'
import { adaptive } from './adaptive.js'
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

export const methods: readonly Method[] = [...baselines, adaptive, evidential, ...metMethods]

const NAMES = methods.map(({ name }) => name)

export const methodNamed = (name: string): Method =>
  methods[NAMES.indexOf(name)] ?? fail('BadOptions', `there is no method "${name}": choose from ${NAMES.join(', ')}`)

/**
 * Refuses a setting that is wrong, and warns of one that is not `read`. One run's settings may serve several methods,
 * so any built-in method's are right, and so are `others`. The caller's own method may read any.
 */
export const checkGiven = (given: Settings, used: Method[], read: Schema, others: Schema, watch: Watch): void => {
  const builtIn = methods.flatMap((method) => PRESET_NAMES.map((preset) => method.settings?.(preset)))
  const known: Schema = Object.assign({}, ...builtIn, others, read, BACKBONE_SETTINGS)
  const own = used.filter((method) => !methods.includes(method))
  for (const [name, value] of Object.entries(given)) {
    const isRead = Object.hasOwn({ ...read, ...BACKBONE_SETTINGS }, name)
    if (isRead || own.length === 0) checkSetting(known, name, value)
    if (!isRead && own.every(({ settings }) => settings !== undefined))
      watch.onWarning?.({ _tag: 'IdleSetting', message: `${name} changes nothing, since nothing here reads it` })
  }
}
