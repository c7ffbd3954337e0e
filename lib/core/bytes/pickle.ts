import pickleparser from 'pickleparser'
import { fail } from '../failure.js'
import { failingAs, quoted } from '../messages.js'
import { checkLimit, LIMITS } from '../limits.js'

/** What stands in for a Python name. It only builds plain data from its arguments. */
export type StandIn = (...args: unknown[]) => unknown

/** The stand-in of each name that a pickle may use. */
export type AllowedNames = (name: string) => StandIn | undefined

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

const [LONG1, BINFLOAT] = [0x8a, 0x47]

/** A longer string is an array's bytes, which may be too many for a string. */
const LONGEST_TEXT = 2 ** 16

/** Python 3 writes bytes for Python 2 as text, in which each byte above 127 takes two. */
const bytesInUtf8 = (text: Uint8Array): Uint8Array => {
  const bytes = new Uint8Array(text.length)
  let length = 0
  for (let at = 0; at < text.length; at++)
    bytes[length++] = text[at] < 0x80 ? text[at] : (text[at] << 6) | (text[++at] & 0x3f)
  return bytes.subarray(0, length)
}

/** Mends the parser, which rounds integers beyond 32 bits, drops their sign, and reads Python 2's bytes as cp1252. */
class ExactReader extends pickleparser.BufferReader {
  private atOpcode = false
  private atInteger = false

  override hasNext(): boolean {
    this.atOpcode = true
    return super.hasNext()
  }

  /** A long integer is passed off as a float, because the parser keeps whatever `float64` gives it. */
  override byte(): number {
    const byte = super.byte()
    this.atInteger = this.atOpcode && byte === LONG1
    this.atOpcode = false
    return this.atInteger ? BINFLOAT : byte
  }

  override float64(): number {
    if (!this.atInteger) return super.float64()
    const digits = [...this.bytes(this.byte())]
    const unsigned = digits.reduceRight((high, digit) => (high << 8n) | BigInt(digit), 0n)
    const value = BigInt.asIntN(8 * digits.length, unsigned)
    return (Number.isSafeInteger(Number(value)) ? Number(value) : value) as number
  }

  /** The parser's own prints a warning for a damaged length. */
  override uint64(): number {
    return this.uint32() + 2 ** 32 * this.uint32()
  }

  override string(size: number, encoding: 'ascii' | 'utf-8'): string {
    if (size <= LONGEST_TEXT && encoding === 'utf-8') return super.string(size, encoding)
    const bytes = this.bytes(size) as Uint8Array
    if (size <= LONGEST_TEXT) return String.fromCharCode(...bytes)
    return (encoding === 'utf-8' ? bytesInUtf8(bytes) : bytes) as unknown as string
  }
}

/** Reads the pickle that `bytes` begin with as data, with dictionaries as maps, and gives the bytes after it. */
export const unpickle = (
  bytes: Uint8Array,
  { names, remedy, persistent, limit = LIMITS.headerBytes }: PickleOptions,
): { readonly value: unknown; readonly rest: Uint8Array } => {
  const resolve = (module: string, member: string): StandIn => {
    const name = `${module}.${member}`
    const build = names(name) ?? fail('BadData', `it names ${quoted(name)}, which is not plain data: ${remedy}`)
    // A pickle may construct what it names, or set fields on it, so it gets a function of its own each time.
    const standIn = function (...args: unknown[]): unknown {
      return build(...args)
    }
    return Object.defineProperty(standIn, 'name', { value: name })
  }
  const parser = new pickleparser.Parser({
    nameResolver: { resolve },
    persistentResolver: { resolve: persistent ?? (() => fail('BadData', 'its pickle refers to outside data')) },
    unpicklingTypeOfDictionary: 'Map',
  })
  const reader = new ExactReader(bytes.subarray(0, limit))
  const value = failingAs('BadData', 'its pickle is damaged or cut short', () => {
    try {
      return parser.read<unknown>(reader)
    } catch (error) {
      if (reader.position >= limit) checkLimit('the size of its pickle, at least,', reader.position + 1, limit)
      throw error
    }
  })
  return { value, rest: bytes.subarray(reader.position) }
}
