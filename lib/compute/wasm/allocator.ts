import { fail } from '../../core/failure.js'
import { takingMemory } from './instance.js'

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
  const gaps: { address: number; bytes: number }[] = [{ address: CACHE_LINE, bytes: LIMIT - 2 * CACHE_LINE }]
  let capacity = memory.buffer.byteLength

  const allocate = (floats: number): Span => {
    const bytes = Math.ceil((floats * FLOAT + SLACK) / CACHE_LINE) * CACHE_LINE
    let at = 0
    while (at < gaps.length && gaps[at].bytes < bytes) at++
    if (at === gaps.length) {
      const remedy = 'use smaller batches, episodes or pictures'
      fail('OutOfMemory', `the work needs more than the 4 GB of one WebAssembly memory: ${remedy}`)
    }
    const gap = gaps[at]
    const { address } = gap
    if (address + bytes > capacity) {
      const wanted = Math.min(Math.max(address + bytes, capacity * 1.125, capacity + LEAST_GROWTH), LIMIT)
      takingMemory(() => memory.grow(Math.ceil((wanted - capacity) / PAGE)))
      capacity = memory.buffer.byteLength
    }
    gap.address += bytes
    gap.bytes -= bytes
    if (gap.bytes === 0) gaps.splice(at, 1)
    return { address, bytes }
  }

  const free = ({ address, bytes }: Span): void => {
    let at = 0
    while (at < gaps.length && gaps[at].address < address) at++
    if (at < gaps.length && gaps[at].address === address + bytes) {
      gaps[at].address = address
      gaps[at].bytes += bytes
    } else gaps.splice(at, 0, { address, bytes })
    if (at > 0 && gaps[at - 1].address + gaps[at - 1].bytes === address)
      gaps[at - 1].bytes += gaps.splice(at, 1)[0].bytes
  }

  return { allocate, free }
}
