import { readFileSync } from 'node:fs'
import type { Named } from '../core/collections.js'
import type { Model } from '../core/model.js'
import { fingerprintOf } from '../models/provenance.js'

/** The classes that each shipped backbone has seen, by its fingerprint, which its heads and its features share. */
const SHIPPED = new URL('../../models/seen.json', import.meta.url)

/** The classes that trained a model and those that validated it, as far as they are known. */
export const seenBy = (model: Model): Model['seen'] =>
  model.seen ?? (JSON.parse(readFileSync(SHIPPED, 'utf8')) as Named<Model['seen']>)[fingerprintOf(model) ?? '']
