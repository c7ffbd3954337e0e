import type { Fit, Rates, ScoreSample } from './classifier.js'

export const sizeOfSample = ({ scores, far }: ScoreSample): number => scores.length + far

/**
 * The rate that a count of accepted scores stands for. A threshold among n stand-ins was fitted to them, and a new score
 * is as likely to fall in each of the n + 1 gaps that they leave, so an estimate counts gaps and never reaches 0 or 1.
 */
export const rateOf = (sample: ScoreSample, accepted: number): number =>
  sample.source === 'leave-one-out' ? (accepted + 0.5) / (sizeOfSample(sample) + 1) : accepted / sizeOfSample(sample)

const shareAccepted = (sample: ScoreSample, threshold: number): number =>
  rateOf(sample, sample.scores.filter((score) => score <= threshold).length)

/** Both rates that a classifier would have at another threshold. It is quick enough to follow a slider. */
export const ratesAt = ({ known, strangers }: Pick<Fit, 'known' | 'strangers'>, threshold: number): Rates => ({
  ...(known && { kept: shareAccepted(known, threshold) }),
  ...(strangers && { rejected: 1 - shareAccepted(strangers, threshold) }),
})
