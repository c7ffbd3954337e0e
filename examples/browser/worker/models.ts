// Each project's model, in a classifier that has nothing enrolled or that is the file which was opened.
import { get, set } from 'idb-keyval'
import { classifierToBytes, enrol, modelFromBytes } from 'meta-evidential-transformer'
import type { Classifier, Watch } from 'meta-evidential-transformer'
import { fetchClassifier, loadModel } from 'meta-evidential-transformer/hub'
import type { Kind } from '../project.js'
import { fetchOwn, readSettings } from '../settings.js'
import { modelStore } from '../storage.js'
import { plainly } from './plain.js'

/** Which model a project needs. */
export interface Need {
  readonly modelKey: string
  readonly kind: Kind
  readonly name?: string
  /** Whether it must be the one that is kept, even through an upgrade. */
  readonly isBound: boolean
}

/** A webcam's frames are seen smaller than photographs, which nearly doubles how many are answered in a second. */
const WEBCAM_SIZE = 168

const UNUSABLE = 'The model is damaged, or is of a kind that the studio cannot run.'

const fresh = async ({ kind, name = 'dinov2-small' }: Need, watch: Watch): Promise<Classifier> => {
  const { drawings, hub: endpoint } = await readSettings()
  const size = kind === 'webcam' && !/siglip/i.test(name) ? WEBCAM_SIZE : undefined
  const model =
    kind === 'drawings'
      ? modelFromBytes(await (await fetchOwn(drawings)).arrayBuffer())
      : await loadModel(name, { endpoint, size, ...watch })
  return plainly(await enrol({}, { model: plainly(model, UNUSABLE) }), UNUSABLE)
}

const fromBytes = async (bytes: Uint8Array, watch: Watch): Promise<Classifier> =>
  plainly(
    await fetchClassifier(bytes, { endpoint: (await readSettings()).hub, ...watch }),
    'It is not a classifier’s file, or is damaged.',
  )

// Where storage is full or forbidden the page says so, and goes on working.
const keep = (modelKey: string, bytes: Uint8Array): Promise<void> => set(modelKey, bytes, modelStore).catch(() => {})

/** By `modelKey`, and new ones by kind and name too, so that starting again loads no second copy. */
const loaded = new Map<string, Classifier>()

export const baseOf = (modelKey: string): Classifier => loaded.get(modelKey) as Classifier

export const load = async (need: Need, watch: Watch): Promise<void> => {
  const { modelKey, kind, name, isBound } = need
  if (isBound && loaded.has(modelKey)) return
  const kept = isBound && (await get<Uint8Array>(modelKey, modelStore).catch(() => undefined))
  if (kept) return void loaded.set(modelKey, await fromBytes(kept, watch))
  const empty = loaded.get(`${kind} ${name}`) ?? (await fresh(need, watch))
  loaded.set(`${kind} ${name}`, empty).set(modelKey, empty)
  await keep(modelKey, classifierToBytes(empty))
}

/** Opens a classifier's file, and keeps it as the model of `modelKey`. */
export const adopt = async (modelKey: string, bytes: Uint8Array, watch: Watch): Promise<Classifier> => {
  const classifier = await fromBytes(bytes, watch)
  if (!classifier.model.preprocessing)
    throw new Error('It classifies feature vectors, and the studio has only pictures.')
  await keep(modelKey, bytes)
  loaded.set(modelKey, classifier)
  return classifier
}
