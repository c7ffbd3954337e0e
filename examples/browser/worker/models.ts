// Each project's model, in a classifier that has nothing enrolled or that is the file which was opened.
import { get, set } from 'idb-keyval'
import { classifierToBytes, enrol, modelFromBytes, unwrap } from 'meta-evidential-transformer'
import type { Classifier, Model, Watch } from 'meta-evidential-transformer'
import { fetchClassifier, loadModel } from 'meta-evidential-transformer/hub'
import type { Kind } from '../project.js'
import { modelStore } from '../storage.js'
import { fetchOwn, readSettings } from './settings.js'

/** Which model a project needs. */
export interface Need {
  readonly modelKey: string
  readonly kind: Kind
  /** Features fit only the model that made them, so a project that has had any keeps its model through an upgrade. */
  readonly isBound: boolean
}

type OnProgress = Watch['onProgress']

/** A webcam's frames are seen smaller than photographs, which nearly doubles how many are answered in a second. */
const WEBCAM_SIZE = 168

const newModel = async (kind: Kind, onProgress: OnProgress): Promise<Model> => {
  const { drawings, model = 'dinov2-small', hub: endpoint } = await readSettings()
  if (kind === 'drawings') return unwrap(modelFromBytes(await (await fetchOwn(drawings)).arrayBuffer()))
  return unwrap(await loadModel(model, { endpoint, onProgress, size: kind === 'webcam' ? WEBCAM_SIZE : undefined }))
}

const fromBytes = async (bytes: Uint8Array, onProgress: OnProgress): Promise<Classifier> =>
  unwrap(await fetchClassifier(bytes, { endpoint: (await readSettings()).hub, onProgress }))

// Where storage is full or forbidden the page says so, and goes on working.
const keep = (modelKey: string, bytes: Uint8Array): Promise<void> => set(modelKey, bytes, modelStore).catch(() => {})

/** By `modelKey`, and for new projects by `kind` too, so that starting again loads no second copy. */
const loaded = new Map<string, Promise<Classifier>>()

/** A load that fails is forgotten, so that it can be tried again. */
const once = (key: string, load: () => Promise<Classifier>): Promise<Classifier> => {
  const base = loaded.get(key) ?? load()
  loaded.set(key, base)
  base.catch(() => loaded.delete(key))
  return base
}

export const baseOf = ({ modelKey, kind, isBound }: Need, onProgress?: OnProgress): Promise<Classifier> =>
  once(modelKey, async () => {
    const kept = isBound && (await get<Uint8Array>(modelKey, modelStore).catch(() => undefined))
    if (kept) return fromBytes(kept, onProgress)
    const empty = await once(kind, async () => unwrap(await enrol({}, { model: await newModel(kind, onProgress) })))
    await keep(modelKey, classifierToBytes(empty))
    return empty
  })

/** Opens a classifier's file, and keeps it as the model of `modelKey`. */
export const adopt = async (modelKey: string, bytes: Uint8Array, onProgress: OnProgress): Promise<Classifier> => {
  const classifier = await fromBytes(bytes, onProgress)
  if (!classifier.model.preprocessing)
    throw new Error('it classifies feature vectors, and the studio has only pictures')
  await keep(modelKey, bytes)
  loaded.set(modelKey, Promise.resolve(classifier))
  return classifier
}
