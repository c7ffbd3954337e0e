import { existsSync } from 'node:fs'
import { join, parse } from 'node:path'
import { range } from '../../core/collections.js'
import { UNLABELLED, type Annotations, type FeatureSet } from '../../core/dataset.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { within } from '../../core/messages.js'
import { catalogueOf } from '../../data/catalogue.js'
import { decodeFeatureJson } from '../../data/tables/feature-json.js'
import { isParquet } from '../../data/tables/feature-parquet.js'
import type { FeatureOptions, FeatureRows } from '../../data/tables/feature-rows.js'
import { decodeFeatureTable } from '../../data/tables/feature-table.js'
import { decodeNpy, decodeNpz } from '../../data/tables/features.js'
import { decodeLabels } from '../../data/tables/lists.js'
import { isNpy } from '../../data/tables/npy.js'
import { readingOf } from '../../core/wording.js'
import { isZip } from '../../core/bytes/zip.js'
import { readAs, readBytes } from '../files.js'
import { readParquet } from './parquet.js'

const isJson = (path: string, bytes: Uint8Array): boolean =>
  /\.(jsonl?|ndjson)$/i.test(path) || (!/\.[ct]sv$/i.test(path) && '[{'.includes(String.fromCharCode(bytes[0])))

const decode = (path: string, bytes: Uint8Array, options: FeatureOptions): Promise<FeatureRows> | FeatureRows => {
  if (isZip(bytes) || /\.npz$/i.test(path)) return decodeNpz(bytes, options)
  if (isParquet(bytes) || /\.parquet$/i.test(path)) return readParquet(bytes, options)
  return (isJson(path, bytes) ? decodeFeatureJson : decodeFeatureTable)(bytes, options)
}

const FEATURE_WORD = /features|embeddings|vectors|tensors?|vecs/
const LABEL_WORDS = ['labels', 'metadata', 'meta']

/** Where the labels of `train_features.npy` or TensorBoard's `tensors.tsv` may be, the likeliest first. */
const labelFiles = (path: string): string[] => {
  const { dir, name, ext } = parse(path)
  const extensions = [...new Set([ext, '.tsv', '.txt', '.csv'])].filter((other) => /\.(npy|[ct]sv|txt)$/i.test(other))
  const own = FEATURE_WORD.test(name) ? LABEL_WORDS.map((word) => name.replace(FEATURE_WORD, word)) : []
  const stems = name.includes('features') ? own : [...own, ...LABEL_WORDS]
  return stems.flatMap((stem) => extensions.map((extension) => join(dir, stem + extension)))
}

const withLabelsFrom = async (file: string, rows: FeatureRows, options: FeatureOptions): Promise<FeatureRows> => {
  const [count, width] = rows.features.shape
  const labels = await readAs(file, (bytes) => decodeLabels(bytes, count, options))
  return { ...rows, labels, reading: `label: in ${file}; ${rows.reading ?? readingOf(width, 'its rows')}` }
}

/** A file's rows. If it has no labels of its own, they come from a file beside it. */
const rowsAt = async (path: string, options: FeatureOptions): Promise<FeatureRows> => {
  const bytes = await readBytes(path)
  const beside = options.labelled ? labelFiles(path).find((file) => file !== join(path) && existsSync(file)) : undefined
  if (isNpy(bytes) || (/\.npy$/i.test(path) && !isZip(bytes))) {
    const rows = within(path, () => decodeNpy(bytes))
    if (!options.labelled) return rows
    const missing = `${path} has no labels: save them beside it as ${parse(labelFiles(path)[0]).base}`
    return withLabelsFrom(beside ?? fail('BadFeatures', missing), rows, options)
  }
  const own = await attemptAsync(() => within(path, async () => decode(path, bytes, options)))
  const lacksLabels = own._tag === 'Left' && own.left._tag === 'BadTable' && own.left.field === 'labelColumn'
  if (!lacksLabels || beside === undefined) return unwrap(own)
  return withLabelsFrom(
    beside,
    await within(path, async () => decode(path, bytes, { ...options, labelled: false })),
    options,
  )
}

export const openFeatures = async (path: string, options: FeatureOptions): Promise<FeatureSet & Annotations> => {
  if (/\.(tar|t?gz|xls|pkl|pth?|safetensors|h5)$/i.test(path)) {
    const forms = 'a folder of pictures, or features as NumPy arrays, CSV, JSON or Parquet'
    fail('BadFeatures', `${path}: data must be ${forms}. For one of the paper's data sets, give its unpacked folder`)
  }
  const { labels, warnings, reading, ...rows } = await rowsAt(path, options)
  for (const text of warnings ?? []) options.onWarning?.({ _tag: 'OddColumn', message: `${path}: ${text}` })
  const names = range(rows.features.shape[0]).map((row) => `${path}[${row}]`)
  return {
    kind: 'features',
    ...rows,
    ...catalogueOf(names, labels ?? names.map(() => UNLABELLED)),
    reading: reading && `${path}: ${reading}`,
  }
}
