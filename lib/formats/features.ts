import { zipSync } from 'fflate'
import type { FeatureSet } from '../core/dataset.js'
import { attempt, fail, unwrap, type Outcome } from '../core/failure.js'
import { sizeOf } from '../core/shape.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { quoted, within } from '../core/messages.js'
import { encodeNpyNumbers, encodeNpyTexts, npyNumbers, npyTexts, parseNpy, type NpyArray } from './npy.js'
import { openZip } from './zip.js'

/** What a feature file holds: rows [items, d], and each row's class where labels were asked for. */
export interface FeatureRows {
  readonly features: Tensor
  readonly labels?: readonly string[]
  readonly columns?: readonly string[]
  readonly warnings?: readonly string[]
  readonly madeBy?: string
}

/** Queries need no labels, and any that their file has are not read. */
export interface FeatureOptions {
  readonly labelled: boolean
}

const BAD = 'BadFeatures'
const MADE_BY = 'made_by.npy'

/** Squared distances between features up to this size stay within float32. */
export const LARGEST_FEATURE = 1e15

const matrixOf = (array: NpyArray): Tensor => {
  const { shape, data } = npyNumbers(array)
  // A pooled map is often saved as [items, d, 1, 1], and one query as a bare vector.
  const [rows, width] = shape.length === 1 ? [1, shape[0]] : [shape[0], sizeOf(shape.slice(1))]
  if (shape.length === 0 || shape.slice(1).filter((length) => length > 1).length > 1 || data.length === 0) {
    fail(BAD, `its shape is [${shape.join(', ')}], but features are one row of numbers for each item`)
  }
  for (let at = 0; at < data.length; at++) {
    if (Math.abs(data[at]) <= LARGEST_FEATURE) continue
    const cause = Number.isFinite(data[at]) ? `, over the limit of ${LARGEST_FEATURE.toExponential()}` : ''
    fail('NotFinite', `element [${Math.floor(at / width)}, ${at % width}] is ${data[at]}${cause}`)
  }
  return tensor([rows, width], data)
}

const labelsOf = (array: NpyArray, rows: number): string[] => {
  if (sizeOf(array.shape) !== rows || array.shape.filter((length) => length > 1).length > 1) {
    fail(BAD, `its shape is [${array.shape.join(', ')}], but each of the ${rows} rows of features needs one label`)
  }
  const labels = npyTexts(array)
  const blank = labels.findIndex((label) => label.trim() === '')
  return blank < 0 ? labels : fail(BAD, `item ${blank} is blank`)
}

/** Features from the bytes of a `.npy` file, with labels from those of another. */
export const decodeNpy = (features: Uint8Array, labels?: Uint8Array): Outcome<FeatureRows> =>
  attempt(() => {
    const named = <A>(name: string, read: () => A): A => unwrap(within(name, attempt(read)))
    const matrix = named('features', () => matrixOf(parseNpy(features)))
    return { features: matrix, labels: labels && named('labels', () => labelsOf(parseNpy(labels), matrix.shape[0])) }
  })

/** The arrays `features` and `labels` of an `.npz` file. A lone array is the features, whatever its name. */
export const decodeNpz = (bytes: Uint8Array, { labelled }: FeatureOptions): Outcome<FeatureRows> =>
  attempt(() => {
    const { names, unpack } = openZip(bytes)
    const arrays = names.filter((name) => name.endsWith('.npy'))
    if (arrays.length === 0) fail(BAD, 'it is a zip archive with no NumPy arrays: unpack it, or save a workbook as CSV')
    const entry = (wanted: string): string => {
      const found = arrays.find((name) => new RegExp(`^${wanted}s?\\.npy$`, 'i').test(name))
      const held = arrays.slice(0, 8).map((name) => quoted(name.slice(0, -'.npy'.length)))
      const remedy = 'save it with numpy.savez(path, features=…, labels=…)'
      return found ?? fail(BAD, `it has no array named ${wanted}s, only ${held.join(', ')}: ${remedy}`)
    }
    const wanted = [arrays.length === 1 ? arrays[0] : entry('feature'), ...(labelled ? [entry('label')] : [])]
    const files = unpack([...wanted, MADE_BY])
    const rows = unwrap(decodeNpy(files.get(wanted[0]) ?? new Uint8Array(), files.get(wanted[1])))
    const maker = files.get(MADE_BY)
    return maker ? { ...rows, madeBy: npyTexts(parseNpy(maker))[0] } : rows
  })

/** An `.npz` file of `features`, `labels` and `names` that NumPy loads without pickles. Equal sets give equal bytes. */
export const encodeNpz = ({ features, classes, labels, names, madeBy }: FeatureSet): Uint8Array =>
  zipSync(
    {
      'features.npy': encodeNpyNumbers(features),
      'labels.npy': [encodeNpyTexts(labels.map((label) => classes[label])), { level: 1 }],
      'names.npy': [encodeNpyTexts(names), { level: 1 }],
      ...(madeBy && { [MADE_BY]: encodeNpyTexts([madeBy], []) }),
    },
    { level: 0, mtime: new Date(2000, 0, 1) },
  )
