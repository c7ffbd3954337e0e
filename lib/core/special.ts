import stdlibDigamma from '@stdlib/math-base-special-digamma'
import stdlibLogGamma from '@stdlib/math-base-special-gammaln'
import stdlibTrigamma from '@stdlib/math-base-special-trigamma'

// The build bundles these packages, so the types are spelt out: a user has no declarations of them.

/** ψ(x), the derivative of ln Γ(x). */
export const digamma: (x: number) => number = stdlibDigamma

/** ln Γ(x). */
export const logGamma: (x: number) => number = stdlibLogGamma

/** ψ′(x), the derivative of `digamma`. */
export const trigamma: (x: number) => number = stdlibTrigamma
