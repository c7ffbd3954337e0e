import { zipSync } from 'fflate'
import type { FeatureSet } from '../../core/dataset.js'
import { fail, ifAccepted } from '../../core/failure.js'
import { checkLimit } from '../../core/limits.js'
import { quoted, within } from '../../core/messages.js'
import { sizeOf } from '../../core/shape.js'
import { tensor, type Tensor } from '../../core/tensor.js'
import { mayBeLabels } from './column-roles.js'
import { LARGEST_FEATURE, type FeatureOptions, type FeatureRows } from './feature-table.js'
import { encodeNpyNumbers, encodeNpyTexts, npyNumbers, npyTexts, parseNpy, type NpyArray } from './npy.js'
import { listed, readingOf } from '../../core/wording.js'
import { openZip } from '../../core/bytes/zip.js'

/** The arrays in which `met embed` says which backbone made the features, and from which split folders. */
const [MADE_BY, SPLIT_FOLDERS] = ['made_by', 'split_folders']

const matrixOf = (array: NpyArray): Tensor => {
  const { shape, data } = npyNumbers(array)
  // A pooled map is often saved as [items, d, 1, 1], and one query as a bare vector.
  const [rows, width] = shape.length === 1 ? [1, shape[0]] : [shape[0], sizeOf(shape.slice(1))]
  if (shape.length === 0 || shape.slice(1).filter((length) => length > 1).length > 1 || data.length === 0) {
    fail('BadData', `its shape is [${shape.join(', ')}], but features are one row of numbers for each item`)
  }
  for (let at = 0; at < data.length; at++) {
    if (Math.abs(data[at]) <= LARGEST_FEATURE) continue
    const cause = Number.isFinite(data[at]) ? `, over the limit of ${LARGEST_FEATURE.toExponential()}` : ''
    fail('NotFinite', `element [${Math.floor(at / width)}, ${at % width}] is ${data[at]}${cause}`)
  }
  return tensor([rows, width], data)
}

export const labelsOf = (array: NpyArray, rows: number): string[] => {
  if (sizeOf(array.shape) !== rows || array.shape.filter((length) => length > 1).length > 1) {
    fail(
      'BadData',
      `its shape is [${array.shape.join(', ')}], but each of the ${rows} rows of features needs one label`,
    )
  }
  const labels = npyTexts(array)
  const blank = labels.findIndex((label) => label.trim() === '')
  return blank < 0 ? labels : fail('BadData', `item ${blank} is blank`)
}

export const decodeNpy = (bytes: Uint8Array): FeatureRows => ({ features: matrixOf(parseNpy(bytes)) })

/** The arrays of an `.npz` file by name, each unpacked when it is first asked for. */
const arraysIn = (bytes: Uint8Array): { readonly names: string[]; readonly open: (name: string) => NpyArray } => {
  const zip = openZip(bytes)
  const names = zip.names.filter((name) => name.endsWith('.npy')).map((name) => name.slice(0, -'.npy'.length))
  if (names.length === 0)
    fail('BadData', 'it is a zip archive with no NumPy arrays: unpack it, or save a workbook as CSV')
  const opened = new Map<string, NpyArray>()
  const open = (name: string): NpyArray => {
    const array = opened.get(name) ?? within(name, () => parseNpy([...zip.unpack([`${name}.npy`]).values()][0]))
    opened.set(name, array)
    return array
  }
  return { names, open }
}

/** The array with the usual name, or else the only one that `fits`. */
const arrayFor = (
  role: 'feature' | 'label',
  names: readonly string[],
  fits: (names: readonly string[]) => readonly string[],
): string => {
  const usual = names.find((name) => new RegExp(`^${role}s?$`, 'i').test(name))
  if (usual !== undefined) return usual
  checkLimit('the number of its arrays', names.length, MOST_ARRAYS)
  const candidates = fits(names)
  if (candidates.length === 1) return candidates[0]
  const field = role === 'label' ? 'labelColumn' : 'ignoreColumns'
  if (candidates.length > 1) fail('AmbiguousData', `its ${role}s could be ${listed(candidates, 'or')}`, { field })
  const held = names.length === 0 ? '' : `, only ${listed(names)}`
  const remedy = 'save it with numpy.savez(path, features=…, labels=…)'
  return fail('BadData', `it has no array named ${role}s${held}: ${remedy}`, names.length > 0 ? { field } : {})
}

const MOST_ARRAYS = 64

/** The arrays `features` and `labels` of an `.npz` file, or the only arrays that could be those. */
export const decodeNpz = (bytes: Uint8Array, options: FeatureOptions): FeatureRows => {
  const { labelled, labelColumn, ignoreColumns = [] } = options
  const { names: all, open } = arraysIn(bytes)
  const names = all.filter((name) => ![MADE_BY, SPLIT_FOLDERS, labelColumn, ...ignoreColumns].includes(name))
  const source = arrayFor('feature', names, (among) => {
    const numbers = among.filter((name) => 'fiub'.includes(open(name).kind))
    const matrices = numbers.filter((name) => sizeOf(open(name).shape.slice(1)) > 1)
    const floats = matrices.filter((name) => open(name).kind === 'f')
    return among.length === 1 ? among : floats.length > 0 ? floats : matrices
  })
  const features = within(source, () => matrixOf(open(source)))
  const [rows, width] = features.shape
  const texts = (name: string): string[] => within(name, () => labelsOf(open(name), rows))
  const repeats = (name: string): boolean => {
    const values = ifAccepted(() => texts(name))
    return values !== undefined && mayBeLabels(values)
  }
  const labelArray = (): string => {
    const others = names.filter((name) => name !== source)
    if (labelColumn === undefined) return arrayFor('label', others, (among) => among.filter(repeats))
    return all.includes(labelColumn)
      ? labelColumn
      : fail('BadData', `it has no array ${quoted(labelColumn)}, only ${listed(all)}`)
  }
  const label = labelled ? labelArray() : undefined
  const others = all.filter((name) => ![source, label, MADE_BY, SPLIT_FOLDERS, 'names'].includes(name))
  return {
    features,
    labels: label === undefined ? undefined : texts(label),
    reading: readingOf(width, quoted(source), label && quoted(label), others),
    ...(all.includes(MADE_BY) && { madeBy: within(MADE_BY, () => npyTexts(open(MADE_BY))[0]) }),
    ...(labelled && all.includes(SPLIT_FOLDERS) && { splitFolders: texts(SPLIT_FOLDERS) }),
  }
}

/** An `.npz` file of `features`, `labels` and `names` that NumPy loads without pickles. Equal sets give equal bytes. */
export const encodeNpz = ({ features, classes, labels, names, madeBy, splitFolders }: FeatureSet): Uint8Array =>
  zipSync(
    {
      'features.npy': encodeNpyNumbers(features),
      'labels.npy': [encodeNpyTexts(labels.map((label) => classes[label])), { level: 1 }],
      'names.npy': [encodeNpyTexts(names), { level: 1 }],
      ...(madeBy && { [`${MADE_BY}.npy`]: encodeNpyTexts([madeBy], []) }),
      ...(splitFolders && { [`${SPLIT_FOLDERS}.npy`]: [encodeNpyTexts(splitFolders), { level: 1 }] }),
    },
    { level: 0, mtime: new Date(2000, 0, 1) },
  )
