import { stopIfAborted, type Watch } from './progress.js'

/** How long to work before letting the event loop run, so that a page repaints and an abort can arrive. A page's turn costs 4 ms. */
const BUSY_MILLISECONDS = 'setImmediate' in globalThis ? 5 : 15

/** One clock for all work, since loops within loops would each restart their own. */
let rested = 0

/** Gives the event loop a turn if one is due, and stops if the signal has fired. */
export const breathe = async (watch: Watch): Promise<void> => {
  if (performance.now() - rested > BUSY_MILLISECONDS) {
    await new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve))
    rested = performance.now()
  }
  stopIfAborted(watch)
}

/** The results of `work` on consecutive ranges of at most `size` of `count` items. */
export const inChunks = async <A>(
  count: number,
  size: number,
  watch: Watch,
  work: (from: number, to: number) => A | Promise<A>,
): Promise<A[]> => {
  const results: A[] = []
  for (let from = 0; from < count; from += size) {
    await breathe(watch)
    const to = Math.min(from + size, count)
    results.push(await work(from, to))
    watch.onProgress?.(to, count)
  }
  return results
}

/** Progress through one stage of a job, reported as the stretch from `from` to `to` of the job's `total`. */
export const stage = ({ onProgress, onWarning, signal }: Watch, from: number, to: number, total = 100): Watch => ({
  signal,
  onWarning,
  onProgress: (done, count) => onProgress?.(Math.floor(from + ((to - from) * done) / count), total),
})

/** Progress is in percent, of which embedding takes this much and fitting the rest. */
const EMBEDDING_PERCENT = 60

export const embeddingStage = (watch: Watch): Watch => stage(watch, 0, EMBEDDING_PERCENT)
export const fittingStage = (watch: Watch): Watch => stage(watch, EMBEDDING_PERCENT, 100)
