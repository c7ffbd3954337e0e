// The pickles and arrays in which CIFAR-100, miniImageNet and tieredImageNet are distributed. Nothing is executed.
import { fail, ifAccepted } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted } from '../../core/messages.js'
import { elementBytes, npyTexts, parseNpy, pickledText, type NpyArray } from '../tables/npy.js'
import { NUMPY_NAMES, pickledArray } from '../../core/bytes/numpy-pickle.js'
import { unpickle, type AllowedNames } from '../../core/bytes/pickle.js'
import { CIFAR_PLANES, storedBytes, type RawForm } from './raw-picture.js'
import { entryAt, openZip } from '../../core/bytes/zip.js'

type Fields = ReadonlyMap<string, unknown>

const NAMES: AllowedNames = (name) =>
  /^(collections\.(OrderedDict|defaultdict)|(builtins|__builtin__)\.list)$/.test(name)
    ? () => new Map()
    : NUMPY_NAMES(name)

const fieldsOf = (value: unknown): Fields =>
  value instanceof Map
    ? new Map([...(value as Map<unknown, unknown>)].map(([key, field]) => [pickledText(key), field]))
    : fail('BadData', 'it does not hold the dictionary that its name suggests')

const valueIn = (bytes: Uint8Array): unknown =>
  unpickle(bytes, { names: NAMES, remedy: 'download the data set again', limit: LIMITS.fileBytes }).value

const fieldsIn = (bytes: Uint8Array): Fields => fieldsOf(valueIn(bytes))

/** A list or an array of names or whole numbers, as text. */
const textsAt = (fields: Fields, key: string): string[] => {
  const value = fields.get(key)
  if (Array.isArray(value)) return value.map(pickledText)
  return npyTexts(pickledArray(value) ?? fail('BadData', `it has no list ${quoted(key)}`))
}

/** Pictures of one size, one after another: in memory, or else in their file from `offset` on. */
export interface Stack {
  readonly count: number
  readonly raw: RawForm
  readonly pixels?: Uint8Array
  readonly offset?: number
}

const stackOf = ({ shape, kind, width: bytes, fortran }: NpyArray): Stack => {
  const [count, height, width, channels] = shape
  const isCifar = shape.length === 2 && height === storedBytes(CIFAR_PLANES)
  const isRgb = shape.length === 4 && channels === 3 && height * width > 0 && height * width <= LIMITS.pixels
  if (kind === 'u' && bytes === 1 && !fortran && (isCifar || isRgb)) {
    return { count, raw: isCifar ? CIFAR_PLANES : { width, height } }
  }
  return fail(
    'BadData',
    `its pictures are [${shape.join(', ')}] of ${kind}${bytes}, not bytes [items, height, width, 3]`,
  )
}

const held = (array: NpyArray): Stack => ({ ...stackOf(array), pixels: elementBytes(array, 1) })

const picturesAt = (fields: Fields, key: string): Stack =>
  held(pickledArray(fields.get(key)) ?? fail('BadData', `it has no array ${quoted(key)}`))

/** Each picture's class, and the group of that class where there are groups. */
export interface Classes {
  readonly labels: readonly (string | undefined)[]
  readonly groups?: readonly string[]
  readonly warning?: string
}

export const named = (numbers: readonly (string | number)[], names: readonly string[]): string[] =>
  numbers.map((n) => names[Number(n)] ?? fail('BadData', `it has the class ${n}, which its list of names lacks`))

/** CIFAR-100's `meta`: the names of its classes and of its superclasses. */
export const decodeCifarNames = (bytes: Uint8Array): readonly string[][] => {
  const fields = fieldsIn(bytes)
  return [textsAt(fields, 'fine_label_names'), textsAt(fields, 'coarse_label_names')]
}

export const decodeCifarBatch = (bytes: Uint8Array, [fine, coarse]: readonly string[][]): Stack & Classes => {
  const fields = fieldsIn(bytes)
  const labels = named(textsAt(fields, 'fine_labels'), fine)
  return { ...picturesAt(fields, 'data'), labels, groups: named(textsAt(fields, 'coarse_labels'), coarse) }
}

/** One of miniImageNet's caches: the pictures, and the positions of each class's among them. */
export const decodeCache = (bytes: Uint8Array): Stack & Classes => {
  const fields = fieldsIn(bytes)
  const [pictures, classes] = [picturesAt(fields, 'image_data'), fieldsOf(fields.get('class_dict'))]
  const labels = new Array<string | undefined>(pictures.count).fill(undefined)
  for (const label of classes.keys()) {
    for (const item of textsAt(classes, label).map(Number)) {
      if (!(item in labels) || labels[item] !== undefined)
        fail('BadData', `picture ${item} is absent, or is listed twice`)
      labels[item] = label
    }
  }
  return { ...pictures, labels }
}

/** A list of names, or a dictionary of them by number. ImageNet calls both a bird and a machine "crane". */
const namesAt = (fields: Fields, key: string): string[] => {
  const value = fields.get(key)
  const entries = value instanceof Map ? [...fieldsOf(value)] : [...textsAt(fields, key).entries()]
  const [names, taken] = [[] as string[], new Set<string>()]
  for (const [at, name] of entries.map(([at, name]) => [Number(at), pickledText(name)] as const)) {
    names[at] = taken.has(name) ? `${name} ${at}` : name
    taken.add(name)
  }
  return names
}

/** The labels of one of tieredImageNet's parts. Each part numbers its classes from 0, so a bare number gets a `prefix`. */
export const decodeTieredLabels = (bytes: Uint8Array, prefix: string): Classes & { readonly isAuthors: boolean } => {
  const fields = fieldsIn(bytes)
  const classesAt = (key: string): string[] =>
    fields.has(`${key}_str`)
      ? named(textsAt(fields, key), namesAt(fields, `${key}_str`))
      : textsAt(fields, key).map((label) => (/^\d+$/.test(label) ? prefix + label : label))
  const isAuthors = fields.has('label_specific')
  const labels = classesAt(isAuthors ? 'label_specific' : 'labels')
  if (!fields.has('label_general')) return { labels, isAuthors }
  // The authors' first files gave each class the number of groups met before it, from which its own cannot be told.
  const groups = ifAccepted(() => classesAt('label_general'))
  const warning = 'the numbers of its groups do not match their list, so the groups are left out'
  return { labels, isAuthors, ...(groups ? { groups } : { warning }) }
}

/** A list of arrays, each of which holds the bytes of a file. */
export const decodeFiles = (bytes: Uint8Array): Uint8Array[] =>
  [valueIn(bytes)]
    .flat()
    .map((file) => elementBytes(pickledArray(file) ?? fail('BadData', 'it holds no list of PNG files'), 1))

/** Where the pictures start in an `.npz` file that begins with them uncompressed, from its first bytes. */
export const storedStack = (head: Uint8Array): (Stack & { readonly offset: number }) | undefined => {
  const entry = entryAt(head)
  const array = entry?.isStored ? parseNpy(entry.start, Infinity) : undefined
  return array?.shape.length === 4 ? { ...stackOf(array), offset: head.length - array.body.length } : undefined
}

/** The array `images` of an `.npz` file, or its first. */
export const decodeStack = (bytes: Uint8Array): Stack => {
  const { names, unpack } = openZip(bytes)
  const [array] = unpack(names.includes('images.npy') ? ['images.npy'] : names.slice(0, 1)).values()
  return held(parseNpy(array ?? new Uint8Array(), LIMITS.fileBytes))
}
