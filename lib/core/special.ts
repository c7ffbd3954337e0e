export { default as digamma } from '@stdlib/math-base-special-digamma'
export { default as logGamma } from '@stdlib/math-base-special-gammaln'
export { default as trigamma } from '@stdlib/math-base-special-trigamma'
