import type { Backend, Engine } from '../core/backend.js'
import type { Named } from '../core/collections.js'
import type { Model } from '../core/model.js'
import type { Warning } from '../core/progress.js'
import type { Floats, Tensor } from '../core/tensor.js'
import type { Flaw } from '../vision/pictures/flaws.js'
import type { Batch, Input } from './inputs.js'

/** Any function from a batch of inputs to their features, one vector each: CLIP, DINO, a text embedding. */
export type Embed<I> = (inputs: readonly I[]) => Batch | Promise<Batch>

/** The part of a classifier that is code, and so is given again when a saved one is loaded. */
export interface Runtime<I = Input> {
  /** Runs the score. The default is `wasm`. */
  readonly backend: Backend
  /** Runs the model's backbone and large batches of distances, if that should not be `backend`: a GPU, say. */
  readonly engine?: Engine
  /** Takes the place of the model's backbone. */
  readonly backbone?: Embed<I>
  /** Is saved, so that the file is not opened with another `backbone`. */
  readonly backboneName?: string
}

/** One enrolled example, or with no label a counter-example. Its id lasts through every edit, and through saving. */
export interface Example {
  readonly id: string
  readonly label: string | null
  readonly features: Floats
  readonly flaw?: Flaw
}

export const METRICS = ['evidential', 'adaptive', 'cosine', 'euclidean'] as const
/** How a query is compared with the classes when no trained head does it. */
export type Metric = (typeof METRICS)[number]

/** What the threshold is for. With none of these `evidential` gives the most probable answer, and the others keep 95%. */
export interface Aims {
  /** The share of known queries to keep, between 0 and 1. */
  readonly keep?: number
  /** The share of strangers to turn away. If `keep` is given too and both cannot be had, this one holds. */
  readonly reject?: number
  /** Makes the two error rates equal. */
  readonly balanced?: boolean
  /** Gives each class with enough held-out examples a threshold of its own. It goes with `keep` alone. */
  readonly perClass?: boolean
}

export const SCORE_SOURCES = ['held-out', 'leave-one-out', 'model'] as const
export const THRESHOLD_SOURCES = [...SCORE_SOURCES, 'likeliest', 'spacing', 'manual', 'none'] as const

/** The largest score that is still given a label, and what that number rests on. */
export interface Threshold {
  readonly value: number
  readonly source: (typeof THRESHOLD_SOURCES)[number]
  /** Whether the conformal promise holds for all that was asked, on queries like the held-out ones. */
  readonly guaranteed: boolean
  /** How many known examples were scored to fit and measure it. */
  readonly samples: number
  /** If asked for, the value for a query whose nearest class is each of `classes`. */
  readonly perClass?: readonly number[]
}

/** The scores of queries of one kind, known or stranger. None took part in what it was scored against. */
export interface ScoreSample {
  /** `held-out` ones were given for the purpose. `leave-one-out` ones are the examples, or the classes, left out in turn. */
  readonly source: (typeof SCORE_SOURCES)[number]
  /** In ascending order. */
  readonly scores: readonly number[]
  /** What each score counts for, so that each class counts equally. Absent if all count 1. */
  readonly weights?: readonly number[]
  /** The weight of those that are unknown at any threshold. */
  readonly far: number
  /** How many independent scores the sample is worth. */
  readonly count: number
  /** The share of known queries that lie nearest to their own class. */
  readonly accuracy?: number
}

/** The shares of known queries that get a label and of strangers that do not, with 90% ranges, where they can be measured. */
export interface Rates {
  readonly kept?: number
  readonly rejected?: number
  readonly keptRange?: readonly [number, number]
  readonly rejectedRange?: readonly [number, number]
}

/** @internal What a classifier is fitted from. */
export interface Enrolment<I = Input> extends Pick<Classifier<I>, 'model' | 'metric' | 'aims' | 'runtime'> {
  readonly examples: readonly Example[]
  readonly heldOut: readonly Example[]
}

/** @internal What a score fixes at enrolment. It is saved, so that no later release answers otherwise. */
export interface Tuning {
  readonly evidenceWeights?: Named<Tensor>
  /** Eq. (13), and the factor r = ε / EVR of Eq. (14). */
  readonly evr?: number
  readonly ratio?: number
}

/** An immutable few-shot classifier of inputs `I` that can answer "unknown". */
export interface Classifier<I = Input> {
  /** The labels, in the order of a decision's `evidence`, `belief` and `probability`. */
  readonly classes: readonly string[]
  readonly model: Model
  /** Absent when the model's trained head gives the score. */
  readonly metric?: Metric
  readonly aims: Aims
  readonly threshold: Threshold
  readonly rates: Rates
  readonly known?: ScoreSample
  readonly strangers?: ScoreSample
  readonly warnings: readonly Warning[]
  readonly runtime: Runtime<I>
  /** @internal In the order of `inOrder`, whatever the order in which they came. */
  readonly examples: readonly Example[]
  /** Examples that teach nothing, and so can fit and measure the threshold. */
  readonly heldOut: readonly Example[]
  /** @internal */
  readonly tuning: Tuning
  /** @internal How many of the counter-examples the score was fitted to. */
  readonly opponents: number
  /** @internal How far, in raw features, a known example has been seen or is taken to lie from the nearest prototype. */
  readonly reach: number
}

export type Edited<I> = Promise<Classifier<I>>

/** The attention [N, N] among the prototypes with a query in the nearest one's place (Eq. 8), before and after Eq. (14). */
export type Attention = Readonly<Record<'before' | 'after', readonly number[][]>>

export type RankedClass = Readonly<{ label: string } & Record<'evidence' | 'belief' | 'probability', number>>

/** The answer for one query. */
export interface Decision {
  /** The class, or null for unknown. */
  readonly label: string | null
  /** The probability that this answer is right. It is null if the score is not `evidential` and nothing can estimate it. */
  readonly confidence: number | null
  /** The next most probable answer, if the score is `evidential` and that answer comes close. */
  readonly runnerUp?: { readonly label: string | null; readonly confidence: number }
  /** The nearest class, accepted or not. Null only when there are no classes. */
  readonly nearest: string | null
  /** The rule that made `label` null. */
  readonly rejection: 'score' | 'far' | 'counter-example' | 'empty' | null
  /** Higher means more likely unknown. Its sign and scale depend on which score it is. */
  readonly score: number
  readonly scoreName: string
  readonly threshold: number
  /** The factor r of Eq. (14), if the score used it. */
  readonly ratio?: number
  /** From the raw features to the nearest raw prototype. */
  readonly distance: number
  /** For each of the classifier's `classes`. */
  readonly evidence: readonly number[]
  /** Eq. (2): e / S and N / S, which sum to 1. Under `evidential` they are the probabilities of the answers. */
  readonly belief: readonly number[]
  readonly vacuity: number
  /** Eq. (2): (e + 1) / S, which shares the vacuity among the classes. */
  readonly probability: readonly number[]
  /** What is wrong with the query, if it is a picture. One that is `blank` or `noise` counts as far. */
  readonly flaw?: Flaw
  /** If asked for, the classes with the most evidence. */
  readonly top?: readonly RankedClass[]
  /** If asked for, the nearest examples and counter-examples. */
  readonly neighbours?: readonly (Pick<Example, 'id' | 'label'> & { readonly distance: number })[]
  readonly warnings: readonly Warning[]
}
