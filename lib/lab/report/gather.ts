// Sorts evaluations into data sets, each of which becomes one study of a report.
import { nameOf, type EvaluationRecord, type EvaluationResult } from '../evaluation/record.js'
import { distinct, outlineOf, type Curve, type Study } from './findings.js'

/** An evaluation that is no part of a study's folder. `name` tells its rows from others of the same label. */
export interface Loose {
  readonly name: string
  readonly record: EvaluationRecord
}

/** What is known of one data set. */
export interface Gathered {
  readonly name: string
  readonly folder?: Study
  readonly loose: readonly Loose[]
  readonly curves: readonly Curve[]
  readonly pictures?: string
}

const resultsOf = ({ folder, loose }: Gathered): EvaluationResult[] => [
  ...(folder?.results ?? []),
  ...loose.flatMap(({ record }) => record.results),
]

const classesOf = ({ results }: EvaluationRecord): string[] => results[0].breakdown.classes.map(({ name }) => name)

/** Whether it met the same episodes as some result there, or else the same classes of the same file. */
export const belongsTo = (record: EvaluationRecord, data: Gathered): boolean =>
  resultsOf(data).some((a) => record.results.some((b) => a.episodesSha256 === b.episodesSha256)) ||
  data.loose.some(
    ({ record: other }) =>
      other.data.path === record.data.path && classesOf(other).some((name) => classesOf(record).includes(name)),
  )

/** Results of one name are a study's seeds, and are averaged. Loose ones need not be seeds, so each gets its own name. */
const toldApart = (data: Gathered): EvaluationRecord[] => {
  const all = resultsOf(data)
  const shared = all.filter((a) => all.some((b) => a !== b && nameOf(a) === nameOf(b) && a.shots === b.shots))
  return data.loose.map(({ name, record }) => ({
    ...record,
    results: record.results.map((result) =>
      shared.some(({ label }) => label === result.label) ? { ...result, label: `${result.label} (${name})` } : result,
    ),
  }))
}

/** A folder's study with the loose evaluations as further rows, or a study of those alone. */
export const studyOf = (data: Gathered): Study => {
  const records = toldApart(data)
  const [own, { name, folder }] = [outlineOf(records), data]
  const rows = folder?.comparison ?? []
  return {
    ...(folder ?? own),
    name,
    facts: distinct([...(folder?.facts ?? []), ...own.facts]),
    comparison: [...rows, ...own.comparison.filter((row) => !rows.some(({ label }) => label === row.label))],
    results: [...(folder?.results ?? []), ...records.flatMap(({ results }) => results)],
    curves: [...(folder?.curves ?? []), ...data.curves],
  }
}
