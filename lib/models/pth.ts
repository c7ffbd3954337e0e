import * as v from 'valibot'
import { fail } from '../core/failure.js'
import { tensor, type Tensor } from '../core/tensor.js'
import { quoted } from '../core/messages.js'
import { checkedSize, checkLimit, LIMITS } from '../core/limits.js'
import { decodeNumbers, densify, NUMBER_TYPES, startsWith, viewOf, type NumberType } from '../core/bytes/numbers.js'
import { NUMPY_NAMES } from '../core/bytes/numpy-pickle.js'
import { pythonNameOf, unpickle, type AllowedNames, type PickleOptions, type StandIn } from '../core/bytes/pickle.js'
import type { TensorFile } from './safetensors.js'
import { conform, Natural } from '../core/schema.js'
import { isZip, openZip } from '../core/bytes/zip.js'

/** The first pickle of the old format, after its protocol: the number 0x1950a86a20f9469cfc6c. */
const LEGACY_MAGIC = [0x8a, 0x0a, 0x6c, 0xfc, 0x9c, 0x46, 0xf9, 0x20, 0x6a, 0xa8, 0x50, 0x19, 0x2e]
const isLegacy = (bytes: Uint8Array): boolean => bytes[0] === 0x80 && startsWith(bytes.subarray(2), LEGACY_MAGIC)

export const isPth = (bytes: Uint8Array): boolean => isZip(bytes) || isLegacy(bytes)

const STORAGE_TYPES = new Map(
  Object.entries({
    'storage.Untyped': 'U8',
    ...{ Double: 'F64', Float: 'F32', Half: 'F16', BFloat16: 'BF16', Bool: 'BOOL' },
    ...{ Long: 'I64', Int: 'I32', Short: 'I16', Char: 'I8', Byte: 'U8' },
  }).map(([kind, dtype]) => [`torch.${kind}Storage`, NUMBER_TYPES.get(dtype) as NumberType]),
)

/** A storage's persistent id: its kind, class, key, device and length, and in the old format a view that is unused. */
const StorageId = v.tuple([v.literal('storage'), v.function(), v.string(), v.string(), Natural, v.nullish(v.never())])
const TensorArguments = v.tuple([StorageId, Natural, v.array(Natural), v.array(Natural)])

/** A call that would have rebuilt a tensor, kept as its arguments. */
class TensorCall {
  constructor(readonly args: readonly unknown[]) {}
}

const ignored = (): object => ({})

/** Python 2 gave an ordered dictionary its pairs as an argument. */
const orderedDict = (pairs: unknown): Map<unknown, unknown> => {
  if (!Array.isArray(pairs)) return new Map()
  // Taking the pairs keeps a small file from having one list copied again and again.
  return new Map(pairs.splice(0) as [unknown, unknown][])
}

const REBUILDERS = new Map<string, StandIn>([
  ['collections.OrderedDict', orderedDict],
  ['torch._utils._rebuild_tensor', (...args) => new TensorCall(args.slice(0, 4))],
  ['torch._utils._rebuild_tensor_v2', (...args) => new TensorCall(args.slice(0, 4))],
  ['torch._utils._rebuild_parameter', (data) => data],
  ['torch._utils._rebuild_parameter_with_state', (data) => data],
  ['torch._tensor._rebuild_from_type_v2', (rebuild, _, args) => (rebuild as StandIn)(...(args as unknown[]))],
  ['torch.Size', (lengths) => lengths],
])

/** What training scripts keep beside the weights, and is skipped: all else that `weights_only=True` allows, and more. */
const SKIPPED = [
  /^(builtins|__builtin__)\.(set|frozenset|complex|bytearray)$/,
  /^(collections\.Counter|argparse\.Namespace)$/,
  /^torch\.(\w+\.)*(\w*(Storage|Tensor)|Parameter|_rebuild_\w+|_get_layout)$/,
  /^torch\.(device|bool|per_\w+|(b?float|complex|q?u?int|bits)\d\w*)$/,
]

const NAMES: AllowedNames = (name) =>
  REBUILDERS.get(name) ?? NUMPY_NAMES(name) ?? (SKIPPED.some((pattern) => pattern.test(name)) ? ignored : undefined)

const PICKLE: PickleOptions = {
  names: NAMES,
  remedy: 'save the weights alone, with torch.save(model.state_dict(), path)',
  persistent: (id) => id,
}

const storageOf = (id: unknown): { readonly key: string; readonly type: NumberType } => {
  const [, kind, key] = conform('BadModel', 'a storage', StorageId, id)
  return { key, type: STORAGE_TYPES.get(pythonNameOf(kind) ?? '') ?? fail('BadModel', 'a storage has no number type') }
}

/** The saved object, and the bytes of each storage by key. */
interface Container {
  readonly saved: unknown
  readonly storages: ReadonlyMap<string, Uint8Array>
}

