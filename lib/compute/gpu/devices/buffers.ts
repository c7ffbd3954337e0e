/// <reference types="@webgpu/types" />
import { countAllocation, type GpuUsage } from './device.js'

/** A buffer, with a number that no other has had. */
export interface Pooled {
  readonly id: number
  readonly buffer: GPUBuffer
}

/**
 * Buffers that are reused and not destroyed, since WebGPU frees none until the work that is queued has ended.
 * The same requests in the same order get the same buffers, so a repeated pass can also keep its bind groups.
 */
export interface BufferPool {
  readonly take: (size: number, usage: number) => Pooled
  readonly giveBack: (pooled: Pooled) => void
  /** Call before `take`. If that would pass the budget, waits for the device to `finish`, and destroys the spares. */
  readonly makeRoom: (size: number, usage: number, finish: () => Promise<unknown>) => Promise<void>
  /** Call when the device is idle. Destroys the spare buffers that none of the last `passes` passes has used. */
  readonly endPass: (passes: number) => void
}

/** The bytes up to which spare buffers pile up, which leaves room for a screen on a card of 4 GiB. */
const BUDGET = 3.5 * 2 ** 30

export const bufferPool = (device: GPUDevice, meter: GpuUsage): BufferPool => {
  const spare = new Map<string, (Pooled & { readonly lastUsed: number })[]>()
  let [made, pass] = [0, 0]
  const destroyOlder = (since: number): void => {
    for (const [kind, all] of spare) {
      const kept = all.filter(({ lastUsed }) => lastUsed >= since)
      for (const { buffer } of all.filter((one) => !kept.includes(one))) {
        meter.bytes -= buffer.size
        buffer.destroy()
      }
      if (kept.length > 0) spare.set(kind, kept)
      else spare.delete(kind)
    }
  }
  return {
    take: (size, usage) => {
      const found = spare.get(`${size} ${usage}`)?.pop()
      if (found) return found
      countAllocation(meter, size)
      return { id: made++, buffer: device.createBuffer({ size, usage }) }
    },
    giveBack: ({ id, buffer }) => {
      const kind = `${buffer.size} ${buffer.usage}`
      spare.set(
        kind,
        [...(spare.get(kind) ?? []), { id, buffer, lastUsed: pass }].sort((a, b) => b.id - a.id),
      )
    },
    makeRoom: async (size, usage, finish) => {
      if (meter.bytes + size <= BUDGET || spare.get(`${size} ${usage}`)?.length) return
      const bytes = [...spare.values()].flat().reduce((sum, { buffer }) => sum + buffer.size, 0)
      if (bytes >= BUDGET / 32) await finish().then(() => destroyOlder(Infinity))
    },
    endPass: (passes) => destroyOlder(++pass - passes),
  }
}
