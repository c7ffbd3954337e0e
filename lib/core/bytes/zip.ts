import { Inflate, unzipSync } from 'fflate'
import { failingAs } from '../messages.js'
import { checkLimit, LIMITS } from '../limits.js'
import { startsWith, viewOf } from './numbers.js'

export const isZip = (bytes: Uint8Array): boolean => startsWith(bytes, [0x50, 0x4b])

const guarded = <A>(call: () => A): A => failingAs('BadData', 'the zip archive is damaged or cut short', call)

/** The first bytes of the entry whose header begins `head`, which need not hold all of it. */
export const entryAt = (head: Uint8Array): { readonly isStored: boolean; readonly start: Uint8Array } | undefined => {
  if (!isZip(head) || head.length < 30) return undefined
  const view = viewOf(head)
  let start = head.subarray(30 + view.getUint16(26, true) + view.getUint16(28, true))
  const isStored = view.getUint16(8, true) === 0
  if (!isStored) guarded(() => new Inflate((part) => (start = part)).push(start.subarray(0, 1024)))
  return { isStored, start }
}

const MOST_ENTRIES = 100_000
const BEST_DEFLATE_RATIO = 1032

/** The names in a zip archive, and a way to unpack chosen entries. The claimed sizes are checked before any is. */
export const openZip = (
  bytes: Uint8Array,
): { readonly names: readonly string[]; readonly unpack: (wanted: readonly string[]) => Map<string, Uint8Array> } => {
  const sizes: (readonly [string, number])[] = []
  guarded(() =>
    unzipSync(bytes, {
      filter: ({ name, size, originalSize }) => {
        sizes.push([name, Math.max(size, originalSize)])
        checkLimit('the number of entries in the archive', sizes.length, MOST_ENTRIES)
        return false
      },
    }),
  )
  return {
    names: sizes.map(([name]) => name),
    unpack: (wanted) => {
      const chosen = new Set(wanted)
      const total = sizes.reduce((sum, [name, size]) => sum + (chosen.has(name) ? size : 0), 0)
      checkLimit('its unpacked size in bytes', total, Math.min(LIMITS.fileBytes, BEST_DEFLATE_RATIO * bytes.length))
      return new Map(Object.entries(guarded(() => unzipSync(bytes, { filter: ({ name }) => chosen.has(name) }))))
    },
  }
}
