import { existsSync } from 'node:fs'
import { join, parse } from 'node:path'
import { range } from '../../core/collections.js'
import { UNLABELLED, type Annotations, type FeatureSet } from '../../core/dataset.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { within } from '../../core/messages.js'
import { takeRows } from '../../core/tensor.js'
import { counted, readingOf } from '../../core/wording.js'
import { catalogueOf, markOfUnlabelled } from '../../data/catalogue.js'
import {
  decodeFeatureJson,
  decodeFeatureTable,
  type FeatureOptions,
  type FeatureRows,
} from '../../data/tables/feature-table.js'
import { decodeNpy, decodeNpz } from '../../data/tables/features.js'
import { decodeLabels } from '../../data/tables/lists.js'
import { formatOf, readChecked } from './heads.js'
import { readParquet } from './parquet.js'

const decode = async (path: string, bytes: Uint8Array, options: FeatureOptions): Promise<FeatureRows> => {
  const format = formatOf(bytes) ?? parse(path).ext.slice(1).toLowerCase()
  if (format === 'npy') return decodeNpy(bytes)
  if (format === 'npz') return decodeNpz(bytes, options)
  if (format === 'parquet') return readParquet(bytes, options)
  const isJson = /json/.test(format) || (!/^[ct]sv$/.test(format) && '[{'.includes(String.fromCharCode(bytes[0])))
  return (isJson ? decodeFeatureJson : decodeFeatureTable)(bytes, options)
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

/** A file's rows. If it has no labels of its own, they come from a file beside it. */
const rowsAt = async (path: string, options: FeatureOptions): Promise<FeatureRows> => {
  const bytes = await readChecked(path)
  const read = (labelled: boolean): Promise<FeatureRows> =>
    within(path, () => decode(path, bytes, { ...options, labelled }))
  if (!options.labelled) return read(false)
  const [own, beside] = [
    await attemptAsync(() => read(true)),
    labelFiles(path).find((file) => file !== join(path) && existsSync(file)),
  ]
  const lacksLabels =
    own._tag === 'Left' ? own.left._tag === 'BadData' && own.left.field === 'labelColumn' : !own.right.labels
  if (!lacksLabels || (beside === undefined && own._tag === 'Left')) return unwrap(own)
  const file =
    beside ?? fail('BadData', `${path} has no labels: save them beside it as ${parse(labelFiles(path)[0]).base}`)
  const [rows, list] = [own._tag === 'Right' ? own.right : await read(false), await readChecked(file)]
  const [count, width] = rows.features.shape
  const labels = within(file, () => decodeLabels(list, count, options))
  return { ...rows, labels, reading: `label: in ${file}; ${rows.reading ?? readingOf(width, 'its rows')}` }
}

export const openFeatures = async (path: string, options: FeatureOptions): Promise<FeatureSet & Annotations> => {
  if (/\.(tar|t?gz|xls|pkl|pth?|safetensors|h5)$/i.test(path)) {
    const forms = 'a folder of pictures, or features as NumPy arrays, CSV, JSON or Parquet'
    fail('BadData', `${path}: data must be ${forms}. For one of the paper's data sets, give its unpacked folder`)
  }
  const { labels, reading, features, splitFolders, ...about } = await rowsAt(path, options)

  // What `met embed` wrote has its classes from folders, one of which may be called -1.
  const none = labels && !about.madeBy ? markOfUnlabelled(labels) : undefined
  const kept = range(features.shape[0]).filter((row) => none === undefined || labels?.[row] !== none)
  if (none !== undefined) {
    const message = `${path}: the label ${none} means unlabelled, which leaves out ${counted(features.shape[0] - kept.length, 'row')}`
    if (kept.length === 0) fail('BadData', `${message}, and there are no others`)
    options.onWarning?.({ _tag: 'LeftOut', message })
  }
  const [names, classes] = [kept.map((row) => `${path}[${row}]`), kept.map((row) => labels?.[row] ?? UNLABELLED)]
  return {
    kind: 'features',
    features: none === undefined ? features : takeRows(features, kept),
    ...(splitFolders && { splitFolders: kept.map((row) => splitFolders[row]) }),
    ...about,
    ...catalogueOf(names, classes),
    reading: reading && `${path}: ${reading}`,
  }
}
