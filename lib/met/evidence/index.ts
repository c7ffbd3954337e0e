// Learned evidence: a small network, meta-trained on episodes with opponents, whose output Eq. (2) turns into probabilities.
export { fitAtOnce, fitEvidence, type FittedEvidence, type Lesson } from './fit.js'
export { logEvidence } from './network.js'
export { evidenceWeightsFor, USUAL_SHARES } from './weights.js'
