import type { Fit, Rates, ScoreSample } from './classifier.js'

export const sizeOfSample = ({ scores, far }: ScoreSample): number => scores.length + far

const shareAccepted = (sample: ScoreSample, threshold: number): number =>
  sample.scores.filter((score) => score <= threshold).length / sizeOfSample(sample)

/** Both rates that a classifier would have at another threshold. It is quick enough to follow a slider. */
export const ratesAt = ({ known, strangers }: Pick<Fit, 'known' | 'strangers'>, threshold: number): Rates => ({
  ...(known && { kept: shareAccepted(known, threshold) }),
  ...(strangers && { rejected: 1 - shareAccepted(strangers, threshold) }),
})
