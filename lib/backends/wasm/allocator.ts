import { MetError } from '../../core/failure.js'
import { growMemory } from './instance.js'

export const FLOAT = 4
const PAGE = 65_536
const CACHE_LINE = 64
const LIMIT = 2 ** 32

/** Each growth can set off a garbage collection, while pages that are never touched cost nothing. */
const LEAST_GROWTH = 2 ** 26

/** Kernels read, and some write, up to two vectors past the end of a block. */
const SLACK = 32

/** A range of addresses. */
export interface Span {
  readonly address: number
  readonly bytes: number
}

export interface Allocator {
  readonly allocate: (floats: number) => Span
  readonly free: (span: Span) => void
}

/** Hands out the lowest gap that fits, merges gaps as they are freed, and grows the memory only when none fits. */
export const createAllocator = (memory: WebAssembly.Memory): Allocator => {
  // Address 0 is never handed out: to a kernel it means "none".
  const gaps: Span[] = [{ address: CACHE_LINE, bytes: LIMIT - 2 * CACHE_LINE }]
  let capacity = memory.buffer.byteLength

  const allocate = (floats: number): Span => {
    const bytes = Math.ceil((floats * FLOAT + SLACK) / CACHE_LINE) * CACHE_LINE
    const at = gaps.findIndex((gap) => gap.bytes >= bytes)
    if (at < 0) {
      const message =
        'the work needs more than the 4 GB of one WebAssembly memory: use smaller batches, episodes or pictures'
      throw new MetError({ _tag: 'OutOfMemory', message })
    }
    const { address, bytes: room } = gaps[at]
    if (address + bytes > capacity) {
      const wanted = Math.min(Math.max(address + bytes, capacity * 1.125, capacity + LEAST_GROWTH), LIMIT)
      growMemory(memory, Math.ceil((wanted - capacity) / PAGE))
      capacity = memory.buffer.byteLength
    }
    if (room === bytes) gaps.splice(at, 1)
    else gaps[at] = { address: address + bytes, bytes: room - bytes }
    return { address, bytes }
  }

  const free = ({ address, bytes }: Span): void => {
    const following = gaps.findIndex((gap) => gap.address > address)
    const at = following < 0 ? gaps.length : following
    const before = at > 0 && gaps[at - 1].address + gaps[at - 1].bytes === address ? gaps[at - 1].bytes : 0
    const after = following >= 0 && gaps[at].address === address + bytes ? gaps[at].bytes : 0
    const merged = { address: address - before, bytes: before + bytes + after }
    gaps.splice(before > 0 ? at - 1 : at, Math.sign(before) + Math.sign(after), merged)
  }

  return { allocate, free }
}
