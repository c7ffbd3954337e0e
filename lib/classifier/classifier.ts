import type { Backend, Engine } from '../core/backend.js'
import type { Model } from '../core/model.js'
import type { Warning } from '../core/progress.js'
import type { Floats, Tensor } from '../core/tensor.js'
import type { Flaw } from '../vision/pictures/flaws.js'
import type { Batch, Input } from './inputs.js'

/** Any function from a batch of inputs to their features, one vector each: CLIP, DINO, a text embedding. */
export type Embed<I> = (inputs: readonly I[]) => Batch | Promise<Batch>

/** The part of a classifier that is code, and so is given again when a saved one is loaded. */
export interface Runtime<I = Input> {
  /** Runs the head. The default is `wasm`. */
  readonly backend: Backend
  /** Runs the model's backbone and large batches of distances, if that should not be `backend`: a GPU, say. */
  readonly engine?: Engine
  /** Takes the place of the model's backbone. */
  readonly backbone?: Embed<I>
}

/** One class's examples, as features [examples, width]. */
export interface Group {
  readonly label: string
  readonly features: Tensor
  /** One for each row of an enrolled class. */
  readonly ids?: readonly string[]
  /** One for each row, if any came from a picture that the model reads badly. */
  readonly flaws?: readonly (Flaw | null)[]
}

/** One enrolled example. Its id stays the same through every edit, and when the classifier is saved. */
export interface Example {
  readonly id: string
  readonly label: string
  readonly features: Floats
  readonly flaw?: Flaw
}

export const METRICS = ['euclidean', 'cosine', 'adaptive'] as const
/** How a query is compared with the classes when no trained head does it. */
export type Metric = (typeof METRICS)[number]

export const AIMS = ['keep', 'reject', 'both', 'balanced'] as const
/** What a threshold is set for: the share `keep`, the share `reject`, both of them, or equal error rates. */
export type Aim = (typeof AIMS)[number]

/** Examples that were kept out of the prototypes, to fit the threshold and to measure it. */
export interface HeldOut {
  readonly known: readonly Group[]
  readonly unknown?: Tensor
}

/** Where a threshold can come from. The first five are tried in this order; the last two are for special cases. */
export const THRESHOLD_SOURCES = ['held-out', 'leave-one-out', 'model', 'margin', 'spacing', 'manual', 'none'] as const
export type ThresholdSource = (typeof THRESHOLD_SOURCES)[number]

/** The largest score that is still given a label, and what that number rests on. */
export interface Threshold {
  readonly value: number
  readonly source: ThresholdSource
  /** Whether the conformal promise holds for all that was asked, on queries like the held-out ones. */
  readonly guaranteed: boolean
  /** How many known examples were scored to fit it. */
  readonly samples: number
  /** The share of those that it keeps; the rest is the rate of false rejections. */
  readonly knownKept?: number
  /** How many unknown examples were given, and the share of them that it wrongly accepts. */
  readonly unknownSamples?: number
  readonly unknownAccepted?: number
  /** If asked for, the value for a query whose nearest class is each of `classes`. */
  readonly perClass?: readonly number[]
}

export const SCORE_SOURCES = ['held-out', 'leave-one-out', 'model'] as const

/** The scores of queries of one kind, known or stranger, on which a threshold and its rates rest. */
export interface ScoreSample {
  /**
   * `held-out` scores are of examples that were given for the purpose. `leave-one-out` ones are estimates, with each
   * example, or for strangers each class, left out in turn. `model` ones are from the model's validation classes.
   */
  readonly source: (typeof SCORE_SOURCES)[number]
  /** In ascending order. */
  readonly scores: readonly number[]
  /** How many more were far from every class, and so are unknown at any threshold. */
  readonly far: number
}

/** How a threshold does on a classifier's `known` and `strangers`. A rate is absent when nothing can measure it. */
export interface Rates {
  /** The share of known queries that get a label. */
  readonly kept?: number
  /** The share of strangers that are unknown. */
  readonly rejected?: number
}

/** All that is fitted to the examples. It is saved with them, so a loaded classifier decides exactly as before. */
export interface Fit {
  readonly threshold: Threshold
  readonly rates?: Rates
  readonly known?: ScoreSample
  readonly strangers?: ScoreSample
  /** Eq. (13), fixed at enrolment so that no query depends on another. Absent if there was nothing to take it from. */
  readonly evr?: number
  /** The factor r of Eq. (14): ε / EVR, or 1 without an EVR. */
  readonly ratio: number
  /** How far, in raw features, a known example has been seen or is taken to lie from the nearest prototype. */
  readonly reach: number
  /** A query farther than this from every prototype is unknown, whatever its score. */
  readonly farLimit: number
  /** Whether blank and noise pictures are unknown. A file of format 1 lacks this, and decides as it did. */
  readonly rejectsBlank?: boolean
  readonly warnings: readonly Warning[]
}

/** What a classifier is fitted from. */
export interface Enrolment<I = Input> {
  readonly model: Model
  /** The share of known queries that the threshold is meant to keep. */
  readonly keep: number
  /** The share of strangers that it is meant to turn away. */
  readonly reject?: number
  /** `keep` if absent. */
  readonly aim?: Aim
  /** Whether each class with enough held-out examples has a threshold of its own. */
  readonly perClass?: boolean
  /** Absent when the model's trained head gives the score. */
  readonly metric?: Metric
  /** In the order of their labels' code units, whatever the order in which they came. */
  readonly examples: readonly Group[]
  readonly heldOut?: HeldOut
  readonly runtime: Runtime<I>
}

/** An immutable few-shot classifier of inputs `I` that can answer "unknown". */
export interface Classifier<I = Input> extends Enrolment<I>, Fit {
  /** The labels, in the order of a decision's `evidence`, `belief` and `probability`. */
  readonly classes: readonly string[]
}

/** One of the classes with the most evidence for a query. */
export interface RankedClass {
  readonly label: string
  readonly evidence: number
  readonly belief: number
  readonly probability: number
}

/** One of the enrolled examples nearest to a query. */
export interface Neighbour {
  readonly id: string
  readonly label: string
  /** Between their features, which are scaled to length 1 unless the metric is `euclidean`. */
  readonly distance: number
}

/** The answer for one query. */
export interface Decision {
  /** The class, or null for unknown. */
  readonly label: string | null
  /** The nearest class, accepted or not. Null only when there are no classes. */
  readonly nearest: string | null
  /** Why `label` is null: the score is over the threshold, the query is far from everything, or there are no classes. */
  readonly rejection: 'score' | 'far' | 'empty' | null
  /** Higher means more likely unknown. Its sign and scale depend on the head. */
  readonly score: number
  /** Which score that is: `distance` without a trained head, `algorithm` for Algorithm 2, and so on. */
  readonly scoreName: string
  readonly threshold: number
  /** The factor r of Eq. (14). */
  readonly ratio: number
  /** From the raw features to the nearest raw prototype. */
  readonly distance: number
  /** Eq. (12), for each of the classifier's `classes`. */
  readonly evidence: readonly number[]
  /** Eq. (2): e / S. The beliefs and the vacuity sum to 1. */
  readonly belief: readonly number[]
  /** Eq. (2): the expected probability (e + 1) / S. These sum to 1. */
  readonly probability: readonly number[]
  /** Eq. (2): N / S. */
  readonly vacuity: number
  /** What is wrong with the query, if it is a picture. One that is `blank` or `noise` counts as far. */
  readonly flaw?: Flaw
  /** If they were asked for, best first. */
  readonly top?: readonly RankedClass[]
  readonly neighbours?: readonly Neighbour[]
  readonly warnings: readonly Warning[]
}
