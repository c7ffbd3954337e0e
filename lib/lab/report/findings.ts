import { basename } from 'node:path'
import studentQuantile from '@stdlib/stats-base-dists-t-quantile'
import { distinct, meanOf, range } from '../../core/collections.js'
import { describeProtocol, nameOf, type EvaluationRecord, type EvaluationResult } from '../evaluation/record.js'
import { estimate, type Estimate } from '../evaluation/summary.js'

/** A line of a table: its name there, and the label of the results that fill it. */
export interface Row {
  readonly name: string
  readonly label: string
}

/** A small table of its own, such as the ablation. Each row of a group is compared with the one above it. */
export interface Section {
  readonly title: string
  readonly note: string
  readonly paired: boolean
  /** The label that every row is compared with instead. */
  readonly against?: string
  readonly groups: readonly (readonly Row[])[]
}

/** How results are arranged. The `reference` is the label that all of the `comparison` is paired with. */
export interface Outline {
  readonly facts: readonly string[]
  readonly comparison: readonly Row[]
  readonly reference: string
  readonly sections: readonly Section[]
}

/** One stage of a training log. Accuracy and AUROC are on the validation classes. */
export interface Curve {
  readonly name: string
  readonly epochs: readonly ({ epoch: number } & Partial<Record<'loss' | 'accuracy' | 'auroc', number | null>>)[]
}

/** All that a report shows of one data set. Results with the same label, sweep and shots are one method's seeds. */
export interface Study extends Outline {
  readonly name: string
  readonly results: readonly EvaluationResult[]
  readonly curves: readonly Curve[]
  /** The folder that was measured, if it was one of pictures. */
  readonly pictures?: string
}

export const shotsOf = ({ results }: Study): number[] =>
  distinct(results.map(({ shots }) => shots)).sort((a, b) => a - b)

/** Each swept setting, with the results of its sweeps. */
export const sweepsOf = ({ results }: Study): [setting: string, swept: EvaluationResult[]][] => {
  const settings = distinct(results.flatMap(({ sweep }) => sweep?.name ?? []))
  return settings.map((name) => [name, results.filter(({ sweep }) => sweep?.name === name)])
}

/** The result of each training seed. */
export const runsOf = ({ results }: Study, label: string, shots: number): EvaluationResult[] =>
  results.filter((result) => nameOf(result) === label && result.shots === shots)

/** A row of the comparison with its first seed's result, which is what figures show. */
export type Shown = Row & { readonly result: EvaluationResult }

export const shownAt = (study: Study, shots: number): Shown[] =>
  study.comparison.map((row) => ({ ...row, result: runsOf(study, row.label, shots)[0] })).filter(({ result }) => result)

export const allShown = (study: Study): Shown[] => shotsOf(study).flatMap((shots) => shownAt(study, shots))

/**
 * The mean of values [seed][episode]. The interval joins, in quadrature, that of the episodes and, where there are
 * several seeds, Student's interval of the seeds' means.
 */
export const overSeeds = (seeds: readonly (readonly number[])[]): Estimate => {
  const { mean, interval } = estimate(seeds[0].map((_, episode) => meanOf(seeds.map((values) => values[episode]))))
  if (seeds.length === 1) return { mean, interval }
  const freedom = seeds.length - 1
  const error = Math.sqrt(meanOf(seeds.map((values) => (meanOf(values) - mean) ** 2)) / freedom)
  return { mean, interval: Math.hypot(interval, studentQuantile(0.975, freedom) * error) }
}

type Runs = readonly EvaluationResult[]

export const figureOf = (runs: Runs, metric: string): Estimate | undefined =>
  runs.length > 0 ? overSeeds(runs.map(({ breakdown }) => breakdown.perEpisode[metric])) : undefined

/** a − b, episode by episode and seed by seed; nothing unless both met the same episodes. */
export const differenceOf = (a: Runs, b: Runs, metric: string): Estimate | undefined => {
  if (a.length === 0 || a[0].episodesSha256 !== b[0]?.episodesSha256) return undefined
  const valuesOf = (runs: Runs, seed: number): readonly number[] =>
    runs[seed % runs.length].breakdown.perEpisode[metric]
  const seeds = range(Math.max(a.length, b.length))
  return overSeeds(seeds.map((seed) => valuesOf(a, seed).map((value, episode) => value - valuesOf(b, seed)[episode])))
}

/** The outline of some plain evaluations: every method that is not part of a sweep, against the first. */
export const outlineOf = (records: readonly EvaluationRecord[]): Outline => {
  const results = records.flatMap((record) => record.results)
  const unswept = results.filter(({ sweep }) => sweep === undefined)
  const labels = distinct((unswept.length > 0 ? unswept : results).map(nameOf))
  const facts = records.map((record) => {
    const { data, split } = record
    const source = `${basename(data.path) || 'The data'} (sha256 of the items drawn ${data.sha256.slice(0, 12)})`
    return `${source}${split ? `, split ${basename(split.path)}` : ''}: ${describeProtocol(record)}`
  })
  const comparison = labels.map((label) => ({ name: label, label }))
  return { facts: distinct(facts), comparison, reference: labels[0], sections: [] }
}

/** Names that are safe in a file's name or a label, and differ from each other. */
export const slugsOf = (names: readonly string[]): string[] => {
  const slugs = names.map((name) => (name.toLowerCase().match(/[a-z\d]+/g) ?? ['data']).join('-').slice(0, 80))
  return slugs.map((slug, at) => (slugs.indexOf(slug) === slugs.lastIndexOf(slug) ? slug : `${slug}_${at + 1}`))
}
