// The pickles and arrays in which CIFAR-100, miniImageNet and tieredImageNet are distributed. Nothing is executed.
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted } from '../../core/messages.js'
import { elementBytes, npyTexts, parseNpy, pickledText, type NpyArray } from '../tables/npy.js'
import { NUMPY_NAMES, pickledArray } from '../../core/bytes/numpy-pickle.js'
import { unpickle, type AllowedNames } from '../../core/bytes/pickle.js'
import { CIFAR_PLANES, storedBytes, type RawForm } from './raw-picture.js'
import { viewOf } from '../../core/bytes/numbers.js'
import { isZip, openZip } from '../../core/bytes/zip.js'

const BAD = 'BadLayout'

type Fields = ReadonlyMap<string, unknown>

const NAMES: AllowedNames = (name) =>
  /^(collections\.(OrderedDict|defaultdict)|(builtins|__builtin__)\.list)$/.test(name)
    ? () => new Map()
    : NUMPY_NAMES(name)

const fieldsOf = (value: unknown): Fields =>
  value instanceof Map
    ? new Map([...(value as Map<unknown, unknown>)].map(([key, field]) => [pickledText(key), field]))
    : fail(BAD, 'it does not hold the dictionary that its name suggests')

const fieldsIn = (bytes: Uint8Array): Fields =>
  fieldsOf(unpickle(bytes, { names: NAMES, remedy: 'download the data set again', limit: LIMITS.fileBytes }).value)

/** A list or an array of names or whole numbers, as text. */
const textsAt = (fields: Fields, key: string): string[] => {
  const value = fields.get(key)
  if (Array.isArray(value)) return value.map(pickledText)
  return npyTexts(pickledArray(value) ?? fail(BAD, `it has no list ${quoted(key)}`))
}

/** Pictures of one size, one after another. */
export interface Stack {
  readonly count: number
  readonly raw: RawForm
}

const stackOf = ({ shape, kind, width: bytes, fortran }: NpyArray): Stack => {
  const [count, height, width, channels] = shape
  const isCifar = shape.length === 2 && height === storedBytes(CIFAR_PLANES)
  const isRgb = shape.length === 4 && channels === 3 && height * width > 0 && height * width <= LIMITS.pixels
  if (kind === 'u' && bytes === 1 && !fortran && (isCifar || isRgb)) {
    return { count, raw: isCifar ? CIFAR_PLANES : { width, height } }
  }
  return fail(BAD, `its pictures are [${shape.join(', ')}] of ${kind}${bytes}, not bytes [items, height, width, 3]`)
}

export interface HeldStack extends Stack {
  readonly pixels: Uint8Array
}

const held = (array: NpyArray): HeldStack => ({ ...stackOf(array), pixels: elementBytes(array, 1) })

const picturesAt = (fields: Fields, key: string): HeldStack =>
  held(pickledArray(fields.get(key)) ?? fail(BAD, `it has no array ${quoted(key)}`))

/** Each picture's class, and the group of that class where there are groups. */
export interface Classes {
  readonly labels: readonly (string | undefined)[]
  readonly groups?: readonly string[]
}

const named = (numbers: readonly string[], names: readonly string[]): string[] =>
  numbers.map(
    (number) => names[Number(number)] ?? fail(BAD, `it has the class ${number}, which its list of names lacks`),
  )

/** CIFAR-100's `meta`: the names of its classes and of its superclasses. */
export const decodeCifarNames = (bytes: Uint8Array): readonly string[][] => {
  const fields = fieldsIn(bytes)
  return [textsAt(fields, 'fine_label_names'), textsAt(fields, 'coarse_label_names')]
}

export const decodeCifarBatch = (bytes: Uint8Array, [fine, coarse]: readonly string[][]): HeldStack & Classes => {
  const fields = fieldsIn(bytes)
  const [labels, groups] = [
    named(textsAt(fields, 'fine_labels'), fine),
    named(textsAt(fields, 'coarse_labels'), coarse),
  ]
  return { ...picturesAt(fields, 'data'), labels, groups }
}

/** One of miniImageNet's caches: the pictures, and the positions of each class's among them. */
export const decodeCache = (bytes: Uint8Array): HeldStack & Classes => {
  const fields = fieldsIn(bytes)
  const [pictures, classes] = [picturesAt(fields, 'image_data'), fieldsOf(fields.get('class_dict'))]
  const labels = new Array<string | undefined>(pictures.count).fill(undefined)
  for (const label of classes.keys()) {
    for (const item of textsAt(classes, label).map(Number)) {
      if (!(item in labels) || labels[item] !== undefined) fail(BAD, `picture ${item} is absent, or is listed twice`)
      labels[item] = label
    }
  }
  return { ...pictures, labels }
}

/** The labels of one of tieredImageNet's parts. Each part numbers its classes from 0, so a bare number gets a `prefix`. */
export const decodeTieredLabels = (bytes: Uint8Array, prefix: string): Classes => {
  const fields = fieldsIn(bytes)
  const classesAt = (key: string): string[] => {
    const numbers = textsAt(fields, key)
    if (!fields.has(`${key}_str`)) return numbers.map((label) => (/^\d+$/.test(label) ? prefix + label : label))
    const names = textsAt(fields, `${key}_str`)
    // ImageNet calls both a bird and a machine "crane".
    const first = new Map([...names.entries()].reverse().map(([at, name]) => [name, at]))
    return named(
      numbers,
      names.map((name, at) => (first.get(name) === at ? name : `${name} ${at}`)),
    )
  }
  const labels = classesAt(fields.has('label_specific') ? 'label_specific' : 'labels')
  return fields.has('label_general') ? { labels, groups: classesAt('label_general') } : { labels }
}

/** Where the pictures start in an `.npz` file that begins with them uncompressed, from its first bytes. */
export const storedStack = (head: Uint8Array): (Stack & { readonly offset: number }) | undefined => {
  const view = viewOf(head)
  if (!isZip(head) || head.length < 30 || view.getUint16(8, true) !== 0) return undefined
  const array = parseNpy(head.subarray(30 + view.getUint16(26, true) + view.getUint16(28, true)), Infinity)
  return array.shape.length === 4 ? { ...stackOf(array), offset: head.length - array.body.length } : undefined
}

/** The array `images` of an `.npz` file, or its first. */
export const decodeStack = (bytes: Uint8Array): HeldStack => {
  const { names, unpack } = openZip(bytes)
  const [array] = unpack(names.includes('images.npy') ? ['images.npy'] : names.slice(0, 1)).values()
  return held(parseNpy(array ?? new Uint8Array(), LIMITS.fileBytes))
}
