// Sorts folders of `met reproduce`, evaluations and logs into data sets, each of which becomes one study of a report.
import { existsSync } from 'node:fs'
import { basename, dirname, join, parse, resolve } from 'node:path'
import pMap from 'p-map'
import { distinct } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import type { Watch } from '../../core/progress.js'
import { statOf } from '../../node/data/folders.js'
import { readAs } from '../../node/files.js'
import { nameOf, type EvaluationRecord, type EvaluationResult } from '../evaluation/record.js'
import { sharable } from '../paths.js'
import { outlineOf, shotsOf, shownAt, type Curve, type Study } from './findings.js'
import { decodeEvaluation, decodeLog, decodeStudy, STUDY_FILE } from './results-file.js'

/** A path, or an evaluation that is in memory. */
export type ReportInput = string | EvaluationRecord

/** A study's folder or else nothing but a name, with the evaluations and the logs that join it. */
interface DataSet {
  readonly folder: Partial<Study> & Pick<Study, 'name'>
  readonly loose: { readonly file: string; readonly record: EvaluationRecord }[]
  readonly curves: Curve[]
}

const read = <A>(path: string, decode: (bytes: Uint8Array) => A): Promise<A> => readAs(path, decode, LIMITS.textBytes)

const readCurves = async (name: string, file: string): Promise<Curve[]> => {
  const lines = await read(file, decodeLog)
  const stages = lines.length > 0 ? distinct(lines.map(({ stage }) => stage)) : ['']
  return stages.map((stage) => ({
    name: stages.length > 1 ? `${name}, ${stage}` : name,
    epochs: lines.filter((line) => line.stage === stage),
  }))
}

const readFolder = async (path: string, { onWarning }: Watch): Promise<DataSet> => {
  const { evaluations, logs, pictures, ...outline } = await read(join(path, STUDY_FILE), decodeStudy)
  const exists = (file: string): boolean => existsSync(join(path, file))
  const missing = evaluations.filter((file) => !exists(file))
  const message = `${missing.length} evaluations have not been run, such as ${missing[0]}: their cells are blank`
  if (missing.length > 0) onWarning?.({ _tag: 'IncompleteReport', message })
  const [results, curves]: [EvaluationResult[], Curve[]] = [[], []]
  for (const file of evaluations.filter(exists))
    results.push(...(await read(join(path, file), decodeEvaluation)).results)
  for (const { name, file } of logs) if (exists(file)) curves.push(...(await readCurves(name, join(path, file))))
  const place = { name: basename(resolve(path)), pictures: pictures && resolve(path, pictures) }
  return { folder: { ...outline, ...place, results }, loose: [], curves }
}

const resultsOf = ({ folder, loose }: DataSet): EvaluationResult[] => [
  ...(folder.results ?? []),
  ...loose.flatMap(({ record }) => record.results),
]

const classesOf = ({ results }: EvaluationRecord): string[] => results[0].breakdown.classes.map(({ name }) => name)

/** Whether it met the same episodes as some result there, or else the same classes of a file of the same name. */
const belongsTo = (record: EvaluationRecord, set: DataSet): boolean =>
  resultsOf(set).some((a) => record.results.some((b) => a.episodesSha256 === b.episodesSha256)) ||
  set.loose.some(
    ({ record: other }) =>
      basename(other.data.path) === basename(record.data.path) &&
      classesOf(other).some((name) => classesOf(record).includes(name)),
  )

/** An evaluation names its data from its own folder. Those of earlier releases did so from the working folder. */
const picturesOf = ({ file, record: { data } }: DataSet['loose'][number]): string[] =>
  data.kind === 'images' && data.path ? [[resolve(dirname(file), data.path)].find(existsSync) ?? data.path] : []

const numbered = (names: readonly string[]): string[] =>
  names.map((name, at) => (names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} ${at + 1}`))

/** Results of one name are a study's seeds, and are averaged. Loose ones need not be seeds, so each is named by its file. */
const studyOf = (set: DataSet, name: string): Study => {
  const { folder, loose, curves } = set
  const all = resultsOf(set)
  const shared = all.filter((a) => all.some((b) => a !== b && nameOf(a) === nameOf(b) && a.shots === b.shots))
  const files = numbered(loose.map(({ file }) => sharable(file, '.')))
  const records = loose.map(({ record }, at) => {
    const toldApart = ({ label }: EvaluationResult): string =>
      shared.some((other) => other.label === label) ? `${label} (${files[at]})` : label
    return { ...record, results: record.results.map((result) => ({ ...result, label: toldApart(result) })) }
  })
  const [own, rows] = [outlineOf(records), folder.comparison ?? []]
  return {
    ...{ ...own, ...folder, name, curves },
    facts: distinct([...(folder.facts ?? []), ...own.facts]),
    comparison: [...rows, ...own.comparison.filter((row) => !rows.some(({ label }) => label === row.label))],
    results: [...(folder.results ?? []), ...records.flatMap(({ results }) => results)],
    pictures: folder.pictures ?? loose.flatMap(picturesOf).at(0),
  }
}

const LOG = /(\.safetensors)?(\.log)?\.jsonl$/i

/** Each folder is a data set. An evaluation joins the first that it belongs to, and a log that of the input before it. */
const gather = async (inputs: readonly ReportInput[], watch: Watch): Promise<DataSet[]> => {
  const paths = inputs.filter((input) => typeof input === 'string').filter((path) => statOf(path).isDirectory())
  const sets = await pMap(paths, (path) => readFolder(path, watch), { concurrency: 1 })
  const joined = (file: string, record: EvaluationRecord): DataSet => {
    const fresh = { folder: { name: parse(record.data.path).name || 'data' }, loose: [], curves: [] }
    const set: DataSet = sets.find((other) => belongsTo(record, other)) ?? fresh
    if (set === fresh) sets.push(set)
    set.loose.push({ file, record })
    return set
  }
  const [met, logs]: [DataSet[], { file: string; after: number }[]] = [[], []]
  for (const [at, input] of inputs.entries()) {
    if (typeof input !== 'string') met.push(joined(`${at + 1}`, input))
    else if (paths.includes(input)) met.push(sets[paths.indexOf(input)])
    else if (LOG.test(input)) logs.push({ file: input, after: Math.max(met.length - 1, 0) })
    else met.push(joined(input, await read(input, decodeEvaluation)))
  }
  if (met.length === 0) fail('TooLittleData', 'a report needs an evaluation or a study, and none was given')
  for (const { file, after } of logs)
    met[after].curves.push(...(await readCurves(basename(file).replace(LOG, ''), file)))
  return distinct(met)
}

/** `names` replace the data sets' own. */
export const loadStudies = async (
  inputs: readonly ReportInput[],
  options: Watch & { readonly names?: readonly string[] },
): Promise<Study[]> => {
  const sets = await gather(distinct(inputs), options)
  const own = sets.map(({ folder }) => folder.name)
  const { names = own } = options
  const counts = `there are ${sets.length} (${own.join(', ')}), not ${names.length}`
  if (names.length !== sets.length) fail('BadOptions', `give one name for each data set: ${counts}`)
  const studies = numbered(names).map((name, at) => studyOf(sets[at], name))
  const empty = studies.find((study) => shownAt(study, shotsOf(study)[0]).length === 0)
  return empty ? fail('TooLittleData', `${empty.name}: there are no results yet`) : studies
}