const zipContainer = (bytes: Uint8Array): Container => {
  const { names, unpack } = openZip(bytes)
  const main =
    names.find((name) => /^[^/]*\/data\.pkl$/.test(name)) ?? fail('BadModel', 'it is not a PyTorch checkpoint')
  const folder = main.slice(0, -'data.pkl'.length)
  const stored = names.filter((name) => name.startsWith(`${folder}data/`))
  const files = unpack([main, `${folder}byteorder`, ...stored])
  if (new TextDecoder().decode(files.get(`${folder}byteorder`)) === 'big') fail('BadModel', 'it is big-endian')
  return {
    saved: unpickle(files.get(main) as Uint8Array, PICKLE).value,
    storages: new Map(stored.map((name) => [name.slice(`${folder}data/`.length), files.get(name) as Uint8Array])),
  }
}

/** After the magic number: pickles of the version, the system, the object and the keys, then each storage. */
const legacyContainer = (bytes: Uint8Array): Container => {
  const types = new Map<string, NumberType>()
  const persistent = (id: unknown): unknown => {
    const { key, type } = storageOf(id)
    types.set(key, type)
    return id
  }
  const version = unpickle(bytes.subarray(2 + LEGACY_MAGIC.length), PICKLE)
  const saved = unpickle(unpickle(version.rest, PICKLE).rest, { ...PICKLE, persistent })
  const keys = unpickle(saved.rest, PICKLE)
  const storages = new Map<string, Uint8Array>()
  let { rest } = keys
  for (const key of conform('BadModel', 'the list of storages', v.array(v.string()), keys.value)) {
    const type = types.get(key) ?? fail('BadModel', `no tensor uses the storage ${quoted(key)}`)
    const end = 8 + (rest.length < 8 ? 0 : Number(viewOf(rest).getBigUint64(0, true)) * type.bytes)
    if (end > rest.length) fail('BadModel', 'the file is cut short')
    storages.set(key, rest.subarray(8, end))
    rest = rest.subarray(end)
  }
  return { saved: saved.value, storages }
}

const WEIGHT_KEYS = ['params', 'state_dict', 'model_state_dict', 'model']

const tensorsIn = (value: unknown): [string, TensorCall][] =>
  [...(value instanceof Map ? (value as Map<unknown, unknown>) : [])].filter(
    (entry): entry is [string, TensorCall] => typeof entry[0] === 'string' && entry[1] instanceof TensorCall,
  )

/** The tensors under a usual key, or else at the top, or else in the only dictionary that has any. */
const stateDictOf = (saved: unknown): [string, TensorCall][] => {
  const fields = saved instanceof Map ? (saved as Map<unknown, unknown>) : new Map<unknown, unknown>()
  const inner = [...new Set(fields.values())].filter((value) => tensorsIn(value).length > 0)
  const candidates = [...WEIGHT_KEYS.map((key) => fields.get(key)), saved, ...(inner.length === 1 ? inner : [])]
  const problem = `it holds no named tensors, at the top or under ${WEIGHT_KEYS.join(', ')}`
  return candidates.map(tensorsIn).find(({ length }) => length > 0) ?? fail('BadModel', problem)
}

/** Checks a tensor against its storage, and says how many numbers reading it will take. */
const planTensor = (
  name: string,
  { args }: TensorCall,
  storages: Container['storages'],
): { readonly cost: number; readonly read: () => Tensor } => {
  const [id, offset, shape, strides] = conform('BadModel', `the tensor ${quoted(name)}`, TensorArguments, args)
  const { key, type } = storageOf(id)
  const bytes = storages.get(key) ?? fail('BadModel', `the numbers of ${quoted(name)} are missing`)
  const size = checkedSize(quoted(name), shape)
  if (strides.length !== shape.length) fail('BadModel', `the shape and strides of ${quoted(name)} disagree`)
  const span = size === 0 ? 0 : shape.reduce((reach, length, axis) => reach + (length - 1) * strides[axis], 1)
  if ((offset + span) * type.bytes > bytes.length)
    fail('BadModel', `${quoted(name)} reaches past the end of its numbers`)
  const stored = bytes.subarray(offset * type.bytes, (offset + span) * type.bytes)
  return { cost: Math.max(size, span), read: () => tensor(shape, densify(decodeNumbers(stored, type), shape, strides)) }
}

/** The tensors of a PyTorch checkpoint in the zip or the old format, under their stored names. Nothing is executed. */
export const decodePth = (bytes: Uint8Array): TensorFile => {
  if (!isPth(bytes)) fail('BadModel', 'it is not a PyTorch checkpoint')
  const { saved, storages } = isZip(bytes) ? zipContainer(bytes) : legacyContainer(bytes)
  const plans = stateDictOf(saved).map(([name, call]) => ({ name, ...planTensor(name, call, storages) }))
  const elements = plans.reduce((total, { cost }) => total + cost, 0)
  checkLimit('the number of elements', elements, LIMITS.elements)
  return { tensors: Object.fromEntries(plans.map(({ name, read }) => [name, read()])), metadata: {} }
}
