import type { Part } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import type { PresetName, Settings } from '../../core/model.js'
import { didNotLearn, verdictOn, type Search } from './search.js'
import { byMetric, pairedDifference, type Estimate, type Summary } from './summary.js'
import type { Measured } from './tally.js'

/** The newest format of an evaluation's JSON that this release reads, and the one that it writes. */
export const EVALUATION_FORMAT = 1

export interface Source {
  readonly path: string
  readonly sha256: string
}

/** What was measured: a method, its model and its settings, under a label that no other result of those shots has. */
export interface Described {
  readonly method: string
  readonly label: string
  /** The setting that this result is one value of. A sweep's results share their label. */
  readonly sweep?: { readonly name: string; readonly value: number }
  readonly transductive: boolean
  readonly adaptation?: string
  readonly model?: Source
  readonly preset?: PresetName
  readonly settings: Settings
  readonly search?: Search
  /** The file of scores, if another program made them. */
  readonly imported?: Source
}

export interface EvaluationResult extends Described, Measured {
  readonly shots: number
  /** Results can be paired episode by episode exactly when this is the same. */
  readonly episodesSha256: string
}

export interface Difference {
  readonly label: string
  readonly against: string
  readonly shots: number
  readonly accuracy: Estimate
  readonly auroc: Estimate
}

/** Everything that `met evaluate` found, with all that is needed to find it again. */
export interface EvaluationRecord {
  readonly format: number
  /** The side that the curves count as positive. */
  readonly positive: 'unknown'
  readonly data: Source & { readonly kind: 'features' | 'images' }
  readonly split?: Source
  readonly part: Part
  readonly roles: 'fixed' | 'any'
  readonly seed: number
  readonly episodes: number
  readonly ways: number
  readonly unknownWays: number
  readonly queries: number
  /** What really ran the backbone, if any, and the heads. */
  readonly backend: { readonly backbone?: string; readonly heads: string }
  readonly results: readonly EvaluationResult[]
  readonly differences: readonly Difference[]
}

export const nameOf = ({ label, sweep }: Pick<Described, 'label' | 'sweep'>): string =>
  sweep ? `${label} ${sweep.name}=${sweep.value}` : label

export const describeProtocol = ({ episodes, part, seed, ways, unknownWays, queries }: EvaluationRecord): string =>
  `${episodes} episodes of the ${part} classes, seed ${seed}; ${ways} known and ${unknownWays} unknown classes, ${queries} queries each.`

export type Caveat = readonly [mark: string, note: string]

/** What a reader must know before comparing this result with others. */
export const caveatsOf = (
  name: string,
  { adaptation, transductive, search, imported }: Partial<Described>,
): Caveat[] => [
  ...(adaptation ? [['†', `${name} is adapted: ${adaptation}.`] as const] : []),
  ...(transductive ? [['‡', `${name} is transductive: a query's score depends on the other queries.`] as const] : []),
  ...(search && didNotLearn(search) ? [['§', `${name} did not learn: ${verdictOn(search)}.`] as const] : []),
  ...(imported ? [['¶', `${name} was scored by another program, on the same episodes.`] as const] : []),
]

/** a − b in each metric, episode by episode. Refuses results that did not meet the same episodes. */
export const pairedDifferences = (a: EvaluationResult, b: EvaluationResult): Summary => {
  const both = [a, b].map((result) => `${nameOf(result)} (${result.shots}-shot)`).join(' and ')
  if (a.episodesSha256 !== b.episodesSha256) fail('BadOptions', `${both} did not meet the same episodes`)
  return byMetric((metric) => pairedDifference(a.breakdown.perEpisode[metric], b.breakdown.perEpisode[metric]))
}

/** Each result minus the first of the same shots, episode by episode. */
export const differencesOf = (results: readonly EvaluationResult[]): Difference[] =>
  results.flatMap((result) => {
    const first = results.find(({ shots }) => shots === result.shots) ?? result
    const { accuracy, auroc } = pairedDifferences(result, first)
    const names = { label: nameOf(result), against: nameOf(first), shots: result.shots }
    return first === result ? [] : [{ ...names, accuracy, auroc }]
  })
