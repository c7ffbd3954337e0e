import pickleparser from 'pickleparser'
import { fail } from '../core/failure.js'
import { failingAs, quoted } from '../core/messages.js'
import { checkLimit, LIMITS } from '../core/limits.js'

/** What stands in for each Python name that a pickle may use. Each only builds plain data from its arguments. */
export type AllowedNames = ReadonlyMap<string, (...args: unknown[]) => unknown>

export interface PickleOptions {
  readonly names: AllowedNames
  /** Added to the refusal of any other name. */
  readonly remedy: string
  readonly persistent?: (id: unknown) => unknown
  readonly limit?: number
}

/** A Python name as a value, as when a pickle passes a class to a function. */
export const pythonNameOf = (value: unknown): string | undefined =>
  typeof value === 'function' ? value.name : undefined

/** Reads the pickle that `bytes` begin with as data, with dictionaries as maps, and gives the bytes after it. */
export const unpickle = (
  bytes: Uint8Array,
  { names, remedy, persistent, limit = LIMITS.headerBytes }: PickleOptions,
): { readonly value: unknown; readonly rest: Uint8Array } => {
  const resolve = (module: string, member: string): ((...args: unknown[]) => unknown) => {
    const name = `${module}.${member}`
    const build =
      names.get(name) ?? fail('UnsafePickle', `it names ${quoted(name)}, which is not plain data: ${remedy}`)
    // A pickle may construct what it names, or set fields on it, so it gets a function of its own each time.
    const standIn = function (...args: unknown[]): unknown {
      return build(...args)
    }
    return Object.defineProperty(standIn, 'name', { value: name })
  }
  const parser = new pickleparser.Parser({
    nameResolver: { resolve },
    persistentResolver: { resolve: persistent ?? (() => fail('BadPickle', 'its pickle refers to outside data')) },
    unpicklingTypeOfDictionary: 'Map',
  })
  const reader = new pickleparser.BufferReader(bytes.subarray(0, limit))
  const value = failingAs('BadPickle', 'its pickle is damaged or cut short', () => {
    try {
      return parser.read<unknown>(reader)
    } catch (error) {
      if (reader.position >= limit) checkLimit('the size of its pickle, at least,', reader.position + 1, limit)
      throw error
    }
  })
  return { value, rest: bytes.subarray(reader.position) }
}
