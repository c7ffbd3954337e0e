import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import pMap from 'p-map'
import type { ImageSet } from '../core/dataset.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../core/failure.js'
import { nameOf, type EvaluationRecord } from '../evaluation/record.js'
import { hardestOf } from '../report/hardest.js'
import type { Thumbnail } from '../report/page.js'
import { distinct, outlineOf, shotsOf, shownAt, type Curve, type Study } from '../report/study.js'
import { LIMITS } from '../core/limits.js'
import { decodeEvaluation, decodeLog, decodeStudy, type StudyFile } from '../formats/study.js'
import { namedAs } from '../formats/split-folders.js'
import { openDataset } from './dataset.js'
import { readAs } from './files.js'
import { statOf } from './folders.js'

export const STUDY_FILE = 'study.json'

/** A study, the folder of pictures that it was measured on, and those of its files that do not exist yet. */
export interface LoadedStudy {
  readonly study: Study
  readonly pictures?: string
  readonly missing: readonly string[]
}

const readEach = <A>(paths: readonly string[], decode: (bytes: Uint8Array) => Outcome<A>): Promise<A[]> =>
  pMap(paths, async (path) => unwrap(await readAs(path, decode, LIMITS.textBytes)), { concurrency: 1 })

const readCurves = async (logs: StudyFile['logs']): Promise<Curve[]> => {
  const files = logs.map(({ file }) => file)
  return (await readEach(files, decodeLog)).flatMap((lines, at) =>
    distinct(lines.map(({ stage }) => stage)).map((stage, _, { length }) => ({
      name: length > 1 ? `${logs[at].name}, ${stage}` : logs[at].name,
      epochs: lines.filter((line) => line.stage === stage),
    })),
  )
}

const fromFolder = async (folder: string): Promise<LoadedStudy> => {
  const [{ evaluations, logs, pictures, ...outline }] = await readEach([join(folder, STUDY_FILE)], decodeStudy)
  const paths = evaluations.map((file) => join(folder, file))
  const results = (await readEach(paths.filter(existsSync), decodeEvaluation)).flatMap((record) => record.results)
  const placed = logs.map(({ name, file }) => ({ name, file: join(folder, file) }))
  const curves = await readCurves(placed.filter(({ file }) => existsSync(file)))
  return { study: { ...outline, results, curves }, pictures, missing: paths.filter((path) => !existsSync(path)) }
}

/** Results of one name are a study's seeds, and are averaged. Loose files need not be seeds, so each is named by its file. */
const toldApart = (records: readonly EvaluationRecord[], files: readonly string[]): EvaluationRecord[] => {
  const all = records.flatMap(({ results }) => results)
  const shared = all.filter((a) => all.some((b) => a !== b && nameOf(a) === nameOf(b) && a.shots === b.shots))
  return records.map((record, at) => ({
    ...record,
    results: record.results.map((result) =>
      shared.some(({ label }) => label === result.label)
        ? { ...result, label: `${result.label} (${files[at]})` }
        : result,
    ),
  }))
}

const fromFiles = async (paths: readonly string[]): Promise<LoadedStudy> => {
  const isLog = (path: string): boolean => /\.jsonl$/i.test(path)
  const files = distinct(paths.filter((path) => !isLog(path)))
  const records = toldApart(await readEach(files, decodeEvaluation), files)
  const nameOfLog = (file: string): string => basename(file).replace(/(\.safetensors)?(\.log)?\.jsonl$/i, '')
  const curves = await readCurves(paths.filter(isLog).map((file) => ({ name: nameOfLog(file), file })))
  const results = records.flatMap((record) => record.results)
  const pictures = records.find(({ data }) => data.kind === 'images')?.data.path
  return { study: { ...outlineOf(records), results, curves }, pictures, missing: [] }
}

/** Reads a folder of `met reproduce`, or files of `met evaluate --out` and logs of `met train`. */
export const loadStudy = (paths: readonly string[]): Promise<Outcome<LoadedStudy>> =>
  attemptAsync(async () => {
    const loaded =
      paths.length === 1 && statOf(paths[0]).isDirectory() ? await fromFolder(paths[0]) : await fromFiles(paths)
    const { study } = loaded
    if (study.results.length === 0 || shownAt(study, shotsOf(study)[0]).length === 0)
      fail('NoResults', `${paths.join(', ')}: there are no results yet`)
    return loaded
  })

const THUMBNAIL = { size: 72, mean: [0, 0, 0], std: [1, 1, 1] }

/** The pictures of the study's hardest queries, if `folder` still holds the data that it was measured on. */
export const loadThumbnails = (study: Study, folder: string): Promise<Outcome<ReadonlyMap<number, Thumbnail>>> =>
  attemptAsync(async () => {
    const { hardest } = hardestOf(study)
    const open = async (skipBad: boolean): Promise<ImageSet | false> => {
      const found = namedAs(
        unwrap(await openDataset(folder, { skipBad })),
        hardest.map((query) => query.class),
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
  })
