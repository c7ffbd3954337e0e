import { existsSync } from 'node:fs'
import { basename, join, parse, resolve } from 'node:path'
import pMap from 'p-map'
import type { ImageSet } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import type { EvaluationRecord } from '../evaluation/record.js'
import { belongsTo, studyOf, type Gathered } from './gather.js'
import { hardestOf } from './hardest.js'
import { distinct, shotsOf, shownAt, type Curve, type Study, type Thumbnail } from './findings.js'
import { LIMITS } from '../../core/limits.js'
import { decodeEvaluation, decodeLog, decodeStudy, type StudyFile } from './results-file.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { openDataset } from '../../node/data/dataset.js'
import { readAs } from '../../node/files.js'
import { statOf } from '../../node/data/folders.js'

export const STUDY_FILE = 'study.json'

/** A path, or an evaluation that is in memory. */
export type ReportInput = string | EvaluationRecord

/** A study for each data set, with the folder of pictures that it was measured on, and the files that do not exist yet. */
export interface LoadedStudies {
  readonly studies: readonly { readonly study: Study; readonly pictures?: string }[]
  readonly missing: readonly string[]
}

const readEach = <A>(paths: readonly string[], decode: (bytes: Uint8Array) => A): Promise<A[]> =>
  pMap(paths, async (path) => readAs(path, decode, LIMITS.textBytes), { concurrency: 1 })

const readCurves = async (logs: StudyFile['logs']): Promise<Curve[]> => {
  const files = logs.map(({ file }) => file)
  return (await readEach(files, decodeLog)).flatMap((lines, at) =>
    (lines.length > 0 ? distinct(lines.map(({ stage }) => stage)) : ['']).map((stage, _, { length }) => ({
      name: length > 1 ? `${logs[at].name}, ${stage}` : logs[at].name,
      epochs: lines.filter((line) => line.stage === stage),
    })),
  )
}

const fromFolder = async (folder: string): Promise<Gathered & Pick<LoadedStudies, 'missing'>> => {
  const [{ evaluations, logs, pictures, ...outline }] = await readEach([join(folder, STUDY_FILE)], decodeStudy)
  const paths = evaluations.map((file) => join(folder, file))
  const results = (await readEach(paths.filter(existsSync), decodeEvaluation)).flatMap((record) => record.results)
  const placed = logs.map(({ name, file }) => ({ name, file: join(folder, file) }))
  const curves = await readCurves(placed.filter(({ file }) => existsSync(file)))
  const [name, missing] = [basename(resolve(folder)), paths.filter((path) => !existsSync(path))]
  return { name, folder: { ...outline, name, results, curves }, loose: [], curves: [], pictures, missing }
}

const isLog = (input: ReportInput): input is string => typeof input === 'string' && /\.jsonl$/i.test(input)

const nameOfLog = (file: string): string => basename(file).replace(/(\.safetensors)?(\.log)?\.jsonl$/i, '')

/** Each folder is a data set. An evaluation joins the first that it belongs to, and a log that of the input before it. */
const gather = async (inputs: readonly ReportInput[]): Promise<readonly [Gathered[], missing: string[]]> => {
  const paths = inputs.filter((input) => typeof input === 'string').filter((path) => statOf(path).isDirectory())
  const folders = await pMap(paths, fromFolder, { concurrency: 1 })
  const sets: Gathered[] = [...folders]
  const places = new Map<ReportInput, number>(paths.map((path, at) => [path, at]))
  for (const [position, input] of inputs.entries()) {
    if (places.has(input) || isLog(input)) continue
    const [name, record] =
      typeof input === 'string' ? [input, (await readEach([input], decodeEvaluation))[0]] : [`${position + 1}`, input]
    const found = sets.findIndex((data) => belongsTo(record, data))
    const at =
      found < 0 ? sets.push({ name: parse(record.data.path).name || 'data', loose: [], curves: [] }) - 1 : found
    const pictures = sets[at].pictures ?? (record.data.kind === 'images' ? record.data.path : undefined)
    sets[at] = { ...sets[at], pictures, loose: [...sets[at].loose, { name, record }] }
    places.set(input, at)
  }
  const order = distinct(inputs.flatMap((input) => places.get(input) ?? []))
  let at = order.at(0)
  for (const input of inputs) {
    at = places.get(input) ?? at
    if (!isLog(input) || at === undefined) continue
    const curves = await readCurves([{ name: nameOfLog(input), file: input }])
    sets[at] = { ...sets[at], curves: [...sets[at].curves, ...curves] }
  }
  return [order.map((place) => sets[place]), folders.flatMap(({ missing }) => missing)]
}

/** Reads folders of `met reproduce`, evaluations, and logs of `met train`. `names` replace the data sets' own. */
export const loadStudies = async (
  inputs: readonly ReportInput[],
  names?: readonly string[],
): Promise<LoadedStudies> => {
  const [sets, missing] = await gather(distinct(inputs))
  if (sets.length === 0) fail('NoResults', 'a report needs an evaluation or a study, and none was given')
  const own = sets.map(({ name }) => name)
  if (names && names.length !== sets.length)
    fail(
      'BadOptions',
      `give one name for each data set: there are ${sets.length} (${own.join(', ')}), not ${names.length}`,
    )
  const studies = (names ?? own).map((name, at, all) => {
    const study = studyOf({
      ...sets[at],
      name: all.indexOf(name) === all.lastIndexOf(name) ? name : `${name} ${at + 1}`,
    })
    if (study.results.length === 0 || shownAt(study, shotsOf(study)[0]).length === 0)
      fail('NoResults', `${name}: there are no results yet`)
    return { study, pictures: sets[at].pictures }
  })
  return { studies, missing }
}

const THUMBNAIL = { size: 72, mean: [0, 0, 0], std: [1, 1, 1] }

/** The pictures of the study's hardest queries, if `folder` still holds the data that it was measured on. */
export const loadThumbnails = async (study: Study, folder: string): Promise<ReadonlyMap<number, Thumbnail>> => {
  const { hardest } = hardestOf(study)
  const open = async (skipBad: boolean): Promise<ImageSet | false> => {
    const found = namedAs(
      await openDataset(folder, { skipBad }),
      hardest.map((query) => ({ name: query.class })),
    )
    return (
      found.kind === 'images' &&
      hardest.every((query) => found.classes[found.labels[query.item]] === query.class) &&
      found
    )
  }
  // A study that left out bad pictures numbered the others without them. Finding those decodes every picture.
  const dataset = (await open(false)) || (await open(true))
  if (!dataset) return fail('WrongPictures', `${folder} does not hold the pictures that were evaluated`)
  const thumbnails = new Map<number, Thumbnail>()
  for (const { item } of hardest) {
    // Reading the pixels has already refused if sharp is absent.
    const pixels = await dataset.pixels([item], THUMBNAIL)
    const { default: sharp } = await import('sharp')
    const png = await sharp(pixels, { raw: { width: THUMBNAIL.size, height: THUMBNAIL.size, channels: 3 } })
      .png()
      .toBuffer()
    thumbnails.set(item, {
      name: basename(dataset.names[item]),
      url: `data:image/png;base64,${png.toString('base64')}`,
    })
  }
  return thumbnails
}
