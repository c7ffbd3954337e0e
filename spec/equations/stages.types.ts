// Nothing here runs. The type check fails if a line marked as an error compiles, or if any other does not.
import { pipe } from 'fp-ts/lib/function.js'
import ndarray from 'ndarray'
import {
  attention,
  authors,
  crossAttention,
  evidence,
  evr,
  opinion,
  prototypes,
  transform,
  type View,
} from '../../lib/entries/ndarray.js'

const x = ndarray([1, 0, 0, 1], [2, 2])
const weights = { query: x, key: x, value: x }
const P = pipe(x, prototypes([0, 1]))

pipe(P, transform(weights, crossAttention([0], 2)), evidence(x), evr)
pipe(P, attention(weights), crossAttention([0], 2))
pipe(x, evr)
pipe(P as View, evidence(x))

// @ts-expect-error Prototypes are no evidence.
pipe(P, evr)
// @ts-expect-error The transform is skipped.
pipe(P, evidence(x))
// @ts-expect-error The evidence is skipped.
pipe(P, transform(weights), opinion)
// @ts-expect-error The transform is applied twice.
pipe(P, transform(weights), transform(weights))
// @ts-expect-error The arguments are swapped.
evidence(pipe(P, transform(weights)))(x)
// @ts-expect-error A key is misspelt.
transform({ qeury: x, key: x, value: x })
// @ts-expect-error The authors' block has four more weights.
authors.transform(weights)
