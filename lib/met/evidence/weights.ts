import { textToIntegers } from '../../core/bytes/text.js'
import { mapNamed, type Named } from '../../core/collections.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { NETWORK, PROFILES, USUAL } from '../../core/binaries.generated.js'

/** The shares of queries that lie under each of the `usual` scores. */
export const USUAL_SHARES = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99] as const

/** The backbones that have a profile, by their width and by a model's fingerprint or the name that a user gives. */
export const PROFILED: Named<readonly [number, RegExp]> = {
  'dinov2-small': [384, /dinov2/i],
  'siglip2-base': [768, /siglip/i],
  drawings: [256, /^conv7 .*\(29cad98e\)$/],
  minilm: [384, /\ball-minilm/i],
  multilingual: [384, /paraphrase-multilingual/i],
  'e5-small': [384, /\be5-small/i],
}

const fromHundredths = (hundredths: readonly number[], shape = [hundredths.length]): Tensor =>
  tensor(
    shape,
    Float32Array.from(hundredths, (value) => value / 100),
  )

/**
 * All that training settled, which a saved classifier keeps: the network; the backbone's `profile`, its usual log gaps
 * within and between classes, if known; and the scores ln (u / max b) of `usual.known` and `usual.strangers` queries.
 */
export const evidenceWeightsFor = (backbone = '', width = 0): Named<Tensor> => {
  const known = Object.entries(PROFILED).find(([, [own, pattern]]) => own === width && pattern.test(backbone))
  return {
    ...mapNamed(NETWORK, ([shape, text]) => fromHundredths(textToIntegers(text), shape)),
    ...mapNamed({ ...USUAL, ...(known && { profile: PROFILES[known[0]] }) }, (own) => fromHundredths(own)),
  }
}
