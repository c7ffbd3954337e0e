import { NUISANCES } from '../core/binaries.generated.js'
import { textToIntegers } from '../core/bytes/text.js'
import type { Model } from '../core/model.js'
import { fingerprintOf } from './provenance.js'

/** The model with the nuisances of its features, if they were measured. They would not fit in the core's size. */
export const withNuisances = (model: Model): Model => {
  const fingerprint = fingerprintOf(model)
  const rows = Object.entries(NUISANCES).find(([maker]) => maker === fingerprint)?.[1]
  return rows ? { ...model, nuisances: rows.map((row) => textToIntegers(row).map((value) => value / 1000)) } : model
}
