import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import * as E from 'fp-ts/lib/Either.js'
import type { Named } from '../core/collections.js'
import { refuse, type Outcome } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import { PRESET_NAMES } from '../core/model.js'
import { FEATURE_SETTINGS, type Schema } from '../core/settings.js'
import { adaptive } from '../baselines/adaptive.js'
import { feat, featProbability } from '../baselines/feat.js'
import { glocal } from '../baselines/glocal.js'
import { knn } from '../baselines/knn.js'
import { openmax } from '../baselines/openmax.js'
import { oslo } from '../baselines/oslo.js'
import { peeler, peelerProbability } from '../baselines/peeler.js'
import { protonet, protonetNormalised, protonetProbability } from '../baselines/protonet.js'
import { relationnet } from '../baselines/relationnet.js'
import { snatcher } from '../baselines/snatcher.js'
import { tane, taneAtt } from '../baselines/tane.js'
import { metMethods } from '../met/met.js'
import type { Method } from '../core/method.js'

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

export const methodNamed = (name: string): Outcome<Method> => {
  const method = methods.find((candidate) => candidate.name === name)
  const names = methods.map((candidate) => candidate.name).join(', ')
  return method ? E.right(method) : refuse('UnknownMethod', `there is no method "${name}": choose from ${names}`)
}

export const isModulePath = (name: string): boolean => /\.[cm]?[jt]s$/.test(name)

const FIELDS = { name: 'string', transductive: 'boolean', check: 'function', bind: 'function' }

/** A built-in method by its name, or the default export of the module at this path. Loading a module runs its code. */
export const methodFrom = async (name: string): Promise<Outcome<Method>> => {
  if (!isModulePath(name)) return methodNamed(name)
  try {
    const { default: found } = (await import(pathToFileURL(resolve(name)).href)) as { default?: Named<unknown> }
    const wrong = Object.entries(FIELDS).find(([field, type]) => typeof found?.[field] !== type)
    if (wrong === undefined) return E.right(found as unknown as Method)
    return refuse('UnknownMethod', `${name} must export a method as its default, whose ${wrong[0]} is a ${wrong[1]}`)
  } catch (error) {
    return refuse('UnknownMethod', `cannot load the method in ${name} (${causeOf(error)})`)
  }
}

/** Every setting that some built-in method reads, under any preset. One run's settings may serve several methods. */
export const builtInSettings = (): Schema =>
  Object.assign(
    {},
    FEATURE_SETTINGS,
    ...methods.flatMap((method) => PRESET_NAMES.map((preset) => method.settings?.(preset))),
  )
