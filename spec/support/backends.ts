import { reference } from '../../lib/compute/reference/index.js'
import { wasm } from '../../lib/compute/wasm/index.js'

/** Each synchronous backend with its tolerance, as a share of a field's largest value. */
export const backends = [
  { name: 'reference', backend: reference, tolerance: 1e-9 },
  { name: 'wasm', backend: wasm, tolerance: 1e-4 },
]
